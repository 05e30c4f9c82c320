"""A vector for each token of a text, from one layer of an encoder."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from sayso.errors import InputError
from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles

_REMEMBERED_BYTES = 256 << 20
_COSINES_AT_ONCE = 1 << 24

Window = tuple[int, ...]


class TokenVectors(NamedTuple):
    ids: NDArray[np.int64]
    vectors: NDArray[np.float32]
    """One unit vector per token, boundary tokens included."""


class TokenEncoder(InferenceModel):
    def __init__(self, files: ModelFiles, hardware: Hardware, *, layer: int | None) -> None:
        super().__init__(files, "AutoModel", hardware)
        model = self._model
        self._model = model.get_encoder() if model.config.is_encoder_decoder else model
        self._depth = model.config.num_hidden_layers
        layer = self._depth if layer is None else layer
        if not 0 <= layer <= self._depth:
            raise InputError(
                f"{files.name} has layers 0 to {self._depth}, so layer={layer} is none."
            )
        self._layer = layer
        self._remembered: OrderedDict[str, TokenVectors] = OrderedDict()
        self._remembered_bytes = 0
        tokenizer = self._tokenizer
        self.boundary_ids = [
            token for token in (tokenizer.cls_token_id, tokenizer.sep_token_id) if token is not None
        ]
        # Byte-level vocabularies spell a word differently at the start of a text.
        pre_tokenizer = tokenizer.backend_tokenizer.pre_tokenizer
        self._prefix = " " if type(pre_tokenizer).__name__ == "ByteLevel" else ""

    def windows(self, text: str) -> list[Window]:
        """Split a text's tokens evenly into as few inputs as the model can take."""
        encoded = self._tokenizer(
            self._prefix + text, return_special_tokens_mask=True, verbose=False
        )
        ids, added = encoded["input_ids"], encoded["special_tokens_mask"]
        if len(ids) <= self.max_tokens:
            return [tuple(ids)]
        start, end = added.index(0), len(ids) - added[::-1].index(0)
        room = self.max_tokens - (len(ids) - (end - start))
        pieces = np.array_split(ids[start:end], -(-(end - start) // room))
        return [(*ids[:start], *piece.tolist(), *ids[end:]) for piece in pieces]

    def encode(self, texts: Sequence[str]) -> dict[str, TokenVectors]:
        """Encode each distinct text once. Recent ones are remembered, since references recur."""
        found = {text: self._remembered[text] for text in texts if text in self._remembered}
        new = {text: self.windows(text) for text in dict.fromkeys(texts) if text not in found}
        flat = [window for windows in new.values() for window in windows]
        with self._only_needed_layers():
            vectors = iter(self._map(self._run, flat, len, less_padding=True))
        for text, windows in new.items():
            found[text] = TokenVectors(
                np.concatenate(windows), np.concatenate([next(vectors) for _ in windows])
            )
            self._remember(text, found[text])
        return found

    @staticmethod
    def best_similarities(
        text: TokenVectors, others: Sequence[TokenVectors]
    ) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """For a text beside each other, give every token's highest cosine on the other side."""
        # In torch, whose threads would otherwise compete with NumPy's. In blocks, to bound memory.
        joined = torch.from_numpy(np.concatenate([other.vectors for other in others]))
        starts = np.cumsum([0, *(len(other.ids) for other in others[:-1])])
        by_row, by_column = [], np.full(len(joined), -1, np.float32)
        for block in torch.from_numpy(text.vectors).split(max(1, _COSINES_AT_ONCE // len(joined))):
            cosines = (block @ joined.T).numpy()
            by_row.append(np.maximum.reduceat(cosines, starts, axis=1))
            by_column = np.maximum(by_column, cosines.max(axis=0))
        return list(zip(np.concatenate(by_row).T, np.split(by_column, starts[1:]), strict=True))

    def _remember(self, text: str, encoded: TokenVectors) -> None:
        self._remembered[text] = encoded
        self._remembered_bytes += encoded.vectors.nbytes
        while self._remembered_bytes > _REMEMBERED_BYTES:
            self._remembered_bytes -= self._remembered.popitem(last=False)[1].vectors.nbytes

    def _layer_stack(self) -> tuple[Any, str] | None:
        for name, module in self._model.named_modules():
            if isinstance(module, torch.nn.ModuleList) and len(module) == self._depth:
                owner, _, attribute = name.rpartition(".")
                return self._model.get_submodule(owner), attribute
        return None

    @contextmanager
    def _only_needed_layers(self) -> Iterator[None]:
        """Hide the layers above the wanted one for a while. Other metrics share the model."""
        # ALBERT has no stack: it repeats one layer as often as its config says.
        owner, attribute = self._layer_stack() or (self._model.config, "num_hidden_layers")
        whole = getattr(owner, attribute)
        setattr(owner, attribute, self._layer if isinstance(whole, int) else whole[: self._layer])
        try:
            yield
        finally:
            setattr(owner, attribute, whole)

    def _run(self, batch: list[Window]) -> list[NDArray[np.float32]]:
        states = self._model(**self._checkpoint.inputs(batch)).last_hidden_state
        vectors = torch.nn.functional.normalize(states, dim=-1).cpu().numpy()
        return [row[: len(window)] for row, window in zip(vectors, batch, strict=True)]
