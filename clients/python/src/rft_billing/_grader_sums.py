import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ._oddities import MOST_TOKENS, NO_COUNT, oddities_of
from ._usage_object import Counts, Json, bytes_of, counts_of, form_of, sum_of, trimmed
from ._warnings import Warn

_MOST_GRADERS = 16
# Sixteen usage objects of this size leave half of an event's 64 KB for the rest.
_MOST_USAGE_BYTES = 2000


@dataclass
class _Sum:
    entry: Json
    tokens: float


def summed(entries: Iterable[Json]) -> list[Json]:
    """Adds up the entries that billing would read and price alike. A sum that is full goes on in another entry."""
    sums: list[_Sum] = []
    latest: dict[object, _Sum] = {}
    for entry in entries:
        usage = _counted_in(entry)
        counts = counts_of(usage)
        oddities = oddities_of(usage, counts)
        dimensions = frozenset(entry.get("dimensions", {}).items())
        kind = (entry.get("model"), entry.get("name"), dimensions, form_of(entry.get("usage")), oddities)
        # Billing holds these whatever their size, so they share one entry.
        tokens = 0 if NO_COUNT in oddities else _tokens_in(counts)
        known = latest.get(kind)
        if known and known.tokens + tokens <= MOST_TOKENS:
            known.entry = sum_of(known.entry, entry)
            known.tokens += tokens
        else:
            latest[kind] = _Sum(entry, tokens)
            sums.append(latest[kind])
    return [each.entry for each in sums]


def fitted(entries: Iterable[Json], warn: Warn) -> list[Json]:
    """Adds up the entries and makes them fit in one report. It warns of all that it has to leave out, except names."""
    sums = summed(entries)
    # Names only explain a bill. Where there are too many for one report, they go and the tokens stay.
    if len(sums) > _MOST_GRADERS:
        sums = summed(without("name", entry) for entry in sums)
    for index, entry in enumerate(sums):
        if _is_too_long(entry):
            warn(
                f"The usage of {entry.get('model')} is longer than {_MOST_USAGE_BYTES} bytes, "
                "so its longest fields are left out."
            )
            sums[index] = {**entry, "usage": trimmed(entry["usage"], _MOST_USAGE_BYTES - 1)}
    if len(sums) > _MOST_GRADERS:
        sums.sort(key=lambda entry: -_tokens_in(counts_of(_counted_in(entry))))
        warn(
            f"One report holds {_MOST_GRADERS} graders that are priced apart. "
            f"The smallest will not be billed: {json.dumps(sums[_MOST_GRADERS:])}"
        )
    return sums[:_MOST_GRADERS]


def add_up_without_loss(entries: Sequence[Json]) -> bool:
    """True if the entries add up to one report in which no count is lower than it was in any of them."""
    sums = summed(entries)
    may_be_negative = any(NO_COUNT in oddities_of(usage, counts_of(usage)) for usage in map(_counted_in, entries))
    return len(sums) <= _MOST_GRADERS and not any(map(_is_too_long, sums)) and not may_be_negative


def without(field: str, entry: Json) -> Json:
    return {name: value for name, value in entry.items() if name != field} if field in entry else entry


def _counted_in(entry: Json) -> Json:
    """An entry has a provider's usage object, or else counts of its own."""
    usage: Json = entry.get("usage", entry)
    return usage


def _tokens_in(counts: Counts) -> float:
    return max(counts.prompt + counts.completion, counts.total or 0)


def _is_too_long(entry: Json) -> bool:
    return "usage" in entry and bytes_of(entry["usage"]) > _MOST_USAGE_BYTES
