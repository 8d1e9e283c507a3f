import contextlib
import sys
from enum import IntEnum


class Exit(IntEnum):
    """A scheduler should restart the job after CRASHED and TRY_AGAIN, and after no other."""

    SUCCEEDED = 0
    # argparse uses 2 as well. The next three are those of sysexits.h.
    WRONG_SETTING = 2
    CRASHED = 70
    TRY_AGAIN = 75
    REFUSED = 77
    PAUSED = 80
    ENDED = 81


#: For each status in which a job does not train.
EXIT_BY_STATUS = {"succeeded": Exit.SUCCEEDED, "paused": Exit.PAUSED, "cancelled": Exit.ENDED, "failed": Exit.ENDED}
ENDS = ("succeeded", "cancelled", "failed")


class ExitError(Exception):
    """The command cannot go on."""

    def __init__(self, code: Exit, message: str) -> None:
        super().__init__(message)
        self.code = code


def say(message: str) -> None:
    """A terminal or a log that has gone away must not keep a crash from being reported."""
    with contextlib.suppress(OSError):
        print(f"rft-billing-job: {message}", file=sys.stderr, flush=True)
