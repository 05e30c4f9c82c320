"""Two texts as one input, "[CLS] first [SEP] second [SEP]", trimmed to fit."""

from collections.abc import Sequence
from typing import NamedTuple

from sayso.models.checkpoint import Checkpoint
from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles
from sayso.models.sentence_vectors import Vectors


class Pair(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...]
    cut: bool


def read_pair(
    checkpoint: Checkpoint, first: str, second: str, *, tokens: int, keep_newest: bool
) -> Pair:
    """Trim the longer text: from its end or, for the first with `keep_newest`, from its start."""
    encoded = checkpoint.tokenizer(first, second, split_special_tokens=True, verbose=False)
    owners = encoded.sequence_ids()
    earlier, later = (
        [position for position, owner in enumerate(owners) if owner == side] for side in (0, 1)
    )
    room = min(tokens, checkpoint.max_tokens) - owners.count(None)
    for_second = min(len(later), max(room // 2, room - len(earlier)))
    excess = max(0, len(earlier) + for_second - room)
    dropped = {*later[for_second:], *(earlier if keep_newest else earlier[::-1])[:excess]}
    ids, segments = (
        tuple(
            token for position, token in enumerate(encoded.get(key, ())) if position not in dropped
        )
        for key in ("input_ids", "token_type_ids")
    )
    return Pair(ids, segments, bool(dropped))


class PairEncoder(InferenceModel):
    """One vector for a pair of texts that a frozen encoder reads together."""

    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        super().__init__(files, "AutoModel", hardware)

    def pair(self, context: str, reply: str) -> Pair:
        """A context that is too long keeps its end, and a reply its beginning."""
        return read_pair(self._checkpoint, context, reply, tokens=self.max_tokens, keep_newest=True)

    def encode(self, pairs: Sequence[Pair]) -> list[Vectors]:
        """Return the last layer's vector at each pair's first token."""
        return self._map(self._run, pairs)

    def _run(self, batch: list[Pair]) -> list[Vectors]:
        return list(self._forward(batch).last_hidden_state[:, 0].cpu().numpy().copy())
