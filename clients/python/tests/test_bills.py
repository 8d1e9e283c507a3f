"""The real Trainer against `serve`, with a job's key. The grader's calls are counted by hand in each test."""

import os
import re
import subprocess
import sys
import time
from decimal import Decimal

import tiny_trainer as script
from local_billing import ROOT
from rft_billing import BillingCallback, position_of_checkpoint
from stand_in import down, eventually
from tiny_trainer import BATCH_SECONDS, On, run_two_ranks, tiny_trainer

EVALUATES = {"eval_strategy": "steps", "eval_steps": 4, "eval_on_start": True, "batch_seconds": BATCH_SECONDS}


def assert_billed(job, *, status, calls, batches, most_seconds):
    seconds = job["usage_metrics"]["training_time_seconds"]
    assert job["status"] == status
    assert int(batches * BATCH_SECONDS) <= seconds <= most_seconds
    assert Decimal(job["billing"]["charged"]) == calls + Decimal(seconds) / 100


def timed(run):
    began = time.monotonic()
    run()
    return time.monotonic() - began


def until_sent(folder):
    """As a step of real length would, lets the last one's receipt arrive."""
    eventually(lambda: not os.listdir(folder / "_billing"))


def test_a_plain_run_pays_for_steps_and_evaluations_and_not_for_saving(billing, new_job, tmp_path):
    job_id = new_job()
    slow_save = On("on_save", lambda *_: time.sleep(0.5))
    seconds = timed(tiny_trainer(tmp_path, BillingCallback(), slow_save, **EVALUATES).train)
    job = billing.settled(job_id)
    assert_billed(job, status="succeeded", calls=8 + 3, batches=8 + 3, most_seconds=seconds - 3 * 0.5)
    assert job["billing"]["lost_seconds"] == 0


def test_killed_in_an_outage_and_resumed_it_pays_once_for_each_step(api, billing, new_job, tmp_path):
    job_id = new_job()
    api.answer = down
    began = time.monotonic()
    assert subprocess.run([sys.executable, script.__file__, tmp_path, "kill", "6"]).returncode == -9
    assert position_of_checkpoint(tmp_path / "checkpoint-3")["step"] == 3

    api.answer = api.up
    tiny_trainer(tmp_path, BillingCallback(), **EVALUATES).train(resume_from_checkpoint=True)
    # Steps 4 and 5 and the evaluation between them were lost, and the evaluation on start was run again.
    assert [event["step"] for event in api.sent("step.completed")] == [1, 2, 3, 4, 5, 4, 5, 6, 7, 8]
    assert_billed(
        billing.settled(job_id), status="succeeded", calls=8 + 3, batches=8 + 3, most_seconds=time.monotonic() - began
    )


def test_an_outage_in_mid_run_changes_nothing(api, billing, new_job, tmp_path):
    job_id = new_job()
    warnings = []

    def weather(step):
        api.answer = down if 2 <= step < 7 else api.up

    trainer = tiny_trainer(tmp_path, BillingCallback(on_warning=warnings.append), during_batch=weather, **EVALUATES)
    seconds = timed(trainer.train)
    assert_billed(billing.settled(job_id), status="succeeded", calls=8 + 3, batches=8 + 3, most_seconds=seconds)
    assert ["HTTP 503" in warning for warning in warnings] == [True]


def test_a_spend_limit_pauses_it_under_the_limit_and_it_goes_on_once_that_is_raised(billing, new_job, tmp_path):
    job_id = new_job(spend_limit="5.90")
    callback = BillingCallback()
    arguments = {"batch_seconds": BATCH_SECONDS, "during_batch": lambda _: until_sent(tmp_path), "save_strategy": "no"}
    seconds = timed(tiny_trainer(tmp_path, callback, **arguments).train)
    job = billing.job(job_id)
    assert (callback.outcome, job["status"]) == ("paused", "paused")
    assert 3 <= Decimal(job["billing"]["charged"]) + Decimal(job["billing"]["accrued"]) <= Decimal("5.90")
    assert position_of_checkpoint(tmp_path / f"checkpoint-{job['current_step']}") == callback.position

    billing.api(f"/billing/jobs/{job_id}/spend_limit", {"amount": "100.00"})
    billing.api(f"/fine_tuning/jobs/{job_id}/resume", {})
    seconds += timed(lambda: tiny_trainer(tmp_path, BillingCallback(), **arguments).train(resume_from_checkpoint=True))
    job = billing.settled(job_id)
    assert_billed(job, status="succeeded", calls=8, batches=8, most_seconds=seconds)
    assert (job["billing"]["lost_seconds"], job["billing"]["pending_command"]) == (0, None)


