from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, TypedDict, cast
from urllib.parse import quote

from ._api import TIMEOUT_SECONDS, Api, Command
from ._channel import given
from ._settings import job_id_from
from ._usage_object import Json

Status = Literal["validating_files", "queued", "running", "paused", "succeeded", "failed", "cancelled"]


class Authorization(TypedDict):
    allowed: bool
    #: Why not.
    reason: str | None
    #: The least that any of the project's budgets has left. None where it has no budget.
    available: str | None
    currency: str


class LaunchState(TypedDict):
    """What is needed to decide whether to start a worker."""

    job_id: str
    project_id: str
    model: str
    status: Status
    command: Command | None
    has_started: bool
    #: The latest attempt, unless it has failed or the job has paused or ended. Its worker may be dead.
    open_attempt: int | None
    #: The `attempt` and `step` that the latest failure or pause left. None if that left none, or an attempt is open.
    checkpoint: dict[str, int] | None


class Client:
    """The calls that wait for billing's answer. Each makes one request, and gives the object that the API documents.

    `api_url` and `key` default to RFT_BILLING_API_URL and RFT_BILLING_KEY. A refusal raises `ApiError`, and trouble
    with the network another `OSError`.
    """

    def __init__(self, *, api_url: str | None = None, key: str | None = None, timeout: float = TIMEOUT_SECONDS) -> None:
        self._api = Api(api_url, key, timeout)

    def authorize(
        self,
        *,
        project_id: str,
        model: str | None = None,
        estimated_amount: str | int | Decimal | None = None,
        job_id: str | None = None,
        dimensions: Mapping[str, str] | None = None,
    ) -> Authorization:
        """Whether a job may start. With `job_id`, a yes sets the estimate aside. A no is an answer, and no error."""
        body = given(
            project_id=project_id,
            model=model,
            estimated_amount=_amount(estimated_amount),
            job_id=job_id,
            dimensions=dict(dimensions) if dimensions else None,
        )
        return cast(Authorization, self._api.call("POST", "/billing/authorize", body))

    def create_key(self, **fields: object) -> Json:
        """Takes the fields of `POST /billing/keys`, such as `job_id` and `expires_in`. The secret is in `key`."""
        return self._api.call("POST", "/billing/keys", given(**fields))

    def revoke_key(self, key_id: str) -> Json:
        """Takes the key's `id`, and not its secret. It needs an operator's key."""
        return self._api.call("DELETE", f"/billing/keys/{quote(key_id, safe='')}")

    def own_key(self) -> Json:
        """Whose key this is, and what it may do."""
        return self._api.call("GET", "/billing/me")

    def get_job(self, job_id: str | None = None) -> Json:
        """The job with its usage and billing. A job's key may not read this."""
        return self._api.call("GET", f"/fine_tuning/jobs/{job_id_from(job_id)}")

    def launch_state(self, job_id: str | None = None) -> LaunchState:
        """Where the job stands. Its own key may read this."""
        return cast(LaunchState, self._api.call("GET", f"/billing/jobs/{job_id_from(job_id)}/launch_state"))


def is_replaced(attempt: int, state: LaunchState) -> bool:
    """Whether a later attempt has taken the job over. That attempt reports the job's pause or its cancellation."""
    return state["status"] == "paused" or state["open_attempt"] not in (None, attempt)


def _amount(amount: object) -> str | None:
    if amount is None or isinstance(amount, str):
        return amount
    if type(amount) is int or isinstance(amount, Decimal):
        return f"{Decimal(amount):f}"
    raise TypeError(f'estimated_amount ({amount!r}) must be a string such as "400.00", a Decimal or an int.')
