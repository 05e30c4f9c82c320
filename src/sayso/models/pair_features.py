"""What a linear stage reads from a cross-encoder that is no longer trained."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from sayso.models.batching import map_in_batches
from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
from sayso.models.heads.pairs import Role, summed


@torch.no_grad()
def pair_features(model: CrossEncoder, readings: Sequence[EncodedTurns]) -> tuple[Tensor, Tensor]:
    """Return the head's outputs and the reply's unit vector, in double precision on the CPU."""

    def run(batch: list[EncodedTurns]) -> list[tuple[Tensor, Tensor]]:
        states, roles = model.states(batch)
        replies = normalize(summed(states, roles, Role.REPLY))
        return [*zip(model.head(states, roles).cpu(), replies.cpu(), strict=True)]

    rows = map_in_batches(run, readings, length=lambda reading: reading.length, budget=model.budget)
    outputs, replies = (torch.stack(column).double() for column in zip(*rows, strict=True))
    return outputs, replies
