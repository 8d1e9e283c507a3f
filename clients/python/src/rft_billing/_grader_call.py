"""Finds in a grader's response what a sum would lose. Its usage object goes to billing as it is, and is read there."""

import math
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple, SupportsIndex

Json = dict[str, Any]

LONG_CONTEXT_TOKENS = 200_000
_STANDARD_TIERS = (None, "auto", "default", "standard", "on_demand")
_WHOLE_RESPONSES = ("chat.completion", "response", "message")
# For each form of usage object, the fields that add up to the prompt.
_PROMPT_FIELDS = (
    ("prompt_tokens",),
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    ("promptTokenCount", "toolUsePromptTokenCount"),
    ("prompt_token_count", "tool_use_prompt_token_count"),
    ("total_input_tokens", "total_tool_use_tokens"),
    ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
)


class GraderCall(NamedTuple):
    # An entry of an event's `graders`.
    entry: Json
    # The same for all chunks of a streamed call. None where the response has no id.
    stream: object
    is_whole: bool


def read_call(
    response: object,
    name: str | None,
    model: str | None,
    dimensions: Mapping[str, str] | None,
    long_context_tokens: int,
) -> GraderCall:
    fields = _fields_of(response)
    kind = fields.get("object") or fields.get("type")
    usage = _plain(fields.get("usage") or fields.get("usageMetadata") or fields.get("usage_metadata"))
    if not usage or not isinstance(usage, dict):
        raise ValueError(
            "The response has no usage. Pass the whole response. "
            "A chat stream has usage only in its last chunk, with stream_options.include_usage."
        )
    if kind == "message_delta":
        raise ValueError("A message_delta does not say which call it belongs to. Pass the stream's final message.")
    model = model or fields.get("model") or fields.get("modelVersion") or fields.get("model_version")
    if not isinstance(model, str):
        raise ValueError("model is missing from the response. Pass it beside the response.")

    prompt_tokens = _prompt_tokens(usage)
    priced_by = {}
    tier = fields.get("service_tier") or _fields_of(fields.get("serviceTier")).get("type") or usage.get("service_tier")
    if tier not in _STANDARD_TIERS:
        priced_by["service_tier"] = tier
    if prompt_tokens > long_context_tokens:
        priced_by["context"] = "long"
    priced_by.update(dimensions or {})

    entry: Json = {"model": model, "usage": usage}
    if name is not None:
        entry["name"] = name
    if priced_by:
        entry["dimensions"] = priced_by
    # Some servers draw `id` from a few hundred values, so the prompt's size helps to tell their calls apart.
    stream = (
        fields.get("responseId") or fields.get("response_id") or (fields.get("id") and (fields["id"], prompt_tokens))
    )
    return GraderCall(entry, (model, name, stream) if stream else None, kind in _WHOLE_RESPONSES)


def _prompt_tokens(usage: Json) -> float:
    for names in _PROMPT_FIELDS:
        if names[0] in usage:
            counts: list[float] = [usage.get(name, 0) for name in names]
            return sum(counts)
    return 0


def _fields_of(value: object) -> Mapping[str, Any]:
    """Of a dict, or of an SDK's object. Pydantic keeps the fields that it does not know apart from the rest."""
    if value is None:
        return {}
    if isinstance(value, (dict, Mapping)):
        return value
    return {**getattr(value, "__dict__", {}), **(getattr(value, "model_extra", None) or {})}


def _plain(value: object) -> Any:
    """A copy as JSON, without its nulls."""
    if value is None or isinstance(value, (int, str)):
        return value
    if isinstance(value, float):
        # JSON has no NaN. Only a cost or a speed can be one, and billing reads neither.
        return value if math.isfinite(value) else 0
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if not isinstance(value, dict) and isinstance(value, SupportsIndex):
        return operator.index(value)
    return {
        name: inner if type(inner) is int else _plain(inner)
        for name, inner in _fields_of(value).items()
        if inner is not None and name[:1] != "_"
    }