def test_a_cancellation_stops_it_at_the_end_of_a_step_with_a_checkpoint(billing, new_job, tmp_path):
    job_id = new_job()

    def cancel(step):
        until_sent(tmp_path)
        if step == 3:
            billing.api(f"/fine_tuning/jobs/{job_id}/cancel", {})

    seconds = timed(tiny_trainer(tmp_path, BillingCallback(), during_batch=cancel, **EVALUATES).train)
    # The receipt of step 3 brings the command, and the evaluation after step 4 is not run.
    assert_billed(billing.settled(job_id), status="cancelled", calls=4 + 1, batches=4 + 1, most_seconds=seconds)
    assert (tmp_path / "checkpoint-4").is_dir()


def test_two_ranks_pay_for_time_once_and_for_the_tokens_of_both_and_stop_together(api, billing, new_job, tmp_path):
    job_id = new_job()
    with run_two_ranks(tmp_path) as ranks:
        eventually(lambda: api.sent("attempt.started"), 300)
        began = time.monotonic()
        eventually(lambda: len(api.sent("step.completed")) >= 5)
        billing.api(f"/fine_tuning/jobs/{job_id}/cancel", {})
        outputs = [rank.communicate(timeout=120)[0] for rank in ranks]
    [steps] = {len(re.findall("^step ", output, re.MULTILINE)) for output in outputs}
    assert all("outcome cancelled" in output for output in outputs)
    batches = steps + 1 + (steps - 1) // 4
    most_seconds = time.monotonic() - began + 1
    assert_billed(
        billing.settled(job_id), status="cancelled", calls=2 * batches, batches=batches, most_seconds=most_seconds
    )
    assert len(api.sent("attempt.started")) == 1


def test_the_manuals_example_is_billed(billing, new_job, tmp_path, monkeypatch):
    job_id = new_job()
    monkeypatch.chdir(tmp_path)
    exec(
        (ROOT / "clients/python/example.py").read_text().replace("sleep(1)", "sleep(0)").replace("gpt-4.1", "judge"), {}
    )
    tokens = billing.settled(job_id)["usage_metrics"]["model_grader_token_usage_per_model"]["judge"]
    assert tokens["total_tokens"] == 30 * 21_500


def test_a_resume_with_nothing_left_to_train_ends_the_job(billing, new_job, tmp_path):
    job_id = new_job()
    tiny_trainer(tmp_path, BillingCallback(orchestrated=True), max_steps=4).train()
    tiny_trainer(tmp_path, BillingCallback(), max_steps=4).train(resume_from_checkpoint=True)
    assert int(Decimal(billing.settled(job_id)["billing"]["charged"])) == 4


def test_a_restart_after_a_cancellation_does_not_train(api, billing, new_job, tmp_path):
    job_id = new_job()

    def cancel(step):
        until_sent(tmp_path)
        if step == 2:
            billing.api(f"/fine_tuning/jobs/{job_id}/cancel", {})

    tiny_trainer(tmp_path, BillingCallback(), during_batch=cancel).train()
    api.batches.clear()
    callback = BillingCallback()
    tiny_trainer(tmp_path, callback, **EVALUATES).train(resume_from_checkpoint=True)
    assert (callback.outcome, [event["type"] for event in api.sent()]) == ("cancelled", ["attempt.started"])
    assert billing.settled(job_id)["status"] == "cancelled"


def test_a_restart_after_a_limits_pause_does_not_train(api, billing, new_job, tmp_path):
    job_id = new_job(spend_limit="5.00")
    tiny_trainer(tmp_path, BillingCallback(), during_batch=lambda _: until_sent(tmp_path)).train()
    api.batches.clear()
    for _ in range(2):
        callback = BillingCallback()
        tiny_trainer(tmp_path, callback, **EVALUATES).train(resume_from_checkpoint=True)
        assert (callback.outcome, billing.job(job_id)["status"]) == ("paused", "paused")
    assert [event["type"] for event in api.sent()] == ["attempt.started", "job.paused"] * 2
