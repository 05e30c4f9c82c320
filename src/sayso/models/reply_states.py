"""What a language model makes of a reply: its mean hidden state, two thirds of the way up."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch

from sayso.models.causal_lm import AUTO_CLASS, CausalModel, Continuation
from sayso.models.checkpoint import Checkpoint
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.models.sentence_vectors import Vectors

_EARLIER_TOKENS = 48
"""The turn before the last is read only as far as it brings the context to this length."""
_MOST_TOKENS = 256


@lru_cache(maxsize=1)
def _lower_layers(files: ModelFiles, device: str) -> Checkpoint:
    """Load a private copy without its top third, which serves only to pick the next token."""
    checkpoint = Checkpoint(files, AUTO_CLASS, device)
    body = checkpoint.model.base_model
    for stack, norm in (("layers", "norm"), ("h", "ln_f")):
        if hasattr(body, stack):
            layers = getattr(body, stack)
            setattr(body, stack, layers[: max(1, 2 * len(layers) // 3)])
            setattr(body, norm, torch.nn.Identity())
    return checkpoint


class ReplyReader(CausalModel):
    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        super().__init__(_lower_layers(files, hardware.torch_device()), hardware)
        self._room = min(_MOST_TOKENS, self.max_tokens // 2 - 1)

    def exchange(self, context: Sequence[str], reply: str) -> Continuation:
        """Lay out the last two turns and the reply as a transcript. With no turns, it opens one."""
        last = self.tokens(f"A: {context[-1] if context else '...'}\nB:")
        earlier = self.tokens(f"B: {context[-2]}\n") if len(context) > 1 else ()
        prefix = (earlier + last)[-min(self._room, max(len(last), _EARLIER_TOKENS)) :]
        said = self.tokens(f" {reply}")
        cut = max(len(last), len(said)) > self._room
        return Continuation(prefix, said[: self._room] + self.line(""), cut)

    def mean_states(self, exchanges: Sequence[Continuation]) -> Vectors:
        def means(paths: Mapping[int, list[int]], states: torch.Tensor) -> list[torch.Tensor]:
            replies = (path[len(exchanges[number].prefix) :] for number, path in paths.items())
            return [states[nodes].mean(0).cpu() for nodes in replies]

        found = self._read(dict(enumerate(one.prefix + one.tokens for one in exchanges)), means)
        rows = np.array([found[number].numpy() for number in range(len(exchanges))], np.float32)
        return rows.reshape(len(exchanges), self.width)
