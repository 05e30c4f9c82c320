"""One NLU training run: the options as a schedule, and MLM around it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import torch

from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.mlm import MaskedLanguageModel
from sayso.nlu.models.options import NluOptions
from sayso.training.harness import Harness
from sayso.training.trainer import Example, Schedule, Step, fit

_MLM_PRE_EPOCHS = 3
_WARMUP = 0.1


class _Alternation(torch.nn.Module):
    """Runs an MLM epoch between supervised ones. Snapshots hold its head and its count."""

    def __init__(self, mlm: MaskedLanguageModel, rows: list[list[int]], schedule: Schedule) -> None:
        super().__init__()
        self.mlm, self._rows, self._schedule = mlm, rows, schedule
        self.done = torch.nn.Parameter(torch.zeros((), device=mlm.encoder.device))

    def before_epoch(self, epoch: int) -> None:
        if epoch <= self.done.item():
            return
        whole = self._schedule
        rate = whole.learning_rate * (1 - epoch / whole.epochs)
        epoch_plan = replace(whole, epochs=1, learning_rate=rate, seed=whole.seed + epoch)
        fit(self.mlm, self._rows, self.mlm.loss, epoch_plan, label=f"MLM {epoch}", length=len)
        self.done.data.fill_(epoch)


@dataclass(frozen=True)
class Run(Harness):
    options: NluOptions
    mlm_texts: Sequence[str] = ()
    """Text for MLM in place of the task's own."""

    def schedule(self) -> Schedule:
        options = self.options
        return Schedule(
            epochs=options.num_epochs,
            batch_size=options.train_batch_size,
            learning_rate=options.learning_rate,
            weight_decay=options.weight_decay,
            epsilon=options.adam_epsilon,
            warmup=_WARMUP,
            decay=True,
            clip=options.max_grad_norm if options.max_grad_norm > 0 else None,
            accumulate=options.grad_accum,
            patience=options.patience,
            seed=options.seed,
        )

    def fit(
        self,
        model: torch.nn.Module,
        items: Sequence[Example],
        loss: Callable[[list[Example], Step], torch.Tensor],
        *,
        texts: Sequence[str],
        length: Callable[[Example], int],
        validate: Callable[[], float] | None = None,
        rates: Mapping[str, float] | None = None,
        prepare: Callable[[], None] | None = None,
    ) -> None:
        """Train a model that holds an encoder, with MLM on `texts` where the options ask.

        `rates` are other learning rates, by the start of a parameter's name. `prepare` is called
        between the first MLM and the supervised training.
        """
        options, schedule = self.options, self.schedule()
        whole, before_epoch = torch.nn.ModuleDict({"task": model}), None
        if options.mlm_pre or options.mlm_during:
            mlm = MaskedLanguageModel(
                next(m for m in model.modules() if isinstance(m, TrainableEncoder))
            )
            chosen = self.mlm_texts or texts
            rows = mlm.rows([text.lower() if options.do_lowercase else text for text in chosen])
            if options.mlm_pre:
                first = replace(schedule, epochs=_MLM_PRE_EPOCHS)
                self.fit_stage("mlm", mlm, rows, mlm.loss, first, length=len)
            if options.mlm_during:
                whole["alternation"] = alternation = _Alternation(mlm, rows, schedule)
                before_epoch = alternation.before_epoch
        if prepare:
            prepare()
        if options.num_epochs:
            self.fit_stage(
                "training",
                whole,
                items,
                loss,
                replace(schedule, rates={f"task.{k}": rate for k, rate in (rates or {}).items()}),
                length=length,
                validate=validate,
                before_epoch=before_epoch,
            )
