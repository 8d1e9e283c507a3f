import operator
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from ._grader_call import LONG_CONTEXT_TOKENS, Json, read_call

_MOST_GRADERS = 16


class Tally:
    """Adds up graders' tokens and meters' quantities, from any thread. What is priced apart is kept apart."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._graders: dict[object, Json] = {}
        # The latest chunk of each streamed call. Its counts are running totals, so it replaces those before it.
        self._streams: dict[object, Json] = {}
        self._meters: dict[object, Json] = {}

    def add_usage(
        self,
        response: object,
        name: str | None = None,
        *,
        model: str | None = None,
        dimensions: Mapping[str, str] | None = None,
        long_context_tokens: int = LONG_CONTEXT_TOKENS,
    ) -> None:
        """Counts a grader's response, or a chunk of one. `name` says which grader, for the customer's breakdown."""
        call = read_call(response, name, model, dimensions, long_context_tokens)
        with self._lock:
            self._check_open()
            if call.stream and not call.is_whole:
                self._streams[call.stream] = call.entry
            else:
                self._streams.pop(call.stream, None)
                _add_grader(self._graders, call.entry)

    def add_graders(self, graders: Iterable[Json]) -> None:
        """Counts entries of an event's `graders` that were added up elsewhere, such as on another rank."""
        with self._lock:
            self._check_open()
            for entry in graders:
                _add_grader(self._graders, {name: value for name, value in entry.items() if value is not None})

    def add_meter(self, meter: str, quantity: int, dimensions: Mapping[str, str] | None = None) -> None:
        """Counts usage that the price book sells by a meter, such as tokens trained."""
        if not hasattr(quantity, "__index__") or quantity < 0:
            raise ValueError(f"quantity ({quantity!r}) must be a whole number, and not negative.")
        with self._lock:
            self._check_open()
            empty = {"meter": meter, "quantity": 0, **({"dimensions": dict(dimensions)} if dimensions else {})}
            entry = self._meters.setdefault((meter, frozenset((dimensions or {}).items())), empty)
            entry["quantity"] += operator.index(quantity)

    def take_graders(self) -> list[Json]:
        """Takes out the tokens counted so far, to hand them to rank 0."""
        with self._lock:
            sums, streams, self._graders, self._streams = self._graders, self._streams, {}, {}
        for entry in streams.values():
            _add_grader(sums, entry)
        if len(sums) <= _MOST_GRADERS:
            return list(sums.values())
        # Names only explain a bill. Where there are too many for one report, they go and the tokens stay.
        nameless: dict[object, Json] = {}
        for entry in sums.values():
            _add_grader(nameless, {name: value for name, value in entry.items() if name != "name"})
        return list(nameless.values())

    def _take(self) -> Json:
        """Takes out all that was counted, as an event's fields."""
        with self._lock:
            meters, self._meters = list(self._meters.values()), {}
        return {"graders": self.take_graders(), "usage": meters} if meters else {"graders": self.take_graders()}

    def _add(self, taken: Json) -> None:
        self.add_graders(taken["graders"])
        for entry in taken.get("usage", ()):
            self.add_meter(**entry)

    def _check_open(self) -> None:
        """Raises where what is counted could no longer be reported."""


def _add_grader(sums: dict[object, Json], entry: Json) -> None:
    dimensions = frozenset(entry.get("dimensions", {}).items())
    key = (entry.get("model"), entry.get("name"), dimensions, _form_of(entry.get("usage", {})))
    sums[key] = _sum(sums[key], entry) if key in sums else entry


def _form_of(counts: Json) -> object:
    """Only objects with the same fields and labels are added: billing reads each form in its own way."""
    return frozenset([(name, value) if isinstance(value, (str, bool)) else name for name, value in counts.items()])


def _sum(a: Any, b: Any) -> Any:
    """Field by field. In lists, such as Gemini's counts by modality, items of one form are added."""
    if isinstance(a, dict) and isinstance(b, dict):
        total = dict(a)
        for name, value in b.items():
            total[name] = _sum(a[name], value) if name in a else value
        return total
    if isinstance(a, list) and isinstance(b, list):
        items: dict[object, Any] = {}
        for item in a + b:
            form = _form_of(item) if isinstance(item, dict) else repr(item)
            items[form] = _sum(items[form], item) if form in items else item
        return list(items.values())
    return a + b if type(a) in (int, float) and type(b) in (int, float) else b
