"""Natural language inference: does a premise entail a hypothesis, or contradict it?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sayso.errors import InputError, quoted
from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles
from sayso.models.text_pairs import Pair


class Judgement(NamedTuple):
    entailment: float
    contradiction: float
    cut: bool


def label_positions(model: str, names: Sequence[str]) -> tuple[int, int]:
    """Find entailment and contradiction by name, because checkpoints order them differently."""
    found = [
        [index for index, name in enumerate(names) if name.strip().lower().startswith(start)]
        for start in ("entail", "contradict")
    ]
    if any(len(positions) != 1 for positions in found):
        raise InputError(
            f"The labels of {model} ({quoted(names)}) do not say which is entailment and which is "
            "contradiction. Give them in order, as in labels=entailment/neutral/contradiction."
        )
    return found[0][0], found[1][0]


class NliModel(InferenceModel):
    def __init__(self, files: ModelFiles, hardware: Hardware, *, labels: str | None = None) -> None:
        super().__init__(files, "AutoModelForSequenceClassification", hardware)
        own = [name for _, name in sorted(self._model.config.id2label.items())]
        names = labels.replace(",", "/").split("/") if labels else own
        if len(names) != len(own):
            raise InputError(f"{files.name} has {len(own)} labels, but labels= names {len(names)}.")
        self._entailment, self._contradiction = label_positions(files.name, names)
        markers = self._tokenizer.num_special_tokens_to_add(pair=True)
        self.room: int = self.max_tokens - markers
        """How many tokens a premise and a hypothesis may have together."""

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Judgement]:
        encoded = {pair: self._encode(*pair) for pair in dict.fromkeys(pairs)}
        return self._map(self._run, [encoded[pair] for pair in pairs], less_padding=True)

    def _encode(self, premise: str, hypothesis: str) -> Pair:
        tokenizer, limit = self._tokenizer, self.max_tokens
        # A "[SEP]" typed in the text is text, not the end of the premise.
        encoded = tokenizer(premise, hypothesis, split_special_tokens=True, verbose=False)
        cut = len(encoded["input_ids"]) > limit
        if cut:
            encoded = tokenizer(
                premise, hypothesis, split_special_tokens=True, truncation=True, max_length=limit
            )
        return Pair(tuple(encoded["input_ids"]), tuple(encoded.get("token_type_ids", ())), cut)

    def _run(self, batch: list[Pair]) -> Iterator[Judgement]:
        for pair, row in zip(batch, self._forward(batch).logits.softmax(-1).tolist(), strict=True):
            yield Judgement(row[self._entailment], row[self._contradiction], pair.cut)
