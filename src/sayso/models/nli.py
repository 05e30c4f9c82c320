"""Natural language inference: does a premise entail a hypothesis, or contradict it?"""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from sayso.errors import InputError, quoted
from sayso.models.batching import map_in_batches
from sayso.models.checkpoint import load
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles


class Judgement(NamedTuple):
    entailment: float
    contradiction: float
    cut: bool


class _Pair(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...]


def _label_positions(model: str, names: Sequence[str]) -> tuple[int, int]:
    """Find entailment and contradiction by name, because checkpoints order them differently."""
    found = [
        [at for at, name in enumerate(names) if name.strip().lower().startswith(start)]
        for start in ("entail", "contradict")
    ]
    if any(len(positions) != 1 for positions in found):
        raise InputError(
            f"The labels of {model} ({quoted(names)}) do not say which is entailment and which is "
            "contradiction. Give them in order, as in labels=entailment/neutral/contradiction."
        )
    return found[0][0], found[1][0]


class NliModel:
    def __init__(self, files: ModelFiles, hardware: Hardware, *, labels: str | None = None) -> None:
        device = hardware.torch_device()
        self._checkpoint = load(files, "AutoModelForSequenceClassification", device)
        self._budget = hardware.token_budget(device)
        own = [name for _, name in sorted(self._checkpoint.model.config.id2label.items())]
        names = labels.replace(",", "/").split("/") if labels else own
        if len(names) != len(own):
            raise InputError(f"{files.name} has {len(own)} labels, but labels= names {len(names)}.")
        self._entailment, self._contradiction = _label_positions(files.name, names)
        markers = self._checkpoint.tokenizer.num_special_tokens_to_add(pair=True)
        self.room: int = self._checkpoint.max_tokens - markers
        """How many tokens a premise and a hypothesis may have together."""

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Judgement]:
        encoded = {pair: self._encode(*pair) for pair in dict.fromkeys(pairs)}
        probabilities = map_in_batches(
            self._run,
            [encoded[pair][0] for pair in pairs],
            length=lambda pair: len(pair.ids),
            budget=self._budget,
            snug=True,
        )
        return [
            Judgement(row[self._entailment], row[self._contradiction], encoded[pair][1])
            for pair, row in zip(pairs, probabilities, strict=True)
        ]

    def _encode(self, premise: str, hypothesis: str) -> tuple[_Pair, bool]:
        tokenizer, limit = self._checkpoint.tokenizer, self._checkpoint.max_tokens
        # A "[SEP]" typed in the text is text, not the end of the premise.
        encoded = tokenizer(premise, hypothesis, split_special_tokens=True, verbose=False)
        cut = len(encoded["input_ids"]) > limit
        if cut:
            encoded = tokenizer(
                premise, hypothesis, split_special_tokens=True, truncation=True, max_length=limit
            )
        return _Pair(tuple(encoded["input_ids"]), tuple(encoded.get("token_type_ids", ()))), cut

    def _run(self, batch: list[_Pair]) -> list[list[float]]:
        inputs = self._checkpoint.inputs([pair.ids for pair in batch])
        if batch[0].segments:
            inputs["token_type_ids"] = self._checkpoint.padded([pair.segments for pair in batch])
        with torch.inference_mode():
            rows: list[list[float]] = self._checkpoint.model(**inputs).logits.softmax(-1).tolist()
        return rows
