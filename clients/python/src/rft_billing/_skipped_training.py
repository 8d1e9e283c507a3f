from transformers import TrainerControl, TrainingArguments


class SkippedTraining:
    """Makes `Trainer.train` return without work, from `on_train_begin`.

    The trainer looks at `should_training_stop` only after a batch, and an exception would not let `train` return. So
    this changes two of the trainer's arguments for a moment: it evaluates nothing on start, and its first step fetches
    no batch. It then finds that it should stop.
    """

    def __init__(self, args: TrainingArguments, control: TrainerControl) -> None:
        self._args = args
        self._eval_on_start, self._batches_per_step = args.eval_on_start, args.gradient_accumulation_steps
        args.eval_on_start = False
        control.should_training_stop = True

    def empty_the_epoch(self) -> None:
        # The trainer fetches `range(n)` batches for a step. It also divides by n, so n cannot be 0.
        self._args.gradient_accumulation_steps = -1

    def restore_arguments(self) -> None:
        self._args.eval_on_start = self._eval_on_start
        self._args.gradient_accumulation_steps = self._batches_per_step
