"""What the real Trainer does that a callback could get wrong. Each test looks at the events."""

import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from transformers import TrainingArguments

import tiny_trainer as script
from rft_billing import BillingCallback, position_of_checkpoint
from rft_billing._callback import _gpus_of
from stand_in import command, eventually, receipt
from tiny_trainer import RESPONSE, On, examples, tiny_trainer

RUNTIMES = ("_a_runtime", "_b_runtime")


def steps(api):
    return [event["step"] for event in api.sent("step.completed")]


def calls_in(event):
    return sum(entry["usage"]["prompt_tokens"] for entry in event["graders"]) / RESPONSE["usage"]["prompt_tokens"]


def asked_to(name, api, folder, after_step):
    """For `during_batch`: the command is in the receipt of that step, which arrives during the next."""
    api.answer = lambda events, _: receipt(
        commands=[command(name)] if any(event.get("step", 0) >= after_step for event in events) else []
    )
    return lambda _: eventually(lambda: not os.listdir(folder / "_billing"))


@pytest.mark.parametrize("restores", [False, True])
def test_a_resume_knows_its_origin_and_reward_functions_keep_a_live_callback(restores, api, tmp_path):
    tiny_trainer(tmp_path, BillingCallback(orchestrated=True), max_steps=3).train()
    arguments = {"max_steps": 5, "restore_callback_states_from_checkpoint": restores}
    tiny_trainer(tmp_path, BillingCallback(), **arguments).train(resume_from_checkpoint=True)
    first, second = api.sent("attempt.started")
    assert second["from"] == {"attempt": first["attempt"], "step": 3}
    assert [(event["step"], calls_in(event)) for event in api.sent("step.completed")] == [(n, 1) for n in range(1, 6)]


def test_a_resume_of_unknown_origin_is_an_error_until_it_is_named_as_the_base_model(api, tmp_path):
    unbilled = tiny_trainer(tmp_path, BillingCallback(), max_steps=3)
    unbilled.remove_callback(BillingCallback)
    unbilled.train()
    with pytest.raises(RuntimeError, match="pass base_step=3"):
        tiny_trainer(tmp_path, BillingCallback(), max_steps=5).train(resume_from_checkpoint=True)
    assert api.sent() == []
    tiny_trainer(tmp_path, BillingCallback(base_step=3), max_steps=5).train(resume_from_checkpoint=True)
    assert steps(api) == [1, 2]


def test_a_job_from_another_jobs_checkpoint_counts_from_1_also_after_a_resume(api, tmp_path):
    tiny_trainer(tmp_path, BillingCallback(job_id="parent"), max_steps=3).train()
    api.batches.clear()
    for max_steps in (5, 6):
        callback = BillingCallback(orchestrated=True)
        tiny_trainer(tmp_path, callback, max_steps=max_steps).train(resume_from_checkpoint=True)
    assert [start["from"] and start["from"]["step"] for start in api.sent("attempt.started")] == [None, 2]
    assert steps(api) == [1, 2, 3]


@pytest.mark.parametrize(
    "saves",
    [
        {"save_steps": 4},
        {"save_strategy": "epoch"},
        {"save_strategy": "best", "eval_strategy": "steps", "eval_steps": 4, "metric_for_best_model": "loss"},
    ],
)
def test_billing_has_a_checkpoints_steps_before_the_trainer_writes_it(saves, api, tmp_path):
    trainer = tiny_trainer(tmp_path, BillingCallback(), max_steps=4, **saves)
    seen, save = [], trainer._save_checkpoint
    trainer._save_checkpoint = lambda *given: seen.append(steps(api)) or save(*given)
    trainer.train()
    assert seen[0] == [1, 2, 3, 4]


def test_a_second_begin_after_running_out_of_memory_fails_the_first_attempt(api, tmp_path):
    failures = [RuntimeError("CUDA out of memory.")]

    def fail_once(step):
        if step == 2 and failures:
            raise failures.pop()

    arguments = {"max_steps": 2, "auto_find_batch_size": True, "per_device_train_batch_size": 2}
    tiny_trainer(tmp_path, BillingCallback(), during_batch=fail_once, **arguments).train()
    first, second = api.sent("attempt.started")
    assert [(failure["attempt"], failure["checkpoint"]) for failure in api.sent("attempt.failed")] == [
        (first["attempt"], None)
    ]
    assert [(event["step"], calls_in(event)) for event in api.sent("step.completed")] == [(1, 1), (1, 1), (2, 1)]
    assert api.sent("job.succeeded")[0]["checkpoint"] == {"attempt": second["attempt"], "step": 2}


