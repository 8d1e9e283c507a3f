from ._grader_sums import add_up_without_loss
from ._usage_object import Json
from ._warnings import Warn
from ._work import added

_LAST_REVISION = 100
_MOST_METERS = 32
# Leaves room for a number in a name of 256 characters.
_LONGEST_STEM = 240


class Validations:
    """The validations that an attempt has reported at its latest steps. A step has one report for each name."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._by_step: dict[int, dict[str | None, Json]] = {}

    def report_of(self, step: int, given_name: str | None, spent: Json) -> Json:
        """The report to send. A repeat of a name revises that name's report to hold both.

        A job's key may only revise upwards, so a repeat that the report has no room for gets a numbered name of its
        own, such as "eval (2)".
        """
        reports = self._by_step.setdefault(step, {})
        name, number = given_name, 1
        while name in reports and not _has_room(reports[name], spent):
            number += 1
            name = f"{(given_name or 'validation')[:_LONGEST_STEM]} ({number})"
        earlier = reports.get(name)
        reports[name] = {**added(earlier, spent, self._warn), "revision": earlier["revision"] + 1 if earlier else 0}
        return reports[name] if name is None else {**reports[name], "name": name}

    def forget_before(self, step: int) -> None:
        self._by_step = {kept: reports for kept, reports in self._by_step.items() if kept >= step}


def _has_room(report: Json, more: Json) -> bool:
    meters = len(report.get("usage", ())) + len(more.get("usage", ()))
    return (
        report["revision"] < _LAST_REVISION
        and meters <= _MOST_METERS
        and add_up_without_loss(report["graders"] + more["graders"])
    )
