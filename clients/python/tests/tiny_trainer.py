"""transformers' real Trainer on a tiny model. Each batch takes a while, and makes one grader call that costs a dollar.

As a script: tiny_trainer.py FOLDER [kill|raise STEP]. With COUNTS_TOKENS set, it has a token meter, and counts 50
tokens before it trains.
"""

import contextlib
import os
import socket
import subprocess
import sys
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments

from rft_billing import BillingCallback

BATCH_SECONDS = 0.2
RESPONSE = {"model": "judge", "usage": {"prompt_tokens": 100_000, "completion_tokens": 10_000}}


def examples(count):
    return [{"input_ids": torch.arange(4), "labels": torch.arange(4)}] * count


class On(TrainerCallback):
    """Runs `action(state, control)` in one hook."""

    def __init__(self, hook, action):
        setattr(self, hook, lambda args, state, control, **_: action(state, control) and None)


def tiny_trainer(folder, billing, *callbacks, batch_seconds=0, during_batch=None, eval_dataset=None, **arguments):
    class Tiny(Trainer):
        def compute_loss(self, model, inputs, *more, **named):
            began = time.perf_counter()
            billing.add_usage(RESPONSE, "accuracy")
            if during_batch and model.training:
                during_batch(self.state.global_step + 1)
            time.sleep(max(0, began + batch_seconds - time.perf_counter()))
            return super().compute_loss(model, inputs, *more, **named)

    config = GPT2Config(vocab_size=8, n_positions=4, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    usual = {"max_steps": 8, "save_steps": 3, "per_device_train_batch_size": 1, "logging_strategy": "no"}
    return Tiny(
        GPT2LMHeadModel(config),
        TrainingArguments(folder, use_cpu=True, report_to="none", disable_tqdm=True, **{**usual, **arguments}),
        train_dataset=examples(4),
        eval_dataset=eval_dataset or examples(1),
        callbacks=[billing, *callbacks],
    )


@contextlib.contextmanager
def run_two_ranks(folder):
    """Runs this script as two processes that train together, for up to 1,000 steps."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo", "MAX_STEPS": "1000"}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    ranks = [
        subprocess.Popen(
            [sys.executable, __file__, folder],
            env={**os.environ, **shared, "RANK": rank, "LOCAL_RANK": rank},
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        yield ranks
    finally:
        for rank in ranks:
            rank.kill()


if __name__ == "__main__":
    folder, ending, at_step = [*sys.argv[1:], "finish", "0"][:3]

    def end(step):
        print(f"step {step}", flush=True)
        if step == int(at_step):
            if ending == "kill":
                os.kill(os.getpid(), 9)
            raise MemoryError("/a/private/path")

    counts_tokens = "COUNTS_TOKENS" in os.environ
    billing = BillingCallback(token_meter="train_tokens" if counts_tokens else None)
    max_steps = int(os.environ.get("MAX_STEPS", 8))
    arguments = {"eval_strategy": "steps", "eval_steps": 4, "eval_on_start": True, "max_steps": max_steps}
    if counts_tokens:
        arguments["include_num_input_tokens_seen"] = "all"
        billing.add_meter("train_tokens", 50)
    tiny_trainer(folder, billing, batch_seconds=BATCH_SECONDS, during_batch=end, **arguments).train()
    print(f"outcome {billing.outcome}", flush=True)