def test_a_second_train_is_refused_after_the_jobs_end_and_goes_on_from_the_first_if_orchestrated(api, tmp_path):
    trainer = tiny_trainer(tmp_path, BillingCallback(orchestrated=True), max_steps=2)
    trainer.train()
    trainer.train()
    assert (steps(api), api.sent("job.succeeded")) == ([1, 2, 3, 4], [])
    trainer = tiny_trainer(tmp_path, BillingCallback(), max_steps=1)
    trainer.train()
    with pytest.raises(RuntimeError, match="pass orchestrated=True"):
        trainer.train()


def test_an_exception_is_reported_as_the_process_ends_without_its_text(api, tmp_path):
    assert subprocess.run([sys.executable, script.__file__, tmp_path, "raise", "5"]).returncode == 1
    failure = api.sent()[-1]
    assert failure["checkpoint"] == {"attempt": failure["attempt"], "step": 3}
    assert failure["error"] == {"code": "trainer_crashed", "message": "Training ended with MemoryError."}


def test_each_data_set_counts_on_start_and_after_a_save_at_an_epochs_end_and_none_outside_train(api, tmp_path):
    warnings = []
    arguments = {"eval_strategy": "epoch", "eval_on_start": True, "max_steps": 4, "save_steps": 4}
    sets = {"a": examples(1), "b": examples(9)}
    callback = BillingCallback(on_warning=warnings.append)
    trainer = tiny_trainer(tmp_path, callback, eval_dataset=sets, batch_seconds=0.05, **arguments)
    trainer.train()
    trainer.evaluate(examples(1))
    reports = api.sent("validation.completed")
    assert [(each["step"], each["name"], each["revision"], calls_in(each)) for each in reports] == [
        (0, "eval_a", 0, 1),
        (0, "eval_b", 0, 2),
        (4, "eval_a", 0, 1),
        (4, "eval_b", 0, 2),
    ]
    runtimes = [value for log in trainer.state.log_history for name, value in log.items() if name[-10:] in RUNTIMES]
    assert sum(each["duration_ms"] for each in reports) == pytest.approx(1000 * sum(runtimes), abs=8)
    assert [calls_in(event) for event in api.sent("step.completed")] == [1, 1, 1, 1]
    assert "outside train()" in warnings[0]


def test_setting_the_wall_clock_back_does_not_shorten_an_evaluation(api, tmp_path, monkeypatch):
    real_time = time.time
    sets_back = On("on_prediction_step", lambda *_: monkeypatch.setattr(time, "time", lambda: real_time() - 3600))
    arguments = {"max_steps": 1, "eval_strategy": "steps", "eval_steps": 1, "batch_seconds": 0.2}
    trainer = tiny_trainer(tmp_path, BillingCallback(), sets_back, **arguments)
    trainer.train()
    assert trainer.state.log_history[0]["eval_runtime"] < 0
    assert api.sent("validation.completed")[0]["duration_ms"] >= 199


def test_the_callback_counts_a_cached_response_once_in_each_step(api, tmp_path):
    callback, cached = BillingCallback(), {**RESPONSE, "id": "chatcmpl-1", "object": "chat.completion"}
    tiny_trainer(
        tmp_path, callback, max_steps=2, during_batch=lambda _: list(map(callback.add_usage, [cached] * 8))
    ).train()
    assert [calls_in(event) for event in api.sent("step.completed")] == [2, 2]


def test_an_evaluation_inside_a_step_is_not_billed_twice(api, tmp_path):
    evaluates = On("on_optimizer_step", lambda *_: trainer.evaluate())
    trainer = tiny_trainer(tmp_path, BillingCallback(), evaluates, max_steps=1, batch_seconds=0.3, save_strategy="no")
    moments = []
    trainer.callback_handler.callbacks.insert(0, On("on_step_begin", lambda *_: moments.append(time.monotonic())))
    trainer.add_callback(On("on_step_end", lambda *_: moments.append(time.monotonic())))
    trainer.train()
    work = api.sent("step.completed") + api.sent("validation.completed")
    assert 598 <= sum(event["duration_ms"] for event in work) <= 1000 * (moments[1] - moments[0])
    assert sum(map(calls_in, work)) == 2


def test_the_end_names_the_last_position_though_the_best_model_is_loaded(api, tmp_path):
    arguments = {"eval_strategy": "steps", "eval_steps": 3, "load_best_model_at_end": True, "greater_is_better": True}
    trainer = tiny_trainer(tmp_path, BillingCallback(), max_steps=6, **arguments)
    trainer.train()
    assert trainer.state.best_global_step == 3
    assert api.sent("job.succeeded")[0]["checkpoint"]["step"] == 6


