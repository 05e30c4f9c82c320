"""What a language model makes of a reply: its mean hidden state, two thirds of the way up."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch

from sayso.models.causal_lm import AUTO_CLASS, CausalModel
from sayso.models.checkpoint import Checkpoint
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.models.prefix_tree import Tokens
from sayso.models.sentence_vectors import Vectors
from sayso.text.typed import sentence_cased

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
    """It reads a reply with no context, which keeps it cheap, and blind to relevance."""

    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        super().__init__(_lower_layers(files, hardware.torch_device()), hardware)
        self.identity = f"{files.identity}|reply states"
        self._opening = self.tokens("A: ...\nB:")
        self._room = min(_MOST_TOKENS, self.max_tokens - len(self._opening) - 1)

    def _said(self, reply: str) -> Tokens:
        return self.tokens(f" {sentence_cased(reply)}")

    def cuts(self, reply: str) -> bool:
        return len(self._said(reply)) > self._room

    def encode(self, replies: Sequence[str]) -> Vectors:
        def means(paths: Mapping[int, list[int]], states: torch.Tensor) -> list[torch.Tensor]:
            return [states[path[len(self._opening) :]].mean(0).cpu() for path in paths.values()]

        lines = (
            self._opening + self._said(response)[: self._room] + self.line("")
            for response in replies
        )
        found = self._read(dict(enumerate(lines)), means)
        rows = np.array([found[number].numpy() for number in range(len(replies))], np.float32)
        return rows.reshape(len(replies), self.width)
