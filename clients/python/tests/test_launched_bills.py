"""The real Trainer under `rft-billing-job run`, against `serve`. It trains 8 steps, and saves after each third.

Each bill is compared with the account that the trainer keeps inside its checkpoints, which knows nothing of billing.
"""

import json
import os
import signal
import socket
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from launcher import code_of, is_alive
from stand_in import eventually
from tiny_trainer import BATCH_SECONDS

SCRIPT = Path(__file__).with_name("launched_trainer.py")


class Worker:
    """Importing torch takes most of a test's time. So a test launches its workers together, and each waits its turn."""

    def __init__(self, launcher, name, **arguments):
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.settimeout(300)
        variables = {"TEST_PORT": str(self._server.getsockname()[1]), "TRAINER_ARGUMENTS": json.dumps(arguments)}
        self.run = launcher.launch(sys.executable, SCRIPT, launcher.folder, name, **variables)
        self._launcher, self._lines = launcher, None

    def until_loaded(self):
        if not self._lines:
            with self._server, self._server.accept()[0] as connection:
                connection.settimeout(300)
                self._lines = connection.makefile("rw")
            hello = json.loads(self._lines.readline())
            assert hello["key"] != self._launcher.platform_key
            self.pid = hello["pid"]
        return self

    def until_step(self, step):
        """It then waits before that step, and billing has all the earlier ones."""
        self.until_loaded()
        while self._go_on() != step:
            pass
        return self

    def finish(self):
        """Gives the exit code of `run`."""
        self.until_loaded()
        with pytest.raises(EOFError):
            self.until_step(None)
        return code_of(self.run)

    def _go_on(self):
        print(file=self._lines, flush=True)
        if line := self._lines.readline():
            return json.loads(line)["before_step"]
        raise EOFError


def assert_billed(launcher, status, account, workers):
    """`workers` has a letter for each step that the model keeps. A step's grader costs $1, and a second a cent."""
    steps = json.loads((launcher.folder / account).read_text())
    assert "".join(step["worker"] for step in steps) == workers
    job = launcher.billing.settled(launcher.job_id)
    seconds = job["usage_metrics"]["training_time_seconds"]
    assert (job["status"], job["billing"]["warnings"]) == (status, [])
    assert int(len(steps) * BATCH_SECONDS) <= seconds <= sum(step["most_seconds"] for step in steps)
    assert Decimal(job["billing"]["charged"]) == len(steps) + Decimal(seconds) / 100


def failures(launcher):
    events = launcher.billing.api(f"/fine_tuning/jobs/{launcher.job_id}/events?limit=100")["data"]
    failed = [event["data"] for event in events if event["data"].get("type") == "attempt.failed"]
    return [(each["error"]["code"], each["checkpoint"] and each["checkpoint"]["step"]) for each in failed]


def assert_not_started(launcher, code):
    assert code_of(launcher.launch("touch", "started")) == code
    assert not (launcher.folder / "started").exists()


def test_a_plain_run_and_a_restart_after_it(launcher):
    assert Worker(launcher, "a").finish() == 0
    assert_not_started(launcher, 0)
    assert_billed(launcher, "succeeded", "a.json", "aaaaaaaa")


def test_sigterm_with_and_without_a_checkpoint_of_its_own(launcher):
    a, b, c = Worker(launcher, "a"), Worker(launcher, "b", enable_jit_checkpoint=True), Worker(launcher, "c")
    a.until_step(6).run.terminate()
    assert (code_of(a.run), failures(launcher)) == (75, [("trainer_interrupted", 3)])

    b.until_step(5).run.terminate()
    # It saves step 4 as step 5 begins, and trains that step all the same.
    assert (b.finish(), failures(launcher)[0]) == (75, ("trainer_interrupted", 4))
    assert c.finish() == 0
    assert_billed(launcher, "succeeded", "c.json", "aaabcccc")


def test_kill_9_of_the_trainer_and_a_cancellation_before_the_restart(launcher):
    a = Worker(launcher, "a").until_step(6)
    os.kill(a.pid, signal.SIGKILL)
    assert (code_of(a.run), failures(launcher)) == (70, [("trainer_crashed", 3)])
    launcher.ask("cancel")
    assert_not_started(launcher, 81)
    assert_billed(launcher, "cancelled", "checkpoint-3/steps.json", "aaa")


def test_kill_9_of_the_wrapper_stops_the_trainer_and_nothing_reports(launcher):
    a, b = Worker(launcher, "a"), Worker(launcher, "b")
    a.until_step(6).run.kill()
    eventually(lambda: not is_alive(a.pid))
    assert (b.finish(), failures(launcher)) == (0, [])
    assert_billed(launcher, "succeeded", "b.json", "aaabbbbb")


def test_a_cancellation_after_the_loss_of_a_node_does_not_pay_for_the_lost_steps(launcher):
    a, b = Worker(launcher, "a"), Worker(launcher, "b")
    os.killpg(a.until_step(6).run.pid, signal.SIGKILL)
    launcher.ask("cancel")
    assert b.finish() == 81
    assert_billed(launcher, "cancelled", "b.json", "aaa")


def test_a_restart_after_a_pause_and_after_a_cancellation(launcher):
    a = Worker(launcher, "a").until_step(2)
    launcher.ask("pause")
    assert a.finish() == 80
    paused_at = launcher.job()["current_step"]
    assert_not_started(launcher, 80)

    launcher.ask("resume")
    b = Worker(launcher, "b").until_step(5)
    launcher.ask("cancel")
    assert b.finish() == 81
    assert_not_started(launcher, 81)
    # A worker obeys once it has a step's receipt, which may come after that step's end.
    cancelled_at = launcher.job()["current_step"]
    assert paused_at in (2, 3) and cancelled_at in (5, 6)
    assert_billed(launcher, "cancelled", "b.json", ("a" * paused_at).ljust(cancelled_at, "b"))


def test_two_workers_overlap_and_the_old_one_finishes_first(launcher):
    a, b = Worker(launcher, "a"), Worker(launcher, "b")
    a.until_step(5)
    b.until_step(6)
    assert (a.finish(), b.finish()) == (0, 0)
    assert_billed(launcher, "succeeded", "a.json", "aaaaaaaa")


def test_two_workers_overlap_and_only_the_new_one_pauses_and_finishes(launcher):
    a, b = Worker(launcher, "a", save_steps=2), Worker(launcher, "b")
    a.until_step(3)
    b.until_step(3)
    a.until_step(5)
    # The old worker's checkpoint-4 is there now, and the new worker goes past it.
    b.until_step(5)
    launcher.ask("pause")
    saved_before = set(launcher.folder.glob("checkpoint-*"))
    assert (a.finish(), launcher.job()["status"]) == (80, "running")
    assert set(launcher.folder.glob("checkpoint-*")) == saved_before
    assert b.finish() == 80
    paused_at = launcher.job()["current_step"]
    launcher.ask("resume")
    assert Worker(launcher, "c").finish() == 0
    assert_billed(launcher, "succeeded", "c.json", "aa".ljust(paused_at, "b").ljust(8, "c"))
