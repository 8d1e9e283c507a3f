import json
import re
from collections.abc import Sequence
from typing import Literal, TypedDict, cast
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from ._settings import setting

# API Gateway gives up after 30 s.
_TIMEOUT_SECONDS = 35
_LOOPBACK = re.compile(r"127(\.\d+){3}|::1|(.+\.)?localhost")


class _OptionalFields(TypedDict, total=False):
    #: On a cancel: the job has ended already, so stop its worker and report no second end.
    has_ended: Literal[True]


class Command(_OptionalFields):
    """What billing asks of the platform. It stands until the job's events show it done."""

    id: str
    command: Literal["pause", "resume", "cancel"]
    job_id: str
    reason: str


class Refusal(TypedDict):
    index: int
    reason: str


class Receipt(TypedDict):
    refused: list[Refusal]
    commands: list[Command]


class NotAllowedError(Exception):
    """The key may not send one of the events, so none was stored."""


class _NoRedirects(HTTPRedirectHandler):
    """urllib would pass the key on to wherever it is sent."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Api:
    """`POST /v1/billing/events`."""

    def __init__(self, api_url: str | None, key: str | None) -> None:
        base = setting(api_url, "api_url", "RFT_BILLING_API_URL")
        parts = urlsplit(base)
        is_local = parts.scheme == "http" and _LOOPBACK.fullmatch(parts.hostname or "")
        if not is_local and not (parts.scheme == "https" and parts.hostname):
            raise ValueError(f"api_url ({base!r}) must start with https://, or http:// on this machine.")
        key = setting(key, "key", "RFT_BILLING_KEY")
        if not re.fullmatch(r"[!-~]+", key):
            raise ValueError("key holds a character that no key has.")
        self.url = base.rstrip("/").removesuffix("/v1") + "/v1/billing/events"
        self._headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
        # Without TLS a proxy would see the key.
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_local else None))

    def post(self, lines: Sequence[str], job_id: str | None = None) -> Receipt:
        """Returns only once the events are stored. `job_id` asks for that job's command as well."""
        url = f"{self.url}?{urlencode({'job_id': job_id})}" if job_id else self.url
        request = Request(url, f"[{','.join(lines)}]".encode(), self._headers)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                answer = _object_in(response.read())
        except HTTPError as failure:
            with failure:
                error = _object_in(failure.read()).get("error")
            details = error if isinstance(error, dict) else {}
            kind = NotAllowedError if details.get("code") == "event_not_allowed" else OSError
            raise kind(f"HTTP {failure.code}: {details.get('message', failure.reason)}") from None
        if answer.get("object") != "billing.receipt":
            raise OSError("the answer is not a receipt of rft-billing's")
        return cast(Receipt, answer)


def _object_in(body: bytes) -> dict[str, object]:
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
