"""Whether the response gives a reference's answer."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.consistency.nli_metric import NliMetric
from sayso.metrics.faithfulness.language import is_foreign
from sayso.metrics.faithfulness.presets import PRESETS
from sayso.metrics.options import ModelPath
from sayso.metrics.rag.answer_rules import RIGHT, Verdict, read_answer, verdict_on
from sayso.metrics.rag.answered import question_of
from sayso.metrics.rag.linear import WEIGHTS, probability
from sayso.metrics.rag.refusals import refusal_weights
from sayso.models.locate import ModelFiles, locate
from sayso.models.weights import Weights
from sayso.records import Record
from sayso.text.tokens import count_words

if TYPE_CHECKING:
    from sayso.metrics.rag.answer_signals import AnswerPair
    from sayso.models.nli import Judgement
    from sayso.models.word_states import WordEncoder

_FOREIGN = "the text is not English, so an answer in other words may be missed"


def triage(record: Record, encoder: "WordEncoder") -> "Verdict | AnswerPair":
    """Decide by rule, or else pick the reference that the models are to read."""
    from sayso.metrics.rag.answer_signals import AnswerPair

    question = question_of(record)
    response = read_answer(record.response, question)
    verdicts, undecided = [], []
    for reference in (read_answer(reference, question) for reference in record.references):
        if (verdict := verdict_on(response, reference, question)) in RIGHT:
            return verdict
        if verdict:
            verdicts.append(verdict)
        elif count_words(response.text) and count_words(reference.text):
            undecided.append(AnswerPair(response, reference, question))
    if not undecided:
        return verdicts[0] if verdicts else "has no words to compare"
    # The text settles a tie, so that the references' order changes nothing.
    return max(
        undecided,
        key=lambda comparison: (round(comparison.closeness(encoder), 4), comparison.reference.text),
    )


def form_of(comparison: "AnswerPair") -> str:
    return "long reference" if comparison.has_long_reference else "short reference"


class Correctness(NliMetric):
    name = "correctness"
    description = "Whether the response gives the answer of one of the references."
    needs = ("response", "references")
    uses = ("context",)
    range = (0.0, 1.0)
    flag_threshold = 0.5
    typical = "At or under 0.5, the answer is probably wrong. Rules give 0 or 1, and say why."
    citation = "NLI model: Laurer et al., Less Annotating, More Classifying, 2022"
    fidelity_note = "Rules for plain cases, and a regression over words, values and NLI otherwise."
    licence = "Models: MIT and Apache-2.0; ANLI, in their training data, is CC BY-NC 4.0"
    least_batch_characters = 10_000

    encoder_model: Annotated[ModelPath, "The encoder that compares meanings."] = PRESETS[
        "default"
    ].encoder_model

    @cached_property
    def encoder_files(self) -> ModelFiles:
        return locate(self.encoder_model)

    @cached_property
    def stored(self) -> Weights:
        return Weights.open(WEIGHTS / "correctness")

    def signature_details(self) -> Mapping[str, object]:
        return {
            **super().signature_details(),
            "encoder_model": self.encoder_files.identity,
            "weights": self.stored.identity,
            "refusals": refusal_weights().identity,
        }

    @cached_property
    def _encoder(self) -> "WordEncoder":
        from sayso.models.word_states import WordEncoder

        return WordEncoder(self.encoder_files, self.hardware)

    def score(self, records: Sequence[Record]) -> list[Score]:
        found = [triage(record, self._encoder) for record in records]
        doubtful = [outcome for outcome in found if not isinstance(outcome, str)]
        pairs = [comparison.nli_pairs() for comparison in doubtful]
        judged = iter(self.nli.judge([pair for own in pairs for pair in own]) if pairs else ())
        self._encoder.states([text for comparison in doubtful for text in comparison.encoded_texts])
        weighed = (
            self._weigh(comparison, list(islice(judged, len(own))))
            for comparison, own in zip(doubtful, pairs, strict=True)
        )
        return [
            Score(float(outcome in RIGHT), note=outcome)
            if isinstance(outcome, str)
            else next(weighed)
            for outcome in found
        ]

    def _weigh(self, comparison: "AnswerPair", judgements: Sequence["Judgement"]) -> Score:
        if comparison.is_yes_or_no:
            value = comparison.agreement(judgements[0])
        else:
            weights = self.stored.constants["regressions"][form_of(comparison)]
            value = probability(comparison.signals(self._encoder, judgements), weights)
        is_english = not is_foreign(comparison.response.text, self._encoder.knows)
        cut = comparison.is_cut or any(judgement.cut for judgement in judgements)
        return Score(value, cut=cut, warning=None if is_english else _FOREIGN)
