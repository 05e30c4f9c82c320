"""What the models that only score share: one loaded copy, run in batches without gradients."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import torch

from sayso.models.batching import Input, Output, map_in_batches
from sayso.models.checkpoint import load
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles


class InferenceModel:
    def __init__(self, files: ModelFiles, auto_class: str, hardware: Hardware) -> None:
        self._checkpoint = load(files, auto_class, hardware.torch_device())
        self._model, self._tokenizer = self._checkpoint.model, self._checkpoint.tokenizer
        self._budget = hardware.token_budget(self._checkpoint.device)
        self.max_tokens = self._checkpoint.max_tokens

    @cached_property
    def _special(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self._tokenizer.all_special_tokens)))

    def as_text(self, text: str) -> str:
        """Break up any "</s>" in a user's text, which the model would obey."""
        return self._special.sub(lambda match: f"{match[0][:1]} {match[0][1:]}", text)

    def _forward(self, batch: Sequence[Any]) -> Any:
        """Run the model on inputs that have `ids` and `segments`, which may be empty."""
        inputs = self._checkpoint.inputs([encoded.ids for encoded in batch])
        if batch[0].segments:
            inputs["token_type_ids"] = self._checkpoint.padded(
                [encoded.segments for encoded in batch]
            )
        return self._model(**inputs)

    def _map(
        self,
        run: Callable[[list[Input]], Iterable[Output]],
        inputs: Sequence[Input],
        length: Callable[[Any], int] = lambda encoded: len(encoded.ids),
        *,
        less_padding: bool = False,
    ) -> list[Output]:
        with torch.inference_mode():
            return map_in_batches(
                run, inputs, length=length, budget=self._budget, less_padding=less_padding
            )
