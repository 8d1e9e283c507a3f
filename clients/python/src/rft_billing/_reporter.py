import atexit
import os

from ._api import Api
from ._channel import Channel, Clock, Outlet
from ._job import Job
from ._receipts import Receipts
from ._sender import Sender
from ._settings import job_id_from
from ._spill import Spill
from ._warnings import Warn, warn_in_log

_FLUSH_SECONDS = 5.0


class Reporter:
    """Sends events to billing's API in the background. It closes when its `with` block or the process ends.

    `spill_dir` is where events wait until billing has them. It must outlive the worker: put it beside the checkpoints.
    `api_url` and `key` default to RFT_BILLING_API_URL and RFT_BILLING_KEY. `clock` is for tests.
    """

    def __init__(
        self,
        spill_dir: str | os.PathLike[str],
        *,
        api_url: str | None = None,
        key: str | None = None,
        on_warning: Warn = warn_in_log,
        clock: Clock | None = None,
    ) -> None:
        receipts = Receipts(Api(api_url, key), on_warning)
        spill = Spill(spill_dir, on_warning)
        self._outlet = Outlet(spill, Sender(receipts, spill, on_warning), receipts, clock or Clock(), on_warning)
        atexit.register(self.close)

    def job(self, job_id: str | None = None) -> Job:
        """`job_id` defaults to RFT_BILLING_JOB_ID."""
        return Job(Channel(job_id_from(job_id), self._outlet))

    def flush(self, timeout: float = _FLUSH_SECONDS) -> bool:
        """Sends all that waits in `spill_dir`, whoever left it. False if billing has not taken it in time."""
        return self._outlet.sender.flush(timeout)

    def close(self, timeout: float = _FLUSH_SECONDS) -> list[str]:
        """Flushes and stops. Gives the files that billing has not taken."""
        atexit.unregister(self.close)
        is_sent = self.flush(timeout)
        self._outlet.sender.stop()
        return [] if is_sent else self._outlet.spill.leave()

    def __enter__(self) -> "Reporter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
