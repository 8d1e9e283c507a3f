"""Trains a tiny model on the CPU for half a minute, with a pretend grader. Kill it and run it again: it resumes."""

import os
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments
from transformers.trainer_utils import get_last_checkpoint

from rft_billing import BillingCallback

billing = BillingCallback()


class GradedTrainer(Trainer):
    def compute_loss(self, *args, **kwargs):
        time.sleep(1)
        response = {"model": "gpt-4.1", "usage": {"prompt_tokens": 20_000, "completion_tokens": 1500}}
        billing.add_usage(response, "accuracy")
        return super().compute_loss(*args, **kwargs)


folder = os.path.join(".rft-billing", os.environ["RFT_BILLING_JOB_ID"])
os.makedirs(folder, exist_ok=True)
GradedTrainer(
    GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)),
    TrainingArguments(folder, max_steps=30, save_steps=5, use_cpu=True),
    train_dataset=[{"input_ids": torch.arange(8), "labels": torch.arange(8)}] * 8,
    callbacks=[billing],
).train(resume_from_checkpoint=get_last_checkpoint(folder))
