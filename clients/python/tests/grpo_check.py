"""TRL's real GRPOTrainer against `serve`, with a grader on loopback, a token meter, a kill and a resume.

It connects to billing with the four lines of docs/reporting.md, and no others. TRL's A2POTrainer is checked too.

conda-forge's TRL is too old, so CI does not run this. With trl and pytest installed: pytest -s tests/grpo_check.py
"""

import json
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import ROUND_HALF_UP, Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import pytest

STEPS, KILLED_IN, SAVED_AT = 8, 6, 3
QUIET = {"use_cpu": True, "bf16": False, "report_to": "none", "disable_tqdm": True, "logging_strategy": "no"}


def tiny_model():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast, Qwen2Config, Qwen2ForCausalLM

    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(["<pad>", "<eos>", *"abcdef"])}, "<pad>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_key_value_heads": 1}
    model = Qwen2ForCausalLM(Qwen2Config(vocab_size=8, num_hidden_layers=1, **sizes))
    return model, PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="<eos>")


def train(folder, grader_url, run):
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    from rft_billing import BillingCallback

    def note(work, step, began):
        with Path(folder, "times.jsonl").open("a") as file:
            print(json.dumps({"run": run, "work": work, "step": step, "seconds": time.monotonic() - began}), file=file)

    class Timed(GRPOTrainer):
        """Times its own work, without the hooks."""

        def training_step(self, *given):
            began = time.monotonic()
            loss = super().training_step(*given)
            if run == "killed" and self.state.global_step + 1 == KILLED_IN:
                os.kill(os.getpid(), 9)
            note("step", self.state.global_step + 1, began)
            return loss

        def evaluation_loop(self, *given, **named):
            began = time.monotonic()
            output = super().evaluation_loop(*given, **named)
            note("evaluation", self.state.global_step, began)
            return output

    billing = BillingCallback(token_meter="train_tokens")

    def judged(prompts, completion_ids, trainer_state, **_):
        work = "step" if model.training else "evaluation"
        label = {"run": run, "work": work, "step": trainer_state.global_step + model.training}

        def grade(prompt, completion):
            tokens = len(prompt.split()) + len(completion)
            with urlopen(grader_url, json.dumps({**label, "sample_tokens": tokens}).encode()) as answer:
                response = json.load(answer)
            billing.add_usage(response, "accuracy")
            return response["score"]

        with ThreadPoolExecutor() as pool:
            return list(pool.map(grade, prompts, completion_ids))

    model, tokenizer = tiny_model()
    batches = {"per_device_train_batch_size": 2, "per_device_eval_batch_size": 2, "gradient_accumulation_steps": 2}
    schedule = {"max_steps": STEPS, "save_steps": SAVED_AT, "eval_strategy": "steps", "eval_steps": 4}
    Timed(
        model,
        judged,
        GRPOConfig(
            folder, num_generations=2, max_completion_length=4, eval_on_start=True, **batches, **schedule, **QUIET
        ),
        train_dataset=Dataset.from_dict({"prompt": ["a b", "c d", "e f"] * 4}),
        eval_dataset=Dataset.from_dict({"prompt": ["a c", "b d"]}),
        processing_class=tokenizer,
        callbacks=[billing],
    ).train(resume_from_checkpoint=run == "resumed")


@pytest.fixture
def grader():
    """Keeps its own list of the tokens that it has sold."""
    calls, draw = [], random.Random(1)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            label = json.loads(self.rfile.read(int(self.headers["content-length"])))
            prompt, cached, completion = draw.randint(9000, 90_000), draw.randint(0, 9000), draw.randint(1, 9000)
            calls.append({**label, "microdollars": (prompt - cached) * 5 + Decimal(cached) / 2 + completion * 50})
            usage = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
            usage["prompt_tokens_details"] = {"cached_tokens": cached}
            time.sleep(1)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"model": "judge", "usage": usage, "score": draw.random()}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", calls
        server.shutdown()


def is_kept(work):
    return work["step"] <= SAVED_AT if work["run"] == "killed" else work["step"] > SAVED_AT


def test_grpo_killed_and_resumed_is_billed_what_the_grader_and_the_trainer_counted(billing, new_job, grader, tmp_path):
    job_id = new_job()
    url, calls = grader
    for run, exit_code in [("killed", -9), ("resumed", 0)]:
        assert subprocess.run([sys.executable, __file__, tmp_path, url, run]).returncode == exit_code

    job = billing.settled(job_id)
    times = map(json.loads, (tmp_path / "times.jsonl").read_text().splitlines())
    seconds = sum(work["seconds"] for work in times if is_kept(work))
    dollars = sum(call["microdollars"] for call in calls if is_kept(call)) / 10**6
    tokens = sum(call["sample_tokens"] for call in calls if is_kept(call) and call["work"] == "step")
    billed_seconds = job["usage_metrics"]["training_time_seconds"]
    print(f"\nCounted {seconds:.2f} s and ${dollars} in {sum(map(is_kept, calls))} of {len(calls)} grader calls.")
    print(f"Counted {tokens} tokens in the samples that were trained on.")
    print(f"Billed {billed_seconds} s and ${job['billing']['charged']}; {job['billing']['lost_seconds']} s lost.")
    # The trainer's own count leaves out the optimizer, and billing drops the part of a second.
    assert billed_seconds == pytest.approx(seconds, abs=1)
    cents = dollars.quantize(Decimal("0.01"), ROUND_HALF_UP)
    assert Decimal(job["billing"]["charged"]) == cents + Decimal(billed_seconds + tokens) / 100


def test_a2po_is_billed_for_the_graders_of_both_its_stages(billing, new_job, tmp_path):
    from datasets import Dataset
    from trl.experimental.a2po import A2POConfig, A2POTrainer

    from rft_billing import BillingCallback
    from tiny_trainer import RESPONSE

    job_id, callback, calls = new_job(), BillingCallback(), []

    def judged(completions, **_):
        for completion in completions:
            calls.append(completion)
            callback.add_usage(RESPONSE)
        return [1.0] * len(completions)

    model, tokenizer = tiny_model()
    sizes = {"num_value_samples": 3, "max_completion_length": 4, "per_device_train_batch_size": 2, "max_steps": 2}
    prompts = Dataset.from_dict({"prompt": ["a b", "c d", "e f", "a c"]})
    arguments = A2POConfig(str(tmp_path), **sizes, **QUIET)
    A2POTrainer(model, judged, arguments, prompts, processing_class=tokenizer, callbacks=[callback]).train()

    job = billing.settled(job_id)
    assert len(calls) == 4 * 3 + 2 * 2
    seconds = job["usage_metrics"]["training_time_seconds"]
    assert Decimal(job["billing"]["charged"]) == len(calls) + Decimal(seconds) / 100


if __name__ == "__main__":
    train(*sys.argv[1:])
