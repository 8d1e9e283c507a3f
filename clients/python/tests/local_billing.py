"""`rft-billing serve` as a process of its own, where a second of training costs a cent and a grader's call a dollar.

A token of the meter `train_tokens` costs a cent too.
"""

import json
import subprocess
import time
from pathlib import Path
from urllib.request import Request, urlopen

from stand_in import eventually

ROOT = Path(__file__).parents[3]
FROM = {"from": "2020-01-01"}
PRICES = {
    "training": {"tiny": [{**FROM, "per_hour": "36.00"}]},
    "graders": {"judge": [{**FROM, "prompt": "5.00", "cached": "0.50", "completion": "50.00"}]},
    "meters": {
        "train_tokens": {"unit": "tokens", "per": 1, "prices": [{**FROM, "price": "0.01"}]},
        "calls": {"per": 1, "prices": [{**FROM, "price": "0.25"}]},
    },
}


class LocalBilling:
    def __init__(self, folder):
        (folder / "prices.json").write_text(json.dumps(PRICES))
        options = ["--json", "--port=0", f"--data={folder / 'data'}", f"--prices={folder / 'prices.json'}"]
        self._process = subprocess.Popen(
            ["node", ROOT / "bin/rft-billing.ts", "serve", *options], stdout=subprocess.PIPE
        )
        ready = json.loads(self._process.stdout.readline())
        self.origin = ready["api_url"].removesuffix("/v1")
        self._key = ready["operator_key"]

    def api(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(f"{self.origin}/v1{path}", data, {"authorization": f"Bearer {self._key}"})) as response:
            return json.load(response)

    def create_job(self, job_id, **fields):
        """Gives the job's key."""
        created = {"type": "job.created", "job_id": job_id, "time": time.time(), "project_id": job_id, "model": "tiny"}
        assert self.api("/billing/events", {**created, **fields})["refused"] == []
        return self.api("/billing/keys", {"job_id": job_id})["key"]

    def job(self, job_id):
        return self.api(f"/fine_tuning/jobs/{job_id}")

    def settled(self, job_id):
        eventually(lambda: self.job(job_id)["billing"]["state"] == "settled")
        assert (items := self.api("/billing/attention")["data"]) == [], items
        return self.job(job_id)

    def stop(self):
        self._process.kill()
        self._process.communicate()
