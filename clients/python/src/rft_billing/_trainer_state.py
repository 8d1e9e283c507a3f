"""Billing's entry in the state that transformers' Trainer saves with each checkpoint.

It lies in `stateful_callbacks` under a name that no callback has. So it comes back on every resume, and
`restore_callback_states_from_checkpoint` does not rebuild the callback that reward functions hold.
"""

import json
import os
from pathlib import Path
from typing import TypedDict

from ._position import Position

ENTRY = "rft_billing"


class Entry(TypedDict):
    job_id: str
    attempt: int
    # The trainer's `global_step` at the job's base model. The step is derived, so it is right whenever it is saved.
    base_step: int


def position_at(entry: Entry, global_step: int) -> Position:
    return {"job_id": entry["job_id"], "attempt": entry["attempt"], "step": global_step - entry["base_step"]}


def position_of_checkpoint(folder: str | os.PathLike[str]) -> Position:
    """The position of a checkpoint that a Trainer with a `BillingCallback` saved, for an orchestrator's events."""
    state = json.loads(Path(folder, "trainer_state.json").read_text(encoding="utf-8"))
    entry = (state.get("stateful_callbacks") or {}).get(ENTRY)
    if entry is None:
        raise ValueError(f"{folder} was saved without a BillingCallback, so it has no position.")
    return position_at(entry, state["global_step"])
