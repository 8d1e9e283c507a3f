"""A worker for `rft-billing-job run`: launched_trainer.py FOLDER NAME. It resumes from the folder's last checkpoint.

It keeps an account of its own, apart from billing's. Each checkpoint holds the steps that made its weights, and a
finished run leaves those in FOLDER/NAME.json. The test hears of each step on a socket, and says when it may go on.
"""

import json
import os
import socket
import sys
import time
from pathlib import Path

from transformers.trainer_utils import get_last_checkpoint

from rft_billing import BillingCallback
from stand_in import eventually
from tiny_trainer import BATCH_SECONDS, On, tiny_trainer

folder, name = Path(sys.argv[1]), sys.argv[2]
test = socket.create_connection(("127.0.0.1", int(os.environ["TEST_PORT"]))).makefile("rw", buffering=1)


def wait_for_test(**message):
    print(json.dumps(message), file=test, flush=True)
    test.readline()


wait_for_test(pid=os.getpid(), key=os.environ["RFT_BILLING_KEY"])
checkpoint = get_last_checkpoint(folder)
steps = json.loads(Path(checkpoint, "steps.json").read_text()) if checkpoint else []
billing = BillingCallback()
clock = {}


def begin(state, _):
    billing._run.secure()
    wait_for_test(before_step=state.global_step + 1)
    if jit and state.global_step == 4:
        eventually(lambda: jit.is_checkpoint_requested)
    clock["began"] = time.monotonic()


def end(*_):
    steps.append({"worker": name, "most_seconds": time.monotonic() - clock["began"]})


def save(*arguments, **named):
    save_checkpoint(*arguments, **named)
    (folder / f"checkpoint-{trainer.state.global_step}" / "steps.json").write_text(json.dumps(steps))


trainer = tiny_trainer(folder, billing, batch_seconds=BATCH_SECONDS, **json.loads(os.environ["TRAINER_ARGUMENTS"]))
# The step's clock starts before billing's does, and stops after it.
callbacks = trainer.callback_handler.callbacks
callbacks.insert(0, On("on_step_begin", begin))
callbacks.insert(callbacks.index(billing) + 1, On("on_step_end", end))
save_checkpoint, trainer._save_checkpoint = trainer._save_checkpoint, save
# With enable_jit_checkpoint, it waits for SIGTERM before step 5.
if jit := next((each.jit_manager for each in callbacks if hasattr(each, "jit_manager")), None):
    jit.kill_wait = 0
trainer.train(resume_from_checkpoint=checkpoint)
(folder / f"{name}.json").write_text(json.dumps(steps))
