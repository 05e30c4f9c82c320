"""A left-to-right language model: how likely a continuation is, and the states along a text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from sayso.errors import InputError
from sayso.models.adapted import load_adapted
from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import Checkpoint, load
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.models.prefix_tree import PrefixTree, Tokens, prefix_trees

AUTO_CLASS = "AutoModelForCausalLM"
# These take positions and a mask as given, and their logits are a plain map of the last state.
_ARCHITECTURES = ("gpt2", "llama", "qwen2")
_LONGEST_INPUT = 1024
_POSITIONS_PROJECTED_AT_ONCE = 256

Picked = TypeVar("Picked")
_Paths = dict[int, list[int]]
"""The nodes that spell each sequence in a tree, by the sequence's number."""


class Continuation(NamedTuple):
    prefix: Tokens
    """At least one token."""
    tokens: Tokens
    cut: bool = False


def newest(turns: Sequence[Tokens], room: int) -> tuple[list[Tokens], bool]:
    """Keep the newest whole turns that fit, or else the last one's end. Say if any text is lost."""
    start, size = len(turns), 0
    while start and (size := size + len(turns[start - 1])) <= room:
        start -= 1
    if turns and start == len(turns) and room > 0:
        return [turns[-1][-room:]], True
    return list(turns[start:]), start > 0


def joined(turns: Iterable[Tokens]) -> Tokens:
    return tuple(token for turn in turns for token in turn)


class CausalModel:
    """Whatever the inputs of one call begin with in common is computed once."""

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        self.checkpoint = checkpoint
        config, tokenizer = checkpoint.model.config, checkpoint.tokenizer
        if config.model_type not in _ARCHITECTURES or tokenizer.eos_token_id is None:
            raise InputError(
                f"{checkpoint.name} is a {config.model_type} model. Choose a language model with "
                f"an end-of-text token, of one of these types: {', '.join(_ARCHITECTURES)}."
            )
        self._budget = hardware.token_budget(checkpoint.device)
        self.max_tokens = min(checkpoint.max_tokens, _LONGEST_INPUT)
        self.width: int = config.hidden_size
        self.end: int = tokenizer.eos_token_id
        self.start: int = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id

    @classmethod
    def load(
        cls,
        files: ModelFiles,
        hardware: Hardware,
        adapter: Mapping[str, torch.Tensor] | None = None,
    ) -> "CausalModel":
        device = hardware.torch_device()
        if adapter:
            return cls(load_adapted(files, AUTO_CLASS, device, adapter), hardware)
        return cls(load(files, AUTO_CLASS, device), hardware)

    def tokens(self, text: str) -> Tokens:
        """A special token's name in the text stays text."""
        encoded = self.checkpoint.tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return tuple(encoded["input_ids"])

    def line(self, text: str) -> Tokens:
        """One turn of a conversation that has a turn on each line."""
        return self.tokens(text) + (self.tokens("\n") or (self.end,))

    def after(self, turns: Sequence[Tokens], tokens: Tokens) -> Continuation:
        """Fit the start token, the newest turns and `tokens` into the model's window.

        A continuation that is too long keeps its beginning, and leaves the turns a quarter.
        """
        room = self.max_tokens - 1
        kept = tokens[: room - min(sum(map(len, turns)), room // 4)]
        turns, cut = newest(turns, room - len(kept))
        return Continuation((self.start, *joined(turns)), kept, cut or kept != tokens)

    def log_likelihoods(self, continuations: Sequence[Continuation]) -> list[NDArray[np.float64]]:
        """Return the natural log of each continuing token's probability."""

        def project(paths: _Paths, states: torch.Tensor) -> list[NDArray[np.float64]]:
            asked = [(continuations[number], path) for number, path in paths.items()]
            nodes = [
                node
                for continuation, path in asked
                for node in path[len(continuation.prefix) - 1 :]
            ]
            found = self._log_probabilities(
                states, nodes, joined(continuation.tokens for continuation, _ in asked)
            )
            return np.split(
                found, np.cumsum([len(continuation.tokens) for continuation, _ in asked])[:-1]
            )

        # The last token is predicted but never read.
        read = {
            index: continuation.prefix + continuation.tokens[:-1]
            for index, continuation in enumerate(continuations)
            if continuation.tokens
        }
        found = self._read(read, project)
        return [found.get(number, np.zeros(0)) for number in range(len(continuations))]

    def states(self, conversations: Sequence[Sequence[Tokens]]) -> list[torch.Tensor]:
        """Return each turn's mean state in the last layer, given the turns before, on the CPU."""

        def pool(paths: _Paths, states: torch.Tensor) -> Iterator[torch.Tensor]:
            for number, path in paths.items():
                turns = states[path[1:]].split([len(turn) for turn in conversations[number]])
                yield torch.stack([turn.mean(0) for turn in turns]).cpu()

        read = {index: (self.start, *joined(turns)) for index, turns in enumerate(conversations)}
        found = self._read(read, pool)
        return [found[number] for number in range(len(conversations))]

    def _read(
        self,
        sequences: Mapping[int, Tokens],
        pick: Callable[[_Paths, torch.Tensor], Iterable[Picked]],
    ) -> dict[int, Picked]:
        """Run the model. `pick` turns a tree's states into a result for each of its sequences."""
        numbers: defaultdict[Tokens, list[int]] = defaultdict(list)
        for number, sequence in sequences.items():
            numbers[sequence].append(number)

        def run(trees: list[PrefixTree]) -> Iterator[dict[int, Picked]]:
            for tree, states in zip(trees, self._forward(trees), strict=True):
                paths = {
                    index: path
                    for sequence, path in tree.paths.items()
                    for index in numbers[sequence]
                }
                yield dict(zip(paths, pick(paths, states), strict=True))

        found = map_in_batches(run, prefix_trees(numbers), length=len, budget=self._budget)
        return {number: picked for part in found for number, picked in part.items()}

    @torch.no_grad()
    def _forward(self, trees: Sequence[PrefixTree]) -> torch.Tensor:
        checkpoint, width = self.checkpoint, max(map(len, trees))
        visible = torch.stack([tree.visible(width) for tree in trees]).to(checkpoint.device)
        states: torch.Tensor = checkpoint.model.base_model(
            input_ids=checkpoint.padded([tree.tokens for tree in trees]),
            position_ids=checkpoint.padded([tree.depths for tree in trees]),
            attention_mask=torch.where(visible, 0.0, torch.finfo(torch.float32).min).unsqueeze(1),
            use_cache=False,
        ).last_hidden_state
        return states

    @torch.no_grad()
    def _log_probabilities(
        self, states: torch.Tensor, nodes: list[int], targets: Tokens
    ) -> NDArray[np.float64]:
        """The output layer can cost as much as all the others, so it sees only these nodes."""
        distinct, rows = torch.tensor(nodes, device=states.device).unique(return_inverse=True)
        wanted = torch.tensor(targets, device=states.device)
        found = states.new_empty(len(nodes))
        output_layer = self.checkpoint.model.get_output_embeddings()
        for start in range(0, len(distinct), _POSITIONS_PROJECTED_AT_ONCE):
            end = start + _POSITIONS_PROJECTED_AT_ONCE
            table = output_layer(states[distinct[start:end]]).log_softmax(-1)
            here = (rows >= start) & (rows < end)
            found[here] = table[rows[here] - start, wanted[here]]
        return found.cpu().numpy().astype(np.float64)
