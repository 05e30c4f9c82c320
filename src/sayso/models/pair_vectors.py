"""One vector for a pair of texts that a frozen encoder reads together."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import load
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.models.sentence_vectors import Vectors


class Pair(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...]
    cut: bool


class PairEncoder:
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        self._checkpoint = load(files, "AutoModel", hardware.torch_device())
        self._budget = hardware.token_budget(self._checkpoint.device)

    def pair(self, context: str, reply: str) -> Pair:
        """A context that is too long keeps its end, and a reply its beginning."""
        encoded = self._checkpoint.tokenizer(
            context, reply, split_special_tokens=True, verbose=False
        )
        sides = encoded.sequence_ids()
        first, second = ([at for at, one in enumerate(sides) if one == side] for side in (0, 1))
        room = self._checkpoint.max_tokens - sides.count(None)
        reply_room = max(room // 2, room - len(first))
        context_room = room - min(len(second), reply_room)
        dropped = {*first[: max(0, len(first) - context_room)], *second[reply_room:]}
        ids, segments = (
            tuple(one for at, one in enumerate(encoded.get(key, ())) if at not in dropped)
            for key in ("input_ids", "token_type_ids")
        )
        return Pair(ids, segments, bool(dropped))

    def encode(self, pairs: Sequence[Pair]) -> list[Vectors]:
        """Return the last layer's vector at each pair's first token."""
        return map_in_batches(
            self._run, pairs, length=lambda one: len(one.ids), budget=self._budget
        )

    @torch.inference_mode()
    def _run(self, batch: list[Pair]) -> list[Vectors]:
        inputs = self._checkpoint.inputs([pair.ids for pair in batch])
        if batch[0].segments:
            inputs["token_type_ids"] = self._checkpoint.padded([pair.segments for pair in batch])
        return list(self._checkpoint.model(**inputs).last_hidden_state[:, 0].cpu().numpy().copy())
