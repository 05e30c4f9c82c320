"""Greedy, beam and sampled decoding for an encoder-decoder model.

transformers' `generate` projects the encoder's states once per beam, goes on computing finished
sequences, and draws a whole batch's samples from one generator. Here each prompt is projected
once, leaves the batch when it is done, and has random numbers of its own.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutput

Tokens = tuple[int, ...]

_UNREPEATED_NGRAM = 3
_TOP_K, _TOP_P = 50, 0.95


class Step(NamedTuple):
    """A sequence to go on with, and which of its search's current sequences it extends."""

    parent: int
    tokens: Tokens


@dataclass(frozen=True)
class Limits:
    start_token: int
    end_token: int
    most_tokens: int

    def ends(self, tokens: Tokens) -> bool:
        return tokens[-1] == self.end_token or len(tokens) >= self.most_tokens


class Search:
    """One prompt's unfinished sequences. It begins with one, which is empty."""

    def __init__(self, limits: Limits, width: int) -> None:
        self.limits, self.width = limits, width
        self.live: list[Step] = [Step(0, ())]

    def advance(self, log_probabilities: torch.Tensor) -> None:
        """Replace `live`, given the next token's distribution for each of its sequences."""
        raise NotImplementedError

    def outputs(self) -> list[Tokens]:
        raise NotImplementedError


class Greedy(Search):
    def advance(self, log_probabilities: torch.Tensor) -> None:
        self._tokens = (*self.live[0].tokens, int(log_probabilities[0].argmax()))
        self.live = [] if self.limits.ends(self._tokens) else [Step(0, self._tokens)]

    def outputs(self) -> list[Tokens]:
        return [self._tokens]


def _would_repeat(tokens: Tokens) -> list[int]:
    reach = _UNREPEATED_NGRAM - 1
    return [
        tokens[at] for at in range(reach, len(tokens)) if tokens[at - reach : at] == tokens[-reach:]
    ]


class Beam(Search):
    """transformers' rules, with `no_repeat_ngram_size=3` and `early_stopping=True`."""

    def __init__(self, limits: Limits, width: int) -> None:
        super().__init__(limits, width)
        self._totals = [0.0]
        self._finished: list[tuple[float, Tokens]] = []

    def advance(self, log_probabilities: torch.Tensor) -> None:
        totals = log_probabilities + log_probabilities.new_tensor(self._totals)[:, None]
        for row, step in enumerate(self.live):
            totals[row, _would_repeat((self.limits.start_token, *step.tokens))] = -torch.inf
        # Twice the width, since every beam may want to end here.
        best, places = totals.flatten().topk(2 * self.width)
        parents, self.live, self._totals = self.live, [], []
        for rank, (total, place) in enumerate(zip(best.tolist(), places.tolist(), strict=True)):
            parent, token = divmod(place, totals.shape[1])
            tokens = (*parents[parent].tokens, token)
            if self.limits.ends(tokens):
                if rank < self.width:
                    self._finished.append((total / len(tokens), tokens))
            elif len(self.live) < self.width:
                self.live.append(Step(parent, tokens))
                self._totals.append(total)
        if len(self._finished) >= self.width:
            self.live = []

    def outputs(self) -> list[Tokens]:
        return [tokens for _, tokens in sorted(self._finished, reverse=True)[: self.width]]


class Sampling(Search):
    """Top-k and then top-p sampling."""

    def __init__(self, limits: Limits, width: int, seed: Sequence[int]) -> None:
        super().__init__(limits, width)
        self._draws = np.random.default_rng(seed).random((width, limits.most_tokens))
        self._samples: list[Tokens] = [()] * width
        self._rows = dict.fromkeys(range(width), 0)

    def advance(self, log_probabilities: torch.Tensor) -> None:
        best, choices = log_probabilities.topk(min(_TOP_K, log_probabilities.shape[1]))
        cumulative = best.softmax(-1).cumsum(-1).cpu().numpy()
        rows, self._rows, self.live = self._rows, {}, []
        for sample, row in rows.items():
            nucleus = cumulative[row, : np.searchsorted(cumulative[row], _TOP_P) + 1]
            draw = self._draws[sample, len(self._samples[sample])] * nucleus[-1]
            self._samples[sample] += (int(choices[row, int(np.searchsorted(nucleus, draw))]),)
            if not self.limits.ends(self._samples[sample]):
                self._rows[sample] = len(self.live)
                self.live.append(Step(row, self._samples[sample]))

    def outputs(self) -> list[Tokens]:
        return self._samples


def decode(model: Any, inputs: dict[str, torch.Tensor], searches: Sequence[Search]) -> None:
    """Run one search for each row of `inputs` to its end."""
    # transformers renamed this argument within version 5.
    takes = inspect.signature(model.forward).parameters
    cache_name = "cache" if "cache" in takes else "past_key_values"
    states, mask = model.get_encoder()(**inputs).last_hidden_state, inputs["attention_mask"]
    owners = list(range(len(searches)))
    last_tokens = [search.limits.start_token for search in searches]
    cache = None
    while True:
        output = model(
            encoder_outputs=BaseModelOutput(last_hidden_state=states),
            attention_mask=mask,
            decoder_input_ids=mask.new_tensor(last_tokens)[:, None],
            use_cache=True,
            **{cache_name: cache},
        )
        log_probabilities = output.logits[:, -1].log_softmax(-1)
        parents, next_owners, last_tokens, first = [], [], [], 0
        for owner in dict.fromkeys(owners):
            search, count = searches[owner], len(searches[owner].live)
            search.advance(log_probabilities[first : first + count])
            parents += [first + step.parent for step in search.live]
            last_tokens += [step.tokens[-1] for step in search.live]
            next_owners += [owner] * len(search.live)
            first += count
        if not parents:
            return
        cache, kept = output[cache_name], mask.new_tensor(parents)
        if parents != list(range(len(owners))):
            cache.self_attention_cache.reorder_cache(kept)
        # A prompt's beams all read the same states, so swapping beams need not move those.
        if next_owners != owners:
            cache.cross_attention_cache.reorder_cache(kept)
            states, mask, owners = states[kept], mask[kept], next_owners
