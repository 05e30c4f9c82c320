"""One vector for a whole text, pooled from a frozen encoder."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles

Vectors = NDArray[np.float32]

_REMEMBERED_TEXTS = 20_000
# Shared between metrics, which often encode the same turns in one run.
_remembered: OrderedDict[tuple[str, tuple[int, ...]], Vectors] = OrderedDict()


class SentenceEncoder(InferenceModel):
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
        super().__init__(files, "AutoModel", hardware)
        self._pooling, self._layer = pooling, layer
        self.max_tokens = min(max_tokens, self.max_tokens)
        self.width: int = self._model.config.hidden_size
        self.identity = f"{files.identity}|{pooling}|{layer}|{self.max_tokens}"

    def _tokens(self, text: str) -> tuple[tuple[int, ...], bool]:
        encoded = self._tokenizer(
            text, return_special_tokens_mask=True, split_special_tokens=True, verbose=False
        )
        ids, excess = encoded["input_ids"], len(encoded["input_ids"]) - self.max_tokens
        if excess <= 0:
            return tuple(ids), False
        start = encoded["special_tokens_mask"].index(0)
        return (*ids[:start], *ids[start + excess :]), True

    def cuts(self, text: str) -> bool:
        return self._tokens(text)[1]

    def encode(self, texts: Sequence[str]) -> Vectors:
        keys = {text: (self.identity, self._tokens(text)[0]) for text in texts}
        new = [key[1] for key in keys.values() if key not in _remembered]
        vectors = self._map(self._run, new, len, less_padding=True)
        for ids, vector in zip(new, vectors, strict=True):
            _remembered[self.identity, ids] = vector
        found = np.array([_remembered[keys[text]] for text in texts], np.float32)
        while len(_remembered) > _REMEMBERED_TEXTS:
            _remembered.popitem(last=False)
        return found.reshape(len(texts), self.width)

    def _run(self, batch: list[tuple[int, ...]]) -> list[Vectors]:
        inputs = self._checkpoint.inputs(batch)
        outputs = self._model(**inputs, output_hidden_states=True)
        states, mask = outputs.hidden_states[self._layer], inputs["attention_mask"].unsqueeze(-1)
        pooled = states[:, 0] if self._pooling == "first" else (states * mask).sum(1) / mask.sum(1)
        return [row.copy() for row in pooled.cpu().numpy()]
