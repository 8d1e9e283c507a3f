"""The examples' own shell code against `serve`, with stand-ins for the schedulers' commands and for torchrun."""

import re

import pytest
import yaml

from launcher import code_of
from local_billing import ROOT
from rft_billing._launcher.exits import Exit
from test_job_run import LOOP, bill

EXAMPLES = ROOT / "examples/schedulers"


@pytest.fixture
def cluster(launcher):
    """The trainer crashes after its third step. `scontrol` writes down what it is asked."""
    commands = {
        "torchrun": "exec python train.py",
        "srun": 'shift; exec "$@"',
        "scontrol": '[ "$1" = show ] || echo "$*" >>scontrol.log',
    }
    for name, line in commands.items():
        (launcher.folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (launcher.folder / name).chmod(0o755)
    (launcher.folder / "train.py").write_text(f"{LOOP}\nsys.exit(1)")
    return launcher


def for_this_test(script, cluster):
    return script.replace("acme --model orion-8b", f"{cluster.job_id} --model tiny").replace("/billing/", "./")


def test_the_slurm_script_requeues_a_crash_and_holds_a_paused_job(cluster):
    script = for_this_test((EXAMPLES / "slurm.sbatch").read_text(), cluster)
    (cluster.folder / "key").write_text(cluster.platform_key)
    slurm = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "n1", "SLURM_NNODES": "1", "PLATFORM_KEY_FILE": "key"}

    def sbatch():
        return code_of(cluster.shell(script, shell=["bash"], RFT_BILLING_KEY=None, **slurm))

    assert sbatch() == 70
    cluster.ask("pause")
    assert sbatch() == 80
    cluster.ask("cancel")
    assert sbatch() == 81
    assert (cluster.folder / "scontrol.log").read_text() == "requeue 7\nrequeuehold 7\n"
    assert bill(cluster) == ("cancelled", 2)


def test_the_kubernetes_job_restarts_a_crash_and_ends_the_job_on_its_last_try(cluster):
    spec = yaml.safe_load((EXAMPLES / "kubernetes-job.yaml").read_text())["spec"]
    [start], [train] = (spec["template"]["spec"][kind] for kind in ("initContainers", "containers"))
    rules = spec["podFailurePolicy"]["rules"]
    actions = {code: rule["action"] for rule in rules for code in rule.get("onExitCodes", {}).get("values", [])}
    final = set(Exit) - {Exit.SUCCEEDED, Exit.CRASHED, Exit.TRY_AGAIN}
    assert actions == {Exit.TRY_AGAIN: "Ignore"} | dict.fromkeys(final, "FailJob")

    def pod(failures):
        assert code_of(cluster.shell(for_this_test(start["args"][0], cluster))) == 0
        only_its_own = dict.fromkeys(name for name in cluster.environment if name.startswith("RFT_"))
        script = for_this_test(train["args"][0], cluster).replace("$$", "$")
        return code_of(cluster.shell(script, FAILURES=str(failures), **only_its_own))

    assert pod(spec["backoffLimitPerIndex"] - 1) == 70
    (cluster.folder / "train.py").write_text("raise MemoryError")
    assert (pod(spec["backoffLimitPerIndex"]), bill(cluster)) == (81, ("failed", 2))


def test_the_manual_has_each_exit_code_and_no_option_that_is_not_there(launcher):
    manual = (ROOT / "docs/schedulers.md").read_text()
    assert [int(code) for code in re.findall(r"^\| (\d+) \|", manual, re.MULTILINE)] == list(Exit)
    usage = launcher.shell("rft-billing-job start --help; rft-billing-job run --help").communicate()[0]
    assert set(re.findall(r"`(--[a-z-]+)`", manual)) == set(re.findall(r"--[a-z-]+", usage)) - {"--help"}
