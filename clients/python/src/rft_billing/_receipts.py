import contextlib
import json
import threading
import time
from collections.abc import Sequence

from ._api import Api, Command
from ._warnings import Warn

POLL_SECONDS = 15.0


class Receipts:
    """Posts events, warns of those that are refused, and keeps each job's pending command."""

    def __init__(self, api: Api, warn: Warn) -> None:
        self.url = api.url
        self._api = api
        self._warn = warn
        self._commands: dict[str, Command] = {}
        # The jobs whose command someone reads, and when billing is next asked for each.
        self._poll_at: dict[str, float] = {}

    def command_for(self, job_id: str) -> Command | None:
        """From now on the job is polled, or a command given during a long step would wait for the step after it."""
        self._poll_at.setdefault(job_id, time.monotonic() + POLL_SECONDS)
        return self._commands.get(job_id)

    def stop_polling(self, job_id: str) -> None:
        self._poll_at.pop(job_id, None)

    def post(self, lines: Sequence[str], job_id: str | None = None) -> None:
        receipt = self._api.post(lines, job_id)
        for refusal in receipt["refused"]:
            self._warn(f"Billing refused an event: {refusal['reason']} The event: {lines[refusal['index']][:500]}")
        pending = {command["job_id"]: command for command in receipt["commands"]}
        for named in {job_id} if job_id else {str(json.loads(line).get("job_id")) for line in lines}:
            self._postpone_poll(named)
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
        for job_id, due in self._poll_at.copy().items():
            if due <= time.monotonic():
                self._postpone_poll(job_id)
                self.post([], job_id)

    def _postpone_poll(self, job_id: str) -> None:
        if job_id in self._poll_at:
            self._poll_at[job_id] = time.monotonic() + POLL_SECONDS
