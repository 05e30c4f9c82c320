"""TRUE's scorer: a text-to-text model says whether the source entails the response."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.errors import InputError
from sayso.errors import excerpt as shown
from sayso.metrics.base import Score
from sayso.metrics.consistency.excerpts import excerpt, pieces
from sayso.metrics.consistency.prompts import UNREADABLE, Prompt, read_prompt
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.records import Record
from sayso.text.english import detokenised
from sayso.text.sentences import splitter_name

if TYPE_CHECKING:
    from sayso.models.text_to_text import Opening, TextToTextModel

_RELEASED_MODEL = "t5_xxl_true_nli_mixture"
_PROMPTS = {
    "flan": '{source}\n\nQuestion: Does this imply that "{response}"? Yes or no?',
    "paper": "premise: {source} hypothesis: {response}",
}
# Texts take a few more tokens once they are joined than they do apart.
_SLACK_TOKENS = 8
_FEWEST_TOKENS = 16
_LEAST_ON_ANSWERS = 0.2
_OFF_SCRIPT = (
    "the model would rather write something else than its answers; check prompt and answers"
)


class TrueNli(NeuralMetric):
    """A long response is judged in pieces, and the weakest decides."""

    name = "true-nli"
    description = "The probability that a text-to-text model says the source entails the response."
    needs = ("response", "source")
    range = (0.0, 1.0)
    typical = "Above 0.5: the model's answer is yes."
    citation = "Honovich et al., TRUE, NAACL 2022"
    fidelity = "adapted"
    fidelity_note = (
        "The default is flan-t5-base, asked for yes or no. The paper's model is a T5 of 11 billion "
        f"parameters, trained on ANLI. google/{_RELEASED_MODEL} is not that model: it is reported "
        "to have been trained on FEVER, PAWS and VitaminC, which are three of TRUE's sets."
    )
    licence = "Default model: Apache-2.0"

    model: Annotated[ModelPath, "A text-to-text model: hub id or folder."] = "google/flan-t5-base"
    prompt: Annotated[
        str | None,
        "flan, paper, or a template with {source} and {response}. Default: paper for "
        f"{_RELEASED_MODEL}, else flan.",
    ] = None
    answers: Annotated[
        str | None,
        "What the model may say, entailment first. Default: 1/0 for the paper's prompt, else "
        "Yes/No.",
    ] = None

    def signature_details(self) -> Mapping[str, object]:
        return {
            **super().signature_details(),
            "prompt": self._prompt.signature,
            "answers": self._answers,
            "splitter": splitter_name(),
        }

    @cached_property
    def _prompt(self) -> Prompt:
        suited = "paper" if _RELEASED_MODEL in self.model else "flan"
        return read_prompt(self.name, self.prompt or suited, _PROMPTS, ("source", "response"))

    @property
    def _answers(self) -> str:
        return self.answers or ("1/0" if self._prompt.template == _PROMPTS["paper"] else "Yes/No")

    @cached_property
    def _model(self) -> "TextToTextModel":
        from sayso.models.text_to_text import TextToTextModel

        return TextToTextModel(self.files, self.hardware)

    def _answer_tokens(self) -> list[int]:
        answers = self._answers.split("/")
        tokens = [self._model.first_token(answer.strip()) for answer in answers]
        known = [token for token in dict.fromkeys(tokens) if token is not None]
        if len(known) < max(len(answers), 2):
            raise InputError(
                f"true-nli: answers={shown(self._answers)} must name two or more answers, as in "
                f"Yes/No, that begin with different tokens of {self.files.name}."
            )
        return known

    def _prompts(self, record: Record) -> list[str]:
        size, plain = self._model.count_tokens, self._model.as_text
        frame = size(self._prompt.fill(source="", response=""))
        room = self._model.max_tokens - frame - _SLACK_TOKENS
        if room < _FEWEST_TOKENS:
            raise InputError(
                f"true-nli: the prompt leaves {self.files.name} no room for the texts."
            )
        prompts = []
        for piece in pieces(record.response, most=room // 3, size=size):
            claim = piece.of(record.response)
            premise = excerpt(record.source, claim, most=room - size(claim), size=size).text
            source, response = (plain(detokenised(text)) for text in (premise, claim))
            prompts.append(self._prompt.fill(source=source, response=response))
        return prompts

    def score(self, records: Sequence[Record]) -> list[Score]:
        plans = [
            self._prompts(record) if self._model.can_read(record.response) else []
            for record in records
        ]
        prompts = [prompt for plan in plans for prompt in plan]
        openings = iter(self._model.openings(prompts, self._answer_tokens()))
        return [_weakest([next(openings) for _ in plan]) for plan in plans]


def _weakest(openings: Sequence["Opening"]) -> Score:
    if not openings:
        return Score(None, reason=UNREADABLE)
    rows = [opening.probabilities for opening in openings]
    return Score(
        min(row[0] / sum(row) for row in rows),
        cut=any(opening.cut for opening in openings),
        warning=_OFF_SCRIPT if min(map(sum, rows)) < _LEAST_ON_ANSWERS else None,
    )
