"""The calls that an orchestrator makes, against `serve`."""

from datetime import datetime, timezone
from decimal import Decimal

import pytest

from rft_billing import ApiError, Client, Reporter


@pytest.fixture
def operator(billing):
    return Client(api_url=billing.origin, key=billing.api("/billing/keys", {"operator": True})["key"])


def test_a_key_is_made_used_and_revoked(billing, operator):
    billing.create_job("keyed")
    made = operator.create_key(job_id="keyed", expires_in=60)
    worker = Client(api_url=billing.origin, key=made["key"])
    assert (worker.launch_state("keyed")["model"], operator.get_job("keyed")["id"]) == ("tiny", "keyed")
    with pytest.raises(ApiError) as refused:
        worker.get_job("keyed")
    operator.revoke_key(made["id"])
    with pytest.raises(ApiError) as revoked:
        worker.own_key()
    assert (refused.value.status, revoked.value.code) == (403, "invalid_api_key")


def test_an_estimate_is_set_aside_and_is_never_a_float(billing, operator):
    billing.api("/billing/projects/asked/spend_limit", {"amount": "150"})
    asked = {"project_id": "asked", "model": "tiny", "estimated_amount": Decimal("1E+2")}
    first, second = (operator.authorize(**asked, job_id=job_id) for job_id in ("asked-1", "asked-2"))
    assert (first["allowed"], second["allowed"], second["available"]) == (True, False, "50.00")
    with pytest.raises(TypeError, match="must be a string"):
        operator.authorize(project_id="asked", estimated_amount=0.1)


def test_usage_outside_jobs_counts_once(billing, tmp_path):
    key, warnings = billing.api("/billing/keys", {"platform": True})["key"], []
    with Reporter(tmp_path, api_url=billing.origin, key=key, on_warning=warnings.append) as reporter:
        for _ in range(2):
            reporter.record_usage(id="a", project_id="used", usage={"calls": 4})
        entries = [{"meter": "calls", "quantity": 2}]
        reporter.record_usage(id="b", project_id="used", usage=entries, time=datetime.now(timezone.utc), model="tiny")
        with pytest.raises(ValueError, match="time zone"):
            reporter.record_usage(id="c", project_id="used", usage={}, time=datetime.now())
        assert reporter.flush(60)
    assert (billing.api("/billing/projects/used/spend_limit")["usage_spend"], warnings) == ("1.50", [])
