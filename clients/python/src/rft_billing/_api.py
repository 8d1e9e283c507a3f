import json
import re
from collections.abc import Sequence
from http.client import HTTPException
from typing import Literal, TypedDict, cast
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from ._settings import setting

# API Gateway gives up after 30 s.
TIMEOUT_SECONDS = 35
_LOOPBACK = re.compile(r"127(\.\d+){3}|::1|(.+\.)?localhost")


class _OptionalFields(TypedDict, total=False):
    #: On a cancel: the job has ended already, so stop its worker and report no second end.
    has_ended: Literal[True]


class Command(_OptionalFields):
    """What billing asks of the platform. It stands until the job's events show it done."""

    id: str
    command: Literal["pause", "resume", "cancel"]
    job_id: str
    reason: str


class Refusal(TypedDict):
    index: int
    reason: str


class Receipt(TypedDict):
    refused: list[Refusal]
    commands: list[Command]


class ApiError(OSError):
    """Billing answered with an error. `code` is the API's name for it, such as `not_found`."""

    def __init__(self, status: int, code: str | None, message: str) -> None:
        super().__init__(f"HTTP {status}: {message}")
        self.status = status
        self.code = code


class NotAllowedError(Exception):
    """The key may not send one of the events, so none was stored."""


class _NoRedirects(HTTPRedirectHandler):
    """urllib would pass the key on to wherever it is sent."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Api:
    """Requests to billing's API with one key."""

    def __init__(self, api_url: str | None, key: str | None, timeout: float = TIMEOUT_SECONDS) -> None:
        base = setting(api_url, "api_url", "RFT_BILLING_API_URL")
        parts = urlsplit(base)
        is_local = parts.scheme == "http" and _LOOPBACK.fullmatch(parts.hostname or "")
        if not is_local and not (parts.scheme == "https" and parts.hostname):
            raise ValueError(f"api_url ({base!r}) must start with https://, or http:// on this machine.")
        key = setting(key, "key", "RFT_BILLING_KEY")
        if not re.fullmatch(r"[!-~]+", key):
            raise ValueError("key holds a character that no key has.")
        self._base = base.rstrip("/").removesuffix("/v1") + "/v1"
        self.url = f"{self._base}/billing/events"
        self._timeout = timeout
        self._headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
        # Without TLS a proxy would see the key.
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_local else None))

    def post(self, lines: Sequence[str], job_id: str | None = None) -> Receipt:
        """Returns only once the events are stored. `job_id` asks for that job's command as well."""
        url = f"{self.url}?{urlencode({'job_id': job_id})}" if job_id else self.url
        try:
            answer = self._request("POST", url, f"[{','.join(lines)}]")
        except ApiError as error:
            if error.code == "event_not_allowed":
                raise NotAllowedError(str(error)) from None
            raise
        if answer.get("object") != "billing.receipt":
            raise OSError("the answer is not a receipt of rft-billing's")
        return cast(Receipt, answer)

    def call(self, method: str, path: str, body: object = None) -> dict[str, object]:
        """Any other route. `path` is what follows /v1."""
        answer = self._request(method, self._base + path, None if body is None else json.dumps(body))
        if "object" not in answer:
            raise OSError("the answer is not one of rft-billing's")
        return answer

    def _request(self, method: str, url: str, body: str | None) -> dict[str, object]:
        request = Request(url, None if body is None else body.encode(), self._headers, method=method)
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                return _object_in(response.read())
        except HTTPError as failure:
            with failure:
                error = _object_in(failure.read()).get("error")
            details = error if isinstance(error, dict) else {}
            raise ApiError(failure.code, details.get("code"), details.get("message", failure.reason)) from None
        except HTTPException as error:
            raise OSError(f"the answer is broken: {error!r}") from None


def _object_in(body: bytes) -> dict[str, object]:
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
