"""One vector for a pair of texts that a frozen encoder reads together."""

from collections.abc import Sequence

import torch

from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import load
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.models.sentence_vectors import Vectors
from sayso.models.text_pairs import Pair, pair_inputs, read_pair


class PairEncoder:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        self._checkpoint = load(files, "AutoModel", hardware.torch_device())
        self._budget = hardware.token_budget(self._checkpoint.device)

    def pair(self, context: str, reply: str) -> Pair:
        """A context that is too long keeps its end, and a reply its beginning."""
        tokens = self._checkpoint.max_tokens
        return read_pair(self._checkpoint, context, reply, tokens=tokens, keep_newest=True)

    def encode(self, pairs: Sequence[Pair]) -> list[Vectors]:
        """Return the last layer's vector at each pair's first token."""
        return map_in_batches(
            self._run, pairs, length=lambda one: len(one.ids), budget=self._budget
        )

    @torch.inference_mode()
    def _run(self, batch: list[Pair]) -> list[Vectors]:
        inputs = pair_inputs(self._checkpoint, batch)
        return list(self._checkpoint.model(**inputs).last_hidden_state[:, 0].cpu().numpy().copy())
