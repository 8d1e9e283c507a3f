import os
import re
from types import SimpleNamespace

import pytest

from launcher import Launcher
from local_billing import ROOT, LocalBilling
from rft_billing import Reporter
from rft_billing._channel import Clock
from stand_in import StandIn

os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1", PYTHONPATH=str(ROOT / "clients/python/src"))


@pytest.fixture
def api(monkeypatch):
    stand_in = StandIn()
    monkeypatch.setenv("RFT_BILLING_API_URL", stand_in.url)
    monkeypatch.setenv("RFT_BILLING_KEY", "key")
    monkeypatch.setenv("RFT_BILLING_JOB_ID", "ftjob-1")
    yield stand_in
    stand_in.stop()


@pytest.fixture
def rig(api, tmp_path):
    """Reporters on one folder, and a clock that the test moves."""
    rig = SimpleNamespace(ms=1767603600000, wall_ahead_ms=0, folder=tmp_path / "billing", warnings=[])
    reporters = []

    def new_reporter():
        clock = Clock(lambda: rig.ms + rig.wall_ahead_ms, lambda: rig.ms)
        reporters.append(Reporter(rig.folder, on_warning=rig.warnings.append, clock=clock))
        return reporters[-1]

    rig.new_reporter = new_reporter
    rig.reporter = new_reporter()
    rig.job = rig.reporter.job()
    yield rig
    for reporter in reporters:
        reporter.close(0)


@pytest.fixture(scope="session")
def billing(tmp_path_factory):
    local = LocalBilling(tmp_path_factory.mktemp("serve"))
    yield local
    local.stop()


@pytest.fixture
def new_job(api, billing, monkeypatch, request):
    """Creates a job in `serve`, and points the environment at it, with the job's own key, by way of `api`."""

    def create(**fields):
        job_id = request.node.originalname[5:60]
        api.upstream = billing.origin
        monkeypatch.setenv("RFT_BILLING_JOB_ID", job_id)
        monkeypatch.setenv("RFT_BILLING_KEY", billing.create_job(job_id, **fields))
        return job_id

    return create


@pytest.fixture
def launcher(billing, request, tmp_path):
    """A shell with a platform's key, for a job and a project that are named after the test."""
    shell = Launcher(billing, re.sub(r"\W", "-", request.node.name[5:110]), tmp_path)
    yield shell
    shell.stop()
