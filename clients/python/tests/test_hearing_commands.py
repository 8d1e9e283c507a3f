"""A worker hears of commands in the receipts of its own reports, and asks no questions beside them."""

import threading
import time

import pytest

from rft_billing import BillingCallback, _sender
from stand_in import command, down, eventually, receipt
from tiny_trainer import tiny_trainer

MINUTE_MS = 60_000


@pytest.fixture
def waits(monkeypatch):
    """The seconds that each flush was given. It gets more, as the product's wait is too short for a busy machine."""
    given, flush = [], _sender.Sender.flush
    monkeypatch.setattr(_sender.Sender, "flush", lambda sender, seconds: given.append(seconds) or flush(sender, 60))
    return given


@pytest.fixture
def pass_minutes(monkeypatch):
    """Moves the reporter's monotonic clock, so that a batch of the real Trainer can take minutes."""
    passed, real = [], time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: real() + 60 * sum(passed))
    return passed.append


def requests_in(api):
    assert len(api.requests) == len(api.batches), "A request held no event."
    return ["+".join(event["type"].split(".")[0] for event in batch) for batch in api.batches]


def started(rig, api):
    attempt = rig.job.start_attempt(start=None, rank=0)
    rig.reporter.flush(60)
    api.requests.clear()
    api.batches.clear()
    return attempt


def test_a_step_is_one_request_though_the_loop_reads_the_command_after_each(rig, api, waits):
    attempt = started(rig, api)
    for _ in range(5):
        assert rig.job.command is None
        with attempt.step():
            rig.ms += 4 * MINUTE_MS
    assert rig.job.command is None
    rig.reporter._outlet.receipts.poll()
    assert requests_in(api) == ["step"] * 5


@pytest.mark.parametrize("work", ["step", "validation"])
def test_a_command_that_is_given_during_work_is_known_at_its_end(work, rig, api, waits):
    with getattr(started(rig, api), work)():
        rig.ms += 4 * MINUTE_MS
        api.answer = lambda *_: receipt(commands=[command("pause")])
    assert rig.job.command == command("pause")


def test_a_late_receipt_leads_to_a_question_so_a_pause_is_still_known_at_the_end_of_the_step(rig, api):
    attempt = started(rig, api)
    may_answer = threading.Event()
    api.answer = lambda events, _: (events and may_answer.wait(60), receipt(commands=[command("pause")]))[1]
    with attempt.step():
        rig.ms += 4 * MINUTE_MS
    assert (rig.job.command, api.batches) == (command("pause"), [])
    may_answer.set()


@pytest.mark.parametrize(("ms", "seconds"), [(4999, []), (10_000, [0.2]), (4 * MINUTE_MS, [2])])
def test_training_waits_for_a_fiftieth_of_a_step_at_most(ms, seconds, rig, waits):
    with rig.job.start_attempt(start=None, rank=0).step():
        rig.ms += ms
    assert waits == seconds


def test_a_validation_inside_a_step_does_not_wait_as_the_step_would_be_billed_for_that(rig, waits):
    attempt = rig.job.start_attempt(start=None, rank=0)
    attempt.step()
    with attempt.validation():
        rig.ms += MINUTE_MS
    assert waits == []


def test_in_an_outage_no_step_waits(rig, api, waits):
    api.answer = down
    attempt = rig.job.start_attempt(start=None, rank=0)
    eventually(lambda: rig.warnings)
    with attempt.step():
        rig.ms += 4 * MINUTE_MS
    assert waits == []
    api.answer = api.up


def test_a_reader_that_keeps_looking_is_told_of_a_resume_at_one_request_in_15_seconds(rig, api):
    api.answer = lambda *_: receipt(commands=[command("resume")])
    for _ in range(15):
        assert rig.job.command is None
        rig.reporter._outlet.receipts.poll()
        rig.ms += 1000
    assert eventually(lambda: rig.job.command) == command("resume")
    rig.ms += 14_000
    assert rig.job.command
    rig.reporter._outlet.receipts.poll()
    assert api.requests == ["/v1/billing/events?job_id=ftjob-1"]


def test_the_callback_makes_two_requests_for_a_step_with_a_checkpoint(api, tmp_path, waits, pass_minutes):
    def during_batch(step):
        # A checkpoint leaves at once, since an operator's end bills up to the last that billing knows of.
        eventually(lambda: len(api.sent("checkpoint.saved")) == step - 1)
        marks.append(len(api.requests))
        pass_minutes(4)

    marks = []
    tiny_trainer(tmp_path, BillingCallback(), during_batch=during_batch, max_steps=6, save_steps=1).train()
    assert marks[5] - marks[2] == 3 * 2


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/fine_tuning/jobs/{}/pause", {}, "paused"),
        ("/fine_tuning/jobs/{}/cancel", {}, "cancelled"),
        ("/billing/projects/{}/spend_limit", {"amount": "11.00"}, "paused"),
    ],
    ids=["pause", "cancel", "limit"],
)
def test_the_callback_stops_at_the_end_of_the_step_under_way(
    path, body, status, api, billing, monkeypatch, tmp_path, waits, pass_minutes
):
    """A step costs $3.40. Each ends four minutes further ahead of billing's clock, so the job starts in the past."""
    job_id, real = f"mid-step-{path.split('/')[-1]}", time.time_ns
    api.upstream = billing.origin
    monkeypatch.setenv("RFT_BILLING_KEY", billing.create_job(job_id, time=time.time() - 13 * 60))
    monkeypatch.setattr(time, "time_ns", lambda: real() - 13 * 60 * 10**9)

    def during_batch(step):
        pass_minutes(4)
        if step == 3:
            billing.api(path.format(job_id), body)

    tiny_trainer(tmp_path, BillingCallback(job_id=job_id), during_batch=during_batch).train()
    job = billing.job(job_id)
    assert (job["status"], job["current_step"], job["billing"]["pending_command"]) == (status, 3, None)
    assert billing.api("/billing/attention")["data"] == []
