"""Checkpoints that come with their own head for a pair of texts, read as their authors did."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sayso.errors import InputError
from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import load
from sayso.models.cross_encoder import Ids, text_ids
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles


class Pair(NamedTuple):
    ids: Ids
    segments: Ids
    cut: bool


class PairClassifier:
    """An encoder with `outputs` logits for "[CLS] first [SEP] second [SEP]"."""

    def __init__(
        self,
        files: ModelFiles,
        hardware: Hardware,
        *,
        outputs: int,
        auto_class: str = "AutoModelForSequenceClassification",
    ) -> None:
        self._checkpoint = load(files, auto_class, hardware.torch_device())
        self._budget = hardware.token_budget(self._checkpoint.device)
        if (own := self._checkpoint.model.config.num_labels) != outputs:
            raise InputError(
                f"The head of {files.name} has {own} outputs, where this metric's has {outputs}. "
                "Give one of the metric's own checkpoints."
            )

    def read(self, first: str, second: str, *, tokens: int, keep_newest: bool = False) -> Pair:
        """Trim the longer text from its end or, with `keep_newest`, the first from its start."""
        tokenizer, limit = self._checkpoint.tokenizer, min(tokens, self._checkpoint.max_tokens)
        encoded = tokenizer(first, second, split_special_tokens=True, verbose=False)
        owners = encoded.sequence_ids()
        sides = [[at for at, one in enumerate(owners) if one == side] for side in (0, 1)]
        room = limit - owners.count(None)
        # A very long second text still leaves the first some room.
        reserved = room // 4 if keep_newest else room // 2
        for_second = min(len(sides[1]), room - min(len(sides[0]), reserved))
        excess = max(0, len(sides[0]) + for_second - room)
        dropped = {*sides[1][for_second:], *(sides[0] if keep_newest else sides[0][::-1])[:excess]}
        ids, segments = (
            tuple(one for at, one in enumerate(encoded.get(key, ())) if at not in dropped)
            for key in ("input_ids", "token_type_ids")
        )
        return Pair(ids, segments, bool(dropped))

    def _run(self, batch: list[Pair]) -> Tensor:
        inputs = self._checkpoint.inputs([one.ids for one in batch])
        if batch[0].segments:
            inputs["token_type_ids"] = self._checkpoint.padded([one.segments for one in batch])
        logits: Tensor = self._checkpoint.model(**inputs).logits
        return logits

    @torch.no_grad()
    def logits(self, pairs: Sequence[Pair]) -> Tensor:
        rows = map_in_batches(self._run, pairs, length=lambda p: len(p.ids), budget=self._budget)
        return torch.stack(rows).cpu().double()


class Ranker(PairClassifier):
    """GPT-2 with a bias-free linear map, named `score`, of its last token's state."""

    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        super().__init__(files, hardware, outputs=1)
        if self._checkpoint.model.config.model_type != "gpt2":
            raise InputError(f"{files.name} is no GPT-2 ranker. Give one of DialogRPT's five.")

    def read_turns(self, turns: Sequence[str], reply: str) -> Pair:
        checkpoint, limit = self._checkpoint, self._checkpoint.max_tokens
        end, said = checkpoint.tokenizer.eos_token_id, text_ids(checkpoint, reply)
        context = [token for turn in turns for token in (*text_ids(checkpoint, turn), end)]
        kept = said[: limit - min(len(context), limit // 4)]
        return Pair((*context, *kept)[-limit:], (), len(context) + len(said) > limit)

    def _run(self, batch: list[Pair]) -> Tensor:
        # transformers finds the last token by the padding token, which here also ends each turn.
        model, inputs = self._checkpoint.model, self._checkpoint.inputs([one.ids for one in batch])
        states = model.base_model(**inputs, use_cache=False).last_hidden_state
        logits: Tensor = model.score(states[range(len(batch)), [len(p.ids) - 1 for p in batch]])
        return logits
