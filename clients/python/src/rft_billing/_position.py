from typing import TypedDict

# The attempt of a rank that does not report. Billing never hears of it.
SILENT_ATTEMPT = 0


class Position(TypedDict):
    """What to store inside a checkpoint, as JSON, and to give back when training goes on from it."""

    job_id: str
    attempt: int
    step: int


def position_in(job_id: str, saved: Position | None, argument: str) -> dict[str, int] | None:
    """Where a checkpoint lies in this job. Another job's checkpoint is this job's base model."""
    if saved is None:
        return None
    for field, kind in Position.__annotations__.items():
        if not isinstance(saved, dict) or type(saved.get(field)) is not kind:
            raise ValueError(
                f"{argument}.{field} is missing, or is no {kind.__name__}. "
                "Pass the position that was stored with the checkpoint, or None if there is none."
            )
    if saved["attempt"] == SILENT_ATTEMPT:
        raise ValueError(f"{argument} was made on a rank that does not report. Store the position of rank 0.")
    return {"attempt": saved["attempt"], "step": saved["step"]} if saved["job_id"] == job_id else None
