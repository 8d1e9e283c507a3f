"""Prints how long the Python reporter holds up each empty step: reporter.py STEPS CALLS WAIT_SECONDS."""

import json
import sys
import tempfile
import time

from rft_billing import Reporter

steps, grader_calls, wait_seconds = map(int, sys.argv[1:])
usage = {"prompt_tokens": 1700, "prompt_tokens_details": {"cached_tokens": 1024}, "completion_tokens": 110}

with tempfile.TemporaryDirectory() as folder:
    reporter = Reporter(folder, on_warning=lambda _: None)
    job = reporter.job()
    attempt = job.start_attempt(start=None, rank=0)
    held = 0
    for _ in range(steps):
        began = time.perf_counter()
        with attempt.step() as step:
            for call in range(grader_calls):
                step.add_usage({"model": "gpt-4.1", "usage": usage}, f"grader-{call % 2}")
        assert job.command is None
        held += time.perf_counter() - began
    is_sent = not reporter.close(wait_seconds)
print(json.dumps({"perStep": 10**6 * held / steps, "isSent": is_sent}))