@pytest.mark.parametrize(
    ("arguments", "evaluations"),
    [
        ({"gradient_accumulation_steps": 2}, []),
        ({"eval_strategy": "epoch"}, []),
        ({"save_strategy": "best", "eval_strategy": "steps", "eval_steps": 1}, [1, 2]),
    ],
    ids=["no micro-batch more", "no evaluation in mid-epoch", "though the last is not the best"],
)
def test_a_pause_ends_at_a_whole_step_with_a_checkpoint(arguments, evaluations, api, tmp_path):
    batches, wait = [], asked_to("pause", api, tmp_path, after_step=1)
    worse = {"metric_for_best_model": "loss", "greater_is_better": True}
    callback = BillingCallback()
    tiny_trainer(tmp_path, callback, during_batch=lambda n: batches.append(n) or wait(n), **worse, **arguments).train()
    assert (callback.outcome, set(batches), steps(api)) == ("paused", {1, 2}, [1, 2])
    assert [event["step"] for event in api.sent("validation.completed")] == evaluations
    assert {"job_id": "ftjob-1", **api.sent("job.paused")[0]["checkpoint"]} == position_of_checkpoint(
        tmp_path / "checkpoint-2"
    )


def test_an_orchestrator_reports_with_what_the_callback_holds(rig, api, tmp_path):
    callback = BillingCallback(orchestrated=True)
    tiny_trainer(tmp_path, callback, max_steps=2).train()
    rig.job.attempt_failed(attempt=callback.attempt, checkpoint=callback.position)
    rig.job.cancelled(callback.stopped)
    rig.reporter.flush(60)
    attempt = api.sent("attempt.started")[0]["attempt"]
    assert api.sent("attempt.failed")[0]["attempt"] == attempt
    assert api.sent("job.cancelled")[0]["reached"] == {"attempt": attempt, "step": 2}


def test_a_pause_during_the_last_step_does_not_keep_the_job_from_its_end(api, tmp_path):
    tiny_trainer(tmp_path, BillingCallback(), max_steps=2, during_batch=asked_to("pause", api, tmp_path, 1)).train()
    assert api.sent()[-1]["type"] == "job.succeeded"


def test_a_micro_batch_after_another_callbacks_stop_is_no_step(api, tmp_path):
    stop = On("on_step_begin", lambda state, control: setattr(control, "should_training_stop", state.global_step == 2))
    tiny_trainer(tmp_path, BillingCallback(), stop, gradient_accumulation_steps=2).train()
    assert (steps(api), api.sent("job.succeeded")[0]["checkpoint"]["step"]) == ([1, 2], 2)


def test_a_checkpoint_on_sigterm_holds_its_position_and_does_not_end_the_job(api, tmp_path):
    def preempt(state, _):
        [jit] = [each for each in trainer.callback_handler.callbacks if hasattr(each, "jit_manager")]
        jit.jit_manager.is_checkpoint_requested = state.global_step == 1

    callback = BillingCallback()
    trainer = tiny_trainer(tmp_path, callback, On("on_optimizer_step", preempt), enable_jit_checkpoint=True)
    trainer.train()
    assert (callback.outcome, api.sent()[-1]["name"]) == ("interrupted", "checkpoint-2")
    assert position_of_checkpoint(tmp_path / "checkpoint-2") == callback.position


def test_an_asynchronous_trainer_is_refused_by_name(api, tmp_path):
    config = type("AsyncGRPOConfig", (TrainingArguments,), {})(tmp_path, use_cpu=True)
    for hook in ("on_init_end", "on_train_begin"):
        with pytest.raises(TypeError, match="cannot bill AsyncGRPOTrainer"):
            getattr(BillingCallback(), hook)(config, None, None)


def test_a_response_that_cannot_be_counted_warns_and_training_goes_on(api):
    warnings = []
    BillingCallback(on_warning=warnings.append).add_usage({"model": "judge", "usage": None})
    assert "will not be billed" in warnings[0]


@pytest.mark.parametrize(
    ("device", "vllm_mode", "gpus"), [("cuda", "colocate", 16), ("cuda", "server", None), ("cpu", "", None)]
)
def test_gpus_are_reported_only_where_the_trainer_knows_them_all(device, vllm_mode, gpus):
    args = SimpleNamespace(
        device=SimpleNamespace(type=device), world_size=16, n_gpu=1, use_vllm=True, vllm_mode=vllm_mode
    )
    assert _gpus_of(args) == gpus
