"""Runs `rft-billing-job` as pip would install it, in the shell of a job on `serve`."""

import contextlib
import os
import signal
import subprocess
import sys

import tomllib

from local_billing import ROOT

START = "rft-billing-job start --project {project} --model tiny"


def install(folder):
    entry = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())["project"]["scripts"]["rft-billing-job"]
    module, function = entry.split(":")
    script = folder / "rft-billing-job"
    script.write_text(f"#!{sys.executable}\nimport sys\nfrom {module} import {function}\nsys.exit({function}())\n")
    script.chmod(0o755)


class Launcher:
    def __init__(self, billing, job_id, folder):
        self.billing, self.job_id, self.folder = billing, job_id, folder
        self.platform_key = billing.api("/billing/keys", {"platform": True})["key"]
        self.start = START.format(project=job_id)
        install(folder)
        own = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "KUBERNETES", "RFT"))}
        self.environment = own | {
            "PATH": f"{folder}:{os.environ['PATH']}",
            "RFT_BILLING_API_URL": billing.origin,
            "RFT_BILLING_KEY": self.platform_key,
            "RFT_BILLING_JOB_ID": job_id,
        }
        self._processes = []

    def shell(self, script, *arguments, shell=("sh",), **variables):
        """A variable that is None is unset."""
        environment = {name: value for name, value in (self.environment | variables).items() if value is not None}
        process = subprocess.Popen(
            [*shell, "-c", script, "sh", *arguments],
            env=environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._processes.append(process)
        return process

    def launch(self, *command, start="", options="", **variables):
        """The manual's two lines. The process is that of `run`."""
        script = f'eval "$({self.start} {start})"\nexec rft-billing-job run {options} -- "$@"'
        return self.shell(script, *command, **variables)

    def ask(self, command):
        return self.billing.api(f"/fine_tuning/jobs/{self.job_id}/{command}", {})

    def job(self):
        return self.billing.job(self.job_id)

    def stop(self):
        for process in self._processes:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def ending(process):
    """Its exit code, its output and its messages."""
    output, messages = process.communicate(timeout=300)
    print(messages)
    return process.returncode, output, messages


def code_of(process):
    return ending(process)[0]


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
