"""A pretend training run that reports to rft-billing with boto3 alone.

Usage: train.py QUEUE_URL JOB_ID CHECKPOINT_FILE [SQS_ENDPOINT]
Kill it and run it again: it goes on from its checkpoint, and the steps that it lost are free.
"""

import json
import os
import sys
import time

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

STEPS, EVAL_INTERVAL, SAVE_INTERVAL = 12, 6, 4

queue_url, job_id, checkpoint_file, *endpoint = sys.argv[1:]
quick = Config(connect_timeout=2, read_timeout=2, retries={"total_max_attempts": 1})
sqs = boto3.client("sqs", endpoint_url=endpoint[0] if endpoint else None, config=quick)
unsent = []


def report(event_type, **fields):
    """Never raises for the queue: what it does not take is tried again with the next event."""
    unsent.append({"type": event_type, "job_id": job_id, "time": time.time(), **fields})
    try:
        while unsent:
            sqs.send_message(QueueUrl=queue_url, MessageBody=json.dumps(unsent[:100]))
            del unsent[:100]
    except (BotoCoreError, ClientError) as error:
        print(f"{len(unsent)} events wait: {error}", file=sys.stderr)


def timed(work):
    """One piece of work's own time and tokens, never a running total."""
    began = time.monotonic()
    graders = work()
    return {"duration_ms": (time.monotonic() - began) * 1000, "graders": graders}


def sample_and_grade():
    time.sleep(0.25)
    return [{"model": "gpt-4.1", "prompt_tokens": 20000, "cached_tokens": 8000, "completion_tokens": 1500}]


def save_checkpoint(position):
    """Unsent events go inside it, so the steps that it holds survive whenever it does."""
    with open(f"{checkpoint_file}.new", "w") as file:
        json.dump({"position": position, "unsent": unsent}, file)
    os.replace(f"{checkpoint_file}.new", checkpoint_file)


position = None
if os.path.exists(checkpoint_file):
    with open(checkpoint_file) as file:
        checkpoint = json.load(file)
    position, unsent = checkpoint["position"], checkpoint["unsent"]

# On a real platform the orchestrator sends job.created and job.succeeded. A repeat changes nothing.
report("job.created", project_id="proj-python", model="o4-mini", planned_steps=STEPS)
attempt = time.time_ns() // 1_000_000
report("attempt.started", attempt=attempt, **{"from": position})

for step in range(position["step"] + 1 if position else 1, STEPS + 1):
    position = {"attempt": attempt, "step": step}
    report("step.completed", **position, **timed(sample_and_grade))
    if step % EVAL_INTERVAL == 0:
        report("validation.completed", **position, **timed(sample_and_grade))
    if step % SAVE_INTERVAL == 0 or step == STEPS:
        save_checkpoint(position)
        report("checkpoint.saved", **position)
    print(f"step {step}", flush=True)

report("job.succeeded", checkpoint=position)
if unsent:
    save_checkpoint(position)
    sys.exit("The queue is down. Run this again to send what is left.")
