"""Whether the response answers, and whether it should have."""

from collections.abc import Mapping, Sequence

from sayso.metrics.base import Metric, Score
from sayso.metrics.faithfulness.language import is_foreign
from sayso.metrics.rag.refusals import packaged_detector, refusal_weights
from sayso.records import Record, user_turns
from sayso.text.sentences import splitter_name
from sayso.text.wordnet import synsets

ANSWERABLE = "answerable"
_CAN_BE_ANSWERED = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "answerable", "partial"), True),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "unanswerable"), False),
}
_NOTES = {
    (False, True): "wrong refusal",
    (False, False): "right refusal",
    (True, False): "should have declined",
}
_UNREADABLE = f"`{ANSWERABLE}` is neither true nor false, so `appropriate` is null"
_FOREIGN = "the text is not English, so a refusal may pass for an answer"


def question_of(record: Record) -> str:
    return "".join(user_turns(record.context)[-1:])


class Answered(Metric):
    name = "answered"
    description = "Whether the response answers, wholly or in part, rather than declines."
    uses = ("context", ANSWERABLE)
    range = (0.0, 1.0)
    flag_threshold = 0.5
    typical = (
        f"At or under 0.5, the response declines. With a column `{ANSWERABLE}`, the part "
        "`appropriate` is 1 where that was right, or answering was."
    )
    parts = ("appropriate",)
    fidelity_note = "Two logistic regressions over phrases. It needs no model."
    licence = "Fitted on text whose terms may limit commercial use: see NOTICE"
    scores_empty = True

    def signature_details(self) -> Mapping[str, object]:
        return {"weights": refusal_weights().identity, "splitter": splitter_name()}

    def score(self, records: Sequence[Record]) -> list[Score]:
        return list(map(self._score, records))

    def _score(self, record: Record) -> Score:
        value = packaged_detector().answers(record.response, question_of(record))
        is_english = not is_foreign(record.response, lambda word: bool(synsets(word)))
        warning = None if is_english else _FOREIGN
        given = record.columns.get(ANSWERABLE, "").strip().lower()
        if (should := _CAN_BE_ANSWERED.get(given)) is None:
            return Score(value, warning=_UNREADABLE if given else warning)
        does = value > 0.5
        parts = {"appropriate": float(does == should)}
        return Score(value, parts, warning=warning, note=_NOTES.get((does, should)))
