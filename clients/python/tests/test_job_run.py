"""`rft-billing-job run` around small loops, against `serve`. Each step costs a dollar."""

import os
import signal
import sys
from decimal import Decimal

import pytest

from launcher import code_of, ending, is_alive
from stand_in import down, eventually

# It trains three steps, saves after the second, and leaves the job's end to `run`.
LOOP = """
import os, signal, subprocess, sys, time
from rft_billing import Reporter
reporter = Reporter("billing")
job = reporter.job()
attempt = job.start_attempt(start=None, rank=int(os.environ.get("RANK", 0)))
for number in (1, 2, 3):
    with attempt.step() as step:
        step.add_meter("calls", 4)
    if number == 2:
        with attempt.checkpoint():
            pass
reporter.flush(60)
"""
WAITS = "print('ready', flush=True); time.sleep(300)"


def loop(launcher, then="", **named):
    return launcher.launch(sys.executable, "-c", LOOP + then, **named)


def waiting(launcher, then="", **named):
    process = loop(launcher, f"{then}\n{WAITS}", **named)
    assert process.stdout.readline() == "ready\n"
    return process


def bill(launcher):
    job = launcher.billing.settled(launcher.job_id)
    return job["status"], int(Decimal(job["billing"]["charged"]))


def test_it_reports_the_success_of_a_loop_that_does_not(launcher):
    assert (code_of(loop(launcher)), bill(launcher)) == (0, ("succeeded", 3))


def test_a_crash_leaves_the_job_open_until_no_restart_is_left(launcher):
    assert code_of(loop(launcher, "sys.exit(80)", options="--restarts-left 1")) == 70
    assert (launcher.job()["billing"]["crashed"], launcher.job()["current_step"]) == (True, 2)
    assert code_of(launcher.launch("false", options="--restarts-left 0")) == 81
    assert bill(launcher) == ("failed", 2)


def test_a_crash_on_the_last_try_pays_for_its_checkpoint(launcher):
    assert code_of(loop(launcher, "os.abort()", options="--restarts-left 0")) == 81
    assert bill(launcher) == ("failed", 2)


def test_a_crash_after_the_jobs_success_is_not_hidden_or_restarted(launcher):
    assert code_of(loop(launcher, "job.succeeded(checkpoint=attempt.position); sys.exit(1)")) == 81
    assert bill(launcher) == ("succeeded", 3)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGUSR1"])
def test_a_loop_that_exits_with_0_on_a_signal_has_not_succeeded(name, launcher):
    run = waiting(launcher, f"signal.signal(signal.{name}, lambda *_: print('heard') or sys.exit(0))")
    run.send_signal(signal.Signals[name])
    assert ending(run)[:2] == (75, "heard\n")
    assert (launcher.job()["status"], launcher.job()["current_step"]) == ("running", 2)


@pytest.mark.parametrize(
    ("command", "code", "status", "step"), [("pause", 80, "paused", 2), ("cancel", 81, "cancelled", 3)]
)
def test_a_worker_that_is_stopped_for_a_command_has_obeyed_it(command, code, status, step, launcher):
    run = waiting(launcher)
    launcher.ask(command)
    run.terminate()
    assert code_of(run) == code
    job = launcher.job()
    assert (job["status"], job["current_step"], job["billing"]["warnings"]) == (status, step, [])


def test_a_loop_that_exits_for_a_pause_has_not_succeeded(launcher):
    obeys = "while not job.ask_for_command(): time.sleep(0.05)\nwith attempt.checkpoint(): pass"
    run = loop(launcher, f"print('ready', flush=True)\n{obeys}")
    run.stdout.readline()
    launcher.ask("pause")
    assert (code_of(run), launcher.job()["status"], launcher.job()["current_step"]) == (80, "paused", 3)


