"""Two texts as one input, "[CLS] first [SEP] second [SEP]", trimmed to fit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sayso.models.checkpoint import Checkpoint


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
    earlier, later = ([at for at, one in enumerate(owners) if one == side] for side in (0, 1))
    room = min(tokens, checkpoint.max_tokens) - owners.count(None)
    for_second = min(len(later), max(room // 2, room - len(earlier)))
    excess = max(0, len(earlier) + for_second - room)
    dropped = {*later[for_second:], *(earlier if keep_newest else earlier[::-1])[:excess]}
    ids, segments = (
        tuple(one for at, one in enumerate(encoded.get(key, ())) if at not in dropped)
        for key in ("input_ids", "token_type_ids")
    )
    return Pair(ids, segments, bool(dropped))


def pair_inputs(checkpoint: Checkpoint, pairs: Sequence[Pair]) -> dict[str, Any]:
    inputs = checkpoint.inputs([one.ids for one in pairs])
    if pairs[0].segments:
        inputs["token_type_ids"] = checkpoint.padded([one.segments for one in pairs])
    return inputs
