"""Answering a question from a text, or finding that the text has no answer."""

import json
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch

from sayso.errors import InputError
from sayso.models.hardware import Hardware
from sayso.models.inference import InferenceModel
from sayso.models.locate import ModelFiles
from sayso.models.text_to_text import TextToTextModel

_LONGEST_ANSWER_TOKENS = 40
_LIKELY_SPANS = 20
_UNANSWERABLE = "unanswerable"


class QaAnswer(NamedTuple):
    text: str | None
    """None if the text has no answer."""
    span: tuple[int, int] | None
    """Where the answer stands in the text, if it does."""
    answerability: float
    """The probability that there is an answer."""
    cut: bool
    likely: Sequence[tuple[str, float]] = ()
    """The likeliest answers with their probabilities, from a model that weighs spans."""


class Answerer(Protocol):
    def answer(self, pairs: Sequence[tuple[str, str]]) -> list[QaAnswer]:
        """Answer each (question, text)."""


class _Window(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...]
    first: int
    """The position of the text's first token. The question stands before it."""
    offsets: tuple[tuple[int, int], ...]


class _Best(NamedTuple):
    margin: float
    """By how much the best span's logit exceeds that of no answer."""
    span: tuple[int, int]
    answerability: float
    likely: Sequence[tuple[tuple[int, int], float]] = ()


class ExtractiveAnswerer(InferenceModel):
    """SQuAD 2's rule: the best span of the text, unless the first token scores higher."""

    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        super().__init__(files, "AutoModelForQuestionAnswering", hardware)

    def answer(self, pairs: Sequence[tuple[str, str]]) -> list[QaAnswer]:
        plans = [self._windows(*pair) for pair in pairs]
        flat = [window for windows, _ in plans for window in windows]
        found = iter(self._map(self._run, flat))
        answers = []
        for (_, text), (windows, cut) in zip(pairs, plans, strict=True):
            best = max([next(found) for _ in windows], default=_Best(-1, (0, 0), 0.0))
            start, end = best.span
            start = end - len(text[start:end].lstrip())
            said, span = (text[start:end], (start, end)) if best.margin > 0 else ("", None)
            likely = [(text[slice(*place)].strip(), chance) for place, chance in best.likely]
            answers.append(
                QaAnswer(said or None, span if said else None, best.answerability, cut, likely)
            )
        return answers

    def _windows(self, question: str, text: str) -> tuple[list[_Window], bool]:
        """Cover the text with overlapping inputs. Only an overlong question is cut."""
        encoded = self._tokenizer(
            question, text, split_special_tokens=True, return_offsets_mapping=True, verbose=False
        )
        sides, limit = encoded.sequence_ids(), self.max_tokens
        asked, read = (
            [position for position, owner in enumerate(sides) if owner == side] for side in (0, 1)
        )
        if not read:
            return [], False
        dropped = set(asked[limit // 2 :])
        before = [position for position in range(read[0]) if position not in dropped]
        after = list(range(read[-1] + 1, len(sides)))
        room = limit - len(before) - len(after)
        overlap = room // 4
        ids, segments = encoded["input_ids"], encoded.get("token_type_ids")
        windows = []
        for start in range(0, max(1, len(read) - overlap), room - overlap):
            middle = read[start : start + room]
            places = before + middle + after
            windows.append(
                _Window(
                    tuple(ids[position] for position in places),
                    tuple(segments[position] for position in places) if segments else (),
                    len(before),
                    tuple(encoded["offset_mapping"][position] for position in middle),
                )
            )
        return windows, bool(dropped)

    def _run(self, batch: list[_Window]) -> list[_Best]:
        output = self._forward(batch)
        return list(map(_best_span, batch, output.start_logits.cpu(), output.end_logits.cpu()))


def _best_span(window: _Window, starts: torch.Tensor, ends: torch.Tensor) -> _Best:
    size = len(window.offsets)
    text = slice(window.first, window.first + size)
    allowed = torch.ones(size, size, dtype=torch.bool).triu().tril(_LONGEST_ANSWER_TOKENS - 1)
    margins = starts[text, None] + ends[None, text] - (starts[0] + ends[0])
    margins = margins.masked_fill(~allowed, -torch.inf).flatten()
    best, places = margins.double().topk(min(_LIKELY_SPANS, int(allowed.sum())))
    spans = [
        (window.offsets[flat // size][0], window.offsets[flat % size][1])
        for flat in places.tolist()
    ]
    odds = margins.double().logsumexp(0)
    chances = ((best - odds).exp() * odds.sigmoid()).tolist()
    likely = list(zip(spans, chances, strict=True))
    return _Best(float(best[0]), spans[0], float(odds.sigmoid()), likely)


class GenerativeAnswerer:
    """QuestEval's kind of model, which reads "question </s> text" and may write "unanswerable"."""

    def __init__(self, files: ModelFiles, hardware: Hardware) -> None:
        self._model = TextToTextModel(files, hardware)
        refusal = self._model.first_token(_UNANSWERABLE)
        if refusal is None:
            raise InputError(f"{files.name} cannot write {_UNANSWERABLE!r}. Choose another model.")
        self._refusal = refusal

    def answer(self, pairs: Sequence[tuple[str, str]]) -> list[QaAnswer]:
        prompts = [" </s> ".join(map(self._model.as_text, pair)) for pair in pairs]
        written = self._model.generate(prompts, "greedy")
        openings = self._model.openings(prompts, [self._refusal])
        answers = []
        for (_, text), ([said], cut), opening in zip(pairs, written, openings, strict=True):
            answer = None if said.lower() in ("", _UNANSWERABLE) else said
            start = text.find(answer) if answer else -1
            span = (start, start + len(said)) if start >= 0 else None
            answers.append(QaAnswer(answer, span, 1 - opening.probabilities[0], cut))
        return answers


def answerer_for(files: ModelFiles, hardware: Hardware) -> Answerer:
    config = json.loads((files.folder / "config.json").read_bytes())
    writes = any(
        name.endswith(("ForConditionalGeneration", "WithLMHeadModel"))
        for name in config.get("architectures") or ()
    )
    return (GenerativeAnswerer if writes else ExtractiveAnswerer)(files, hardware)
