"""One vector for a whole text, pooled from a frozen encoder."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray

from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import load
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles

Vectors = NDArray[np.float32]

_REMEMBERED_TEXTS = 20_000
# Shared between metrics, which often encode the same turns in one run.
_remembered: OrderedDict[tuple[str, tuple[int, ...]], Vectors] = OrderedDict()


class SentenceEncoder:
    """`layer` counts as a list's index does, with 0 the embeddings. A long text keeps its end."""

    def __init__(
        self,
        files: ModelFiles,
        hardware: Hardware,
        *,
        pooling: Literal["mean", "first"] = "mean",
        layer: int = -1,
        max_tokens: int = 128,
    ) -> None:
        self._checkpoint = load(files, "AutoModel", hardware.torch_device())
        self._budget = hardware.token_budget(self._checkpoint.device)
        self._pooling, self._layer = pooling, layer
        self._max_tokens = min(max_tokens, self._checkpoint.max_tokens)
        self.width: int = self._checkpoint.model.config.hidden_size
        self.identity = f"{files.identity}|{pooling}|{layer}|{self._max_tokens}"

    def _tokens(self, text: str) -> tuple[tuple[int, ...], bool]:
        encoded = self._checkpoint.tokenizer(
            text, return_special_tokens_mask=True, split_special_tokens=True, verbose=False
        )
        ids, excess = encoded["input_ids"], len(encoded["input_ids"]) - self._max_tokens
        if excess <= 0:
            return tuple(ids), False
        start = encoded["special_tokens_mask"].index(0)
        return (*ids[:start], *ids[start + excess :]), True

    def cuts(self, text: str) -> bool:
        return self._tokens(text)[1]

    def encode(self, texts: Sequence[str]) -> Vectors:
        keys = {text: (self.identity, self._tokens(text)[0]) for text in texts}
        new = [key[1] for key in keys.values() if key not in _remembered]
        vectors = map_in_batches(self._run, new, length=len, budget=self._budget, snug=True)
        for ids, vector in zip(new, vectors, strict=True):
            _remembered[self.identity, ids] = vector
        found = np.array([_remembered[keys[text]] for text in texts], np.float32)
        while len(_remembered) > _REMEMBERED_TEXTS:
            _remembered.popitem(last=False)
        return found.reshape(len(texts), self.width)

    def _run(self, batch: list[tuple[int, ...]]) -> list[Vectors]:
        inputs = self._checkpoint.inputs(batch)
        with torch.inference_mode():
            outputs = self._checkpoint.model(**inputs, output_hidden_states=True)
        states, mask = outputs.hidden_states[self._layer], inputs["attention_mask"].unsqueeze(-1)
        pooled = states[:, 0] if self._pooling == "first" else (states * mask).sum(1) / mask.sum(1)
        return [row.copy() for row in pooled.cpu().numpy()]