@pytest.mark.parametrize(
    ("then", "code", "status", "step"), [("", 0, "succeeded", 4), ("os._exit(1)", 70, "running", 3)]
)
def test_a_loop_that_waits_out_a_pause_and_trains_on_is_not_paused(then, code, status, step, launcher):
    waits = """
print("ready", flush=True)
while not job.ask_for_command(): time.sleep(0.05)
with attempt.checkpoint() as position: pass
job.paused(checkpoint=position)
reporter.flush(60)
print("paused", flush=True)
while (job.ask_for_command() or {}).get("command") != "resume": time.sleep(0.05)
job.resumed()
with attempt.step(): pass
"""
    run = loop(launcher, waits + then)
    for command in ("pause", "resume"):
        run.stdout.readline()
        launcher.ask(command)
    assert (code_of(run), launcher.job()["status"], launcher.job()["current_step"]) == (code, status, step)


def test_commands_that_come_while_the_job_waits_are_obeyed_on_every_node(launcher):
    assert code_of(launcher.shell(launcher.start)) == 0
    for command, code, status in [("pause", 80, "paused"), ("cancel", 81, "cancelled")]:
        launcher.ask(command)
        nodes = [launcher.launch("touch", "started") for _ in range(2)]
        assert ([code_of(node) for node in nodes], launcher.job()["status"]) == ([code] * 2, status)
    assert (bill(launcher), (launcher.folder / "started").exists()) == (("cancelled", 0), False)


def test_only_rank_0s_node_reports(launcher):
    first = waiting(
        launcher, "signal.signal(signal.SIGUSR2, lambda *_: sys.exit(0)); open('pid', 'w').write(str(os.getpid()))"
    )
    assert code_of(loop(launcher, "sys.exit(1)", options="--restarts-left 0", RANK="1")) == 70
    assert code_of(loop(launcher, RANK="1")) == 0
    assert (launcher.job()["status"], launcher.job()["billing"]["crashed"]) == ("running", False)
    os.kill(int((launcher.folder / "pid").read_text()), signal.SIGUSR2)
    assert (code_of(first), bill(launcher)) == (0, ("succeeded", 3))


def test_a_job_with_no_rank_0_has_not_succeeded(launcher):
    code, _, messages = ending(loop(launcher, RANK="1"))
    assert (code, "reported nothing" in messages) == (2, True)


def test_no_process_of_the_trainer_outlives_it_but_the_shells_own_do(launcher):
    # As torchrun does, it starts its rank in a session of its own. This one ignores SIGTERM.
    spawns = """
import os, signal, subprocess
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(subprocess.Popen(["sleep", "300"], start_new_session=True).pid, flush=True)
os.kill(os.getpid(), 9)
"""
    script = f'eval "$({launcher.start})"; sleep 300 >&- 2>&- & echo $!; exec rft-billing-job run --grace 0.1 -- "$@"'
    code, output, _ = ending(launcher.shell(script, sys.executable, "-c", spawns))
    shells, trainers = map(int, output.split())
    alive = (is_alive(shells), is_alive(trainers))
    os.kill(shells, signal.SIGKILL)
    assert (code, alive) == (70, (True, False))


def test_a_crash_in_an_outage_is_left_for_the_next_trainer_to_send(launcher, api):
    api.upstream = launcher.billing.origin
    run = waiting(launcher, options="--timeout 1", RFT_BILLING_API_URL=api.url)
    api.answer = down
    run.terminate()
    assert (code_of(run), launcher.job()["billing"]["crashed"]) == (75, False)
    launcher.launch(sys.executable, "-m", "rft_billing", "billing")
    eventually(lambda: launcher.job()["billing"]["crashed"])


def test_it_starts_no_trainer_with_the_platforms_key_or_while_it_cannot_check_the_key(launcher, api):
    # This is what follows if `start` is killed before it prints anything.
    script = f"{launcher.start} >/dev/null; rft-billing-job run --timeout 0 -- touch started"
    code, _, messages = ending(launcher.shell(script))
    assert (code, "would inherit this platform key" in messages) == (2, True)
    api.answer = down
    assert (
        code_of(launcher.shell("rft-billing-job run --timeout 0 -- touch started", RFT_BILLING_API_URL=api.url)) == 75
    )
    assert not (launcher.folder / "started").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["true"], "reported nothing"), (["./absent"], "Cannot start ./absent"), ([], "command is missing")],
    ids=["silent", "absent", "none"],
)
def test_a_trainer_that_cannot_be_billed_is_an_error(command, cause, launcher):
    code, _, messages = ending(launcher.launch(*command))
    assert (code, cause in messages) == (2, True)
