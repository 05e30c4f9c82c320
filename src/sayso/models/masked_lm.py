"""How well a masked language model guesses each token of a reply."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor

from sayso.errors import InputError
from sayso.models.adapted import load_adapted
from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import Checkpoint, load
from sayso.models.cross_encoder import Ids, text_ids
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles

AUTO_CLASS = "AutoModelForMaskedLM"
MASK_GAP = 6
"""Masks this far apart hide about the share of a text that such a model was trained to guess."""


class Cloze(NamedTuple):
    ids: Ids
    places: Sequence[int]
    """Where the tokens to guess stand."""
    cut: bool = False


class MaskedModel:
    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        self.checkpoint, self._budget = checkpoint, hardware.token_budget(checkpoint.device)
        tokenizer = checkpoint.tokenizer
        if None in (tokenizer.mask_token_id, tokenizer.cls_token_id, tokenizer.sep_token_id):
            raise InputError(
                f"The tokenizer of {checkpoint.name} lacks a mask, start or end token. Choose a "
                "masked language model such as BERT or RoBERTa."
            )

    @classmethod
    def load(
        cls, files: ModelFiles, hardware: Hardware, adapter: Mapping[str, Tensor] | None = None
    ) -> "MaskedModel":
        arguments = files, AUTO_CLASS, hardware.torch_device()
        return cls(load_adapted(*arguments, adapter) if adapter else load(*arguments), hardware)

    def read(
        self, before: str, reply: str, *, reply_tokens: int, context_tokens: int | None = None
    ) -> Cloze:
        """Keep the start of the reply, and the end of what comes before it.

        With no `context_tokens`, the context has what the reply leaves of its own share.
        """
        checkpoint, room = self.checkpoint, self.checkpoint.max_tokens - 2
        # RoBERTa's tokens carry the space before them.
        earlier = text_ids(checkpoint, before)
        said = text_ids(checkpoint, f" {reply}" if earlier and reply else reply)
        kept = said[: min(reply_tokens, room)]
        context_tokens = context_tokens or reply_tokens - len(kept)
        context = earlier[max(0, len(earlier) - min(context_tokens, room - len(kept))) :]
        ids = (
            checkpoint.tokenizer.cls_token_id,
            *context,
            *kept,
            checkpoint.tokenizer.sep_token_id,
        )
        return Cloze(ids, range(1 + len(context), len(ids) - 1), (context, kept) != (earlier, said))

    @contextmanager
    def _only(self, rows: list[int], places: list[int]) -> Iterator[None]:
        """Drop the other positions as soon as no layer looks across positions any more."""

        def narrow_inputs(_: object, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            return tuple(tensor[rows, places][None] for tensor in inputs)

        def narrow_output(_: object, __: object, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[rows, places][None]

        body = self.checkpoint.model.base_model
        if body.config.model_type in ("bert", "roberta"):
            hook = body.encoder.layer[-1].attention.output.register_forward_pre_hook(narrow_inputs)
        else:
            hook = body.register_forward_hook(narrow_output)
        with hook:
            yield

    def losses(self, clozes: Sequence[Cloze]) -> Tensor:
        """Mask all of each one's places at once. Return the negative log-likelihood at each."""
        inputs = self.checkpoint.inputs([cloze.ids for cloze in clozes])
        rows = [row for row, cloze in enumerate(clozes) for _ in cloze.places]
        places = [place for cloze in clozes for place in cloze.places]
        hidden = inputs["input_ids"][rows, places]
        inputs["input_ids"][rows, places] = self.checkpoint.tokenizer.mask_token_id
        with self._only(rows, places):
            [logits] = self.checkpoint.model(**inputs).logits
        return torch.nn.functional.cross_entropy(logits, hidden, reduction="none")

    @torch.no_grad()
    def surprisals(self, clozes: Sequence[Cloze], gap: int | None = None) -> list[list[float]]:
        """Return the negative log-likelihood at each place, with the other tokens in view.

        With a `gap`, places that far apart are masked together, so a text takes that many passes.
        """

        def run(batch: list[Cloze]) -> list[list[float]]:
            sizes = [len(cloze.places) for cloze in batch]
            return [losses.tolist() for losses in self.losses(batch).split(sizes)]

        def passes(cloze: Cloze) -> list[Cloze]:
            step = min(gap or len(cloze.places), len(cloze.places))
            return [Cloze(cloze.ids, tuple(cloze.places[first::step])) for first in range(step)]

        every = [single for cloze in clozes for single in passes(cloze)]
        found = map_in_batches(
            run, every, length=lambda cloze: len(cloze.ids), budget=self._budget, less_padding=True
        )
        losses, rows = dict(zip(every, found, strict=True)), []
        for cloze in clozes:
            own = (zip(single.places, losses[single], strict=True) for single in passes(cloze))
            by_place = dict(chain.from_iterable(own))
            rows.append([by_place[place] for place in cloze.places])
        return rows
