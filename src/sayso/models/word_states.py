"""A vector for each word of a text, from a frozen encoder: in its context, or by itself."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import load
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.text.tokens import word_spans

Vectors = NDArray[np.float32]

_REMEMBERED_TEXTS = 2000
_REMEMBERED_WORDS = 50_000


class _Tokens(NamedTuple):
    ids: tuple[int, ...]
    owners: tuple[int, ...]
    """The word that each token belongs to, or -1."""
    words: int


def unit_length(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-6), np.float32)


class WordEncoder:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        self._checkpoint = load(files, "AutoModel", hardware.torch_device())
        device, model = self._checkpoint.device, self._checkpoint.model
        self._budget = hardware.token_budget(device)
        self._table: Vectors = model.get_input_embeddings().weight.detach().cpu().numpy()
        self._centre = self._table.mean(0)
        self._states: OrderedDict[str, Vectors] = OrderedDict()
        self._alone: dict[str, Vectors] = {}
        self.identity = files.identity
        self.width: int = model.config.hidden_size

    def knows(self, word: str) -> bool:
        """Whether the word is in the vocabulary whole."""
        return len(self._checkpoint.tokenizer.tokenize(word)) == 1

    def alone(self, words: Sequence[str]) -> Vectors:
        """Unit vectors from the embedding table, which cost no pass through the model."""
        if len(self._alone) > _REMEMBERED_WORDS:
            self._alone.clear()
        if new := [word for word in dict.fromkeys(words) if word not in self._alone]:
            tokens = self._checkpoint.tokenizer(new, add_special_tokens=False, verbose=False)
            pieces = [ids or [0] for ids in tokens["input_ids"]]
            starts = np.cumsum([0, *map(len, pieces[:-1])])
            summed = np.add.reduceat(self._table[np.concatenate(pieces)] - self._centre, starts)
            self._alone.update(zip(new, unit_length(summed), strict=True))
        found = np.array([self._alone[word] for word in words], np.float32)
        return found.reshape(len(words), self._table.shape[1])

    def states(self, texts: Sequence[str]) -> dict[str, Vectors]:
        """The last layer's states, a row for each of a text's `word_spans`."""
        new = [text for text in dict.fromkeys(texts) if text not in self._states]
        self._states.update(zip(new, self.encode(new), strict=True))
        found = {text: self._states[text] for text in texts}
        while len(self._states) > _REMEMBERED_TEXTS:
            self._states.popitem(last=False)
        return found

    def encode(self, texts: Sequence[str]) -> list[Vectors]:
        tokens = list(map(self._tokens, texts))
        return map_in_batches(
            self._run,
            tokens,
            length=lambda encoded: len(encoded.ids),
            budget=self._budget,
            less_padding=True,
        )

    def _tokens(self, text: str) -> _Tokens:
        encoded = self._checkpoint.tokenizer(
            text,
            return_offsets_mapping=True,
            split_special_tokens=True,
            truncation=True,
            max_length=self._checkpoint.max_tokens,
        )
        starts = [span[0] for span in word_spans(text)]
        ends = [end for _, end in encoded["offset_mapping"]]
        return _Tokens(
            tuple(encoded["input_ids"]), tuple(np.searchsorted(starts, ends) - 1), len(starts)
        )

    def _run(self, batch: list[_Tokens]) -> list[Vectors]:
        with torch.inference_mode():
            outputs = self._checkpoint.model(
                **self._checkpoint.inputs([encoded.ids for encoded in batch])
            )
        found = []
        for encoded, states in zip(batch, outputs.last_hidden_state.cpu().numpy(), strict=True):
            shares = np.equal.outer(np.arange(encoded.words), encoded.owners).astype(np.float32)
            shares /= np.maximum(shares.sum(1, keepdims=True), 1)
            found.append(shares @ states[: len(encoded.ids)])
        return found
