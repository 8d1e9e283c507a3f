"""Runs the trainer, passes signals on to it, and sees that none of its processes outlives it."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_FORWARDED = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_LOOK_AGAIN_SECONDS = 0.05
# A process that is stuck in a GPU's driver does not end even when it is killed.
_WAIT_AFTER_KILL_SECONDS = 2.0


@dataclass(frozen=True)
class Ending:
    #: Negative if a signal ended the trainer.
    returncode: int
    #: The last signal that `run` was sent.
    signalled: int | None

    def __str__(self) -> str:
        if self.signalled:
            return f"The trainer was stopped by signal {self.signalled}."
        if self.returncode < 0:
            return f"The trainer was killed by signal {-self.returncode}."
        return f"The trainer exited with code {self.returncode}."


def on_signals(handle: Callable[[int], None]) -> None:
    """A signal that is ignored, as under `nohup`, stays ignored."""
    for number in _FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: handle(received))


def run_to_its_end(command: Sequence[str], environment: Mapping[str, str], grace_seconds: float) -> Ending:
    """Call it before any thread starts. Signals do nothing once it has returned, so that the ending gets reported."""
    received: list[int] = []
    trainer: subprocess.Popen[bytes] | None = None

    def forward(number: int) -> None:
        received.append(number)
        if trainer and trainer.returncode is None:
            _signal(trainer.pid, number)

    # A shell's background jobs become this process's children when the shell ends with `exec`.
    inherited = _children()
    # torchrun puts each rank in a session of its own. This makes the ranks children of `run` if torchrun is killed.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    on_signals(forward)
    # If `run` is killed, the scheduler takes the job for dead. So the trainer is then told to stop.
    # It keeps the open files that `run` was given, such as an MPI launcher's.
    trainer = subprocess.Popen(
        command, env=environment, close_fds=False, preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    )
    if received:
        _signal(trainer.pid, received[-1])
    # Waiting for any child also reaps orphans, as process 1 of a container must.
    while trainer.returncode is None:
        pid, status = os.wait()
        if pid == trainer.pid:
            trainer.returncode = os.waitstatus_to_exitcode(status)
    _end_children(inherited, signal.SIGTERM, grace_seconds)
    _end_children(inherited, signal.SIGKILL, _WAIT_AFTER_KILL_SECONDS)
    return Ending(trainer.returncode, received[-1] if received else None)


def _end_children(spared: set[int], number: int, seconds: float) -> None:
    """A child that ends may leave children of its own, so this looks again until there are none."""
    deadline, told = time.monotonic() + seconds, set[int]()
    while left := _children() - spared:
        for pid in left - told:
            _signal(pid, number)
        told |= left
        if time.monotonic() >= deadline:
            return
        time.sleep(_LOOK_AGAIN_SECONDS)
        for pid in left:
            os.waitpid(pid, os.WNOHANG)


def _children() -> set[int]:
    """Empty on a system that has no /proc."""
    found = set()
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            # The state and the parent follow the name, which may itself hold a parenthesis.
            if int((path / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(path.name))
    return found


def _signal(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
