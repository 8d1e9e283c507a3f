"""Usage that the callback is given is billed, or lost with its step, or named in a warning, whenever it comes."""

import json
import subprocess
import sys
from decimal import Decimal

import pytest

from rft_billing import BillingCallback
from stand_in import command, receipt
from tiny_trainer import RESPONSE, On, run_two_ranks, tiny_trainer


def dollars_besides_time(job):
    return Decimal(job["billing"]["charged"]) - Decimal(job["usage_metrics"]["training_time_seconds"]) / 100


def usage_in(warning):
    usage = json.loads(warning.partition("will not be billed: ")[2])
    return sum(entry["usage"]["prompt_tokens"] for entry in usage["graders"]), usage.get("usage")


def tokens_by_step(api):
    return [[entry["quantity"] for entry in step.get("usage", [])] for step in api.sent("step.completed")]


def train_in_two_stages(folder, callback, resumes=False, **arguments):
    """Like TRL's A2POTrainer, it grades samples before the trainer's first hook. That costs $3.50."""
    trainer = tiny_trainer(folder, callback, **arguments)
    for _ in range(3):
        callback.add_usage(RESPONSE, "accuracy")
    callback.add_meter("train_tokens", 50)
    trainer.train(resume_from_checkpoint=resumes)


def test_a_stage_before_training_is_billed(billing, new_job, tmp_path):
    job_id = new_job()
    train_in_two_stages(tmp_path, BillingCallback(), max_steps=2)
    assert dollars_besides_time(billing.settled(job_id)) == Decimal("3.50") + 2


def test_a_stage_that_a_restart_repeats_is_reported_twice_and_billed_once(api, billing, new_job, tmp_path):
    job_id = new_job()
    train_in_two_stages(tmp_path, BillingCallback(orchestrated=True), max_steps=2)
    train_in_two_stages(tmp_path, BillingCallback(), resumes=True, max_steps=4)
    reports = [(each["name"], each["step"]) for each in api.sent("validation.completed")]
    assert reports == [("before_training", 0), ("before_training", 2)]
    assert dollars_besides_time(billing.settled(job_id)) == Decimal("3.50") + 4


def test_a_stage_is_reported_though_the_job_may_not_train(api, tmp_path):
    api.answer = lambda *_: receipt(commands=[command("pause")])
    train_in_two_stages(tmp_path, BillingCallback())
    assert [event["type"] for event in api.sent()] == ["attempt.started", "validation.completed", "job.paused"]


def test_usage_between_steps_and_after_the_last_is_billed(api, billing, new_job, tmp_path):
    job_id, callback = new_job(), BillingCallback()
    grades_each_checkpoint = On("on_save", lambda *_: callback.add_usage(RESPONSE))
    tiny_trainer(tmp_path, callback, grades_each_checkpoint, max_steps=4, save_steps=2).train()
    assert [(each["name"], each["step"]) for each in api.sent("validation.completed")] == [("after_training", 4)]
    assert dollars_besides_time(billing.settled(job_id)) == 4 + 2


def test_usage_of_a_step_that_another_callback_cut_short_is_reported_and_free(api, billing, new_job, tmp_path):
    job_id = new_job()
    stop = On("on_step_begin", lambda state, control: setattr(control, "should_training_stop", state.global_step == 2))
    tiny_trainer(tmp_path, BillingCallback(), stop, gradient_accumulation_steps=2).train()
    assert [(each["name"], each["step"]) for each in api.sent("validation.completed")] == [("after_training", 3)]
    assert dollars_besides_time(billing.settled(job_id)) == 2 * 2


def test_usage_of_a_step_that_raised_is_warned_of_at_the_next_train(api, tmp_path):
    warnings, failures = [], [MemoryError()]

    def fail_once(_):
        if failures:
            raise failures.pop()

    trainer = tiny_trainer(tmp_path, BillingCallback(on_warning=warnings.append), during_batch=fail_once, max_steps=1)
    with pytest.raises(MemoryError):
        trainer.train()
    trainer.train()
    assert (list(map(usage_in, warnings)), api.sent("validation.completed")) == ([(100_000, None)], [])


AFTER_TRAINING = """
import sys
from tiny_trainer import RESPONSE, BillingCallback, tiny_trainer
billing = BillingCallback()
tiny_trainer(sys.argv[1], billing, max_steps=1).train()
billing.add_usage(RESPONSE)
billing.add_meter("train_tokens", 7)
"""


def test_usage_after_train_has_returned_is_warned_of_as_the_process_ends(api, tmp_path, request):
    script = [sys.executable, "-c", AFTER_TRAINING, tmp_path]
    errors = subprocess.run(script, cwd=request.path.parent, capture_output=True, text=True, check=True).stderr
    [warning] = [line for line in errors.splitlines() if line.startswith("rft-billing:")]
    assert usage_in(warning) == (100_000, [{"meter": "train_tokens", "quantity": 7}])


def test_the_token_meter_gets_each_steps_own_tokens_also_after_a_resume(api, tmp_path):
    arguments = {"include_num_input_tokens_seen": "all", "per_device_train_batch_size": 2, "eval_on_start": True}
    for max_steps in (2, 3):
        callback = BillingCallback(token_meter="train_tokens", orchestrated=True)
        tiny_trainer(tmp_path, callback, max_steps=max_steps, **arguments).train(resume_from_checkpoint=max_steps == 3)
    assert tokens_by_step(api) == [[2 * 4]] * 3


def test_two_ranks_count_each_token_once_and_report_the_first_stage_of_both(api, tmp_path, monkeypatch):
    monkeypatch.setenv("COUNTS_TOKENS", "1")
    api.answer = lambda *_: receipt(commands=[command("cancel")] if api.sent("step.completed") else [])
    with run_two_ranks(tmp_path) as ranks:
        assert all("outcome cancelled" in rank.communicate(timeout=300)[0] for rank in ranks)
    assert tokens_by_step(api)[:2] == [[2 * 4]] * 2
    assert api.sent("validation.completed")[0]["usage"] == [{"meter": "train_tokens", "quantity": 2 * 50}]


def test_a_token_meter_warns_once_if_the_trainer_counts_no_tokens(api, tmp_path):
    warnings = []
    tiny_trainer(tmp_path, BillingCallback(token_meter="train_tokens", on_warning=warnings.append), max_steps=3).train()
    assert ["include_num_input_tokens_seen" in warning for warning in warnings] == [True]


def test_a_token_meter_that_billing_would_refuse_is_refused_at_once(api):
    with pytest.raises(ValueError, match="must be 1 to 64 letters"):
        BillingCallback(token_meter="train tokens")
