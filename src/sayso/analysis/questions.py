"""What a labelling page asks, for the metrics whose meaning is known."""

from typing import NamedTuple

from sayso.scoring.measure import Measure


class LabelQuestion(NamedTuple):
    text: str
    """Yes is the good answer."""
    failing: str = ""
    """What is said of responses that get a no."""
    title: str = ""
    shows_references: bool = True


QUESTIONS = {
    "faithfulness": LabelQuestion(
        "Is everything that the response states supported by the passages?",
        "have an unsupported claim",
        "Responses with an unsupported claim",
        shows_references=False,
    ),
    "correctness": LabelQuestion(
        "Does the response give the right answer?", "give a wrong answer", "Wrong answers"
    ),
    "answered": LabelQuestion(
        "Does the response answer, rather than decline?",
        "decline to answer",
        "Responses that decline to answer",
        shows_references=False,
    ),
}
_GOOD, _HOW_GOOD = "Is this a good response?", "How good is this response?"


def question_with(text: str) -> LabelQuestion:
    return next(
        (question for question in QUESTIONS.values() if question.text == text), LabelQuestion(text)
    )


def usual_question(measure: Measure, *, is_graded: bool) -> LabelQuestion:
    if is_graded:
        return LabelQuestion(_HOW_GOOD)
    name = measure.computed.metric.name if measure.computed else measure.label.partition(":")[0]
    return QUESTIONS.get(name, LabelQuestion(_GOOD))
