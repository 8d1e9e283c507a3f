import contextlib
import json
import threading
from collections.abc import Sequence

from ._api import Api, Command
from ._warnings import Warn

_POLL_MS = 15_000


class Receipts:
    """Posts events, warns of those that are refused, and keeps each job's pending command."""

    def __init__(self, api: Api, warn: Warn) -> None:
        self.url = api.url
        self._api = api
        self._warn = warn
        self._commands: dict[str, Command] = {}
        # Since when someone has been reading each job's command, with no event sent and no question asked.
        self._watched_since_ms: dict[str, float] = {}
        self._to_poll: set[str] = set()

    def command_for(self, job_id: str, now_ms: float) -> Command | None:
        """A loop that reads once a step has each step's receipt. So only a reader that keeps looking causes a poll."""
        if now_ms - self._watched_since_ms.setdefault(job_id, now_ms) >= _POLL_MS:
            self._watched_since_ms[job_id] = now_ms
            self._to_poll.add(job_id)
        return self._commands.get(job_id)

    def post(self, lines: Sequence[str], job_id: str | None = None) -> None:
        receipt = self._api.post(lines, job_id)
        for refusal in receipt["refused"]:
            self._warn(f"Billing refused an event: {refusal['reason']} The event: {lines[refusal['index']][:500]}")
        pending = {command["job_id"]: command for command in receipt["commands"]}
        for named in {job_id} if job_id else {str(json.loads(line).get("job_id")) for line in lines}:
            self._to_poll.discard(named)
            if lines:
                self._watched_since_ms.pop(named, None)
            # A job that has ended stays ended, though only the receipts of new work say so.
            if named in self._commands and self._commands[named].get("has_ended"):
                continue
            if named in pending:
                self._commands[named] = pending[named]
            else:
                self._commands.pop(named, None)

    def ask(self, job_id: str, timeout: float) -> None:
        """Asks for the job's command now. It uses a thread, because a request's own timeout bounds only each read."""
        answered: list[Command] = []

        def request() -> None:
            with contextlib.suppress(Exception):
                answered.extend(self._api.post([], job_id)["commands"])

        thread = threading.Thread(target=request, name="rft-billing-ask", daemon=True)
        thread.start()
        thread.join(timeout)
        for command in answered:
            # A receipt that came meanwhile may be the newer.
            self._commands.setdefault(command["job_id"], command)

    def poll(self) -> None:
        for job_id in self._to_poll.copy():
            self._to_poll.discard(job_id)
            self.post([], job_id)
