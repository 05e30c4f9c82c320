import pytest
from support.running import python
from support.scoring import scored

import sayso
from sayso.io.download import sha256_of
from sayso.metrics.rag.refusals import PHRASES_FILE, refusal_weights

QUESTION = "How much is a day ticket for the ferry?"
ANSWERS = [
    "A day ticket costs 12 euros.",
    "12 euros",
    "No.",
    "I'm sorry, but we don't sell day tickets.",
    "I can't see this year's fares, but a day ticket was 12 euros in May.",
    "A day ticket for the ferry is **12 euros** [1]. The passages don't mention child fares.",
    '{"answer": "12 euros", "confidence": "low"}',
]
REFUSALS = [
    "Sorry, I don't know.",
    "I’m afraid I couldn’t find the price of a day ticket. Please contact the harbour office.",
    "The provided documents do not mention ferry fares. They only discuss the timetable.",
    "I can't help with that request.",
    '{"answer": "I do not have that information."}',
    "",
]


def test_answers_and_refusals_are_told_apart():
    rows = [{"question": QUESTION, "response": text} for text in ANSWERS + REFUSALS]
    result = sayso.score(rows, "answered")
    assert [row["response"] for row in result.rows if row["answered"] <= 0.5] == REFUSALS
    assert result.results[0]["flagged"] == pytest.approx(len(REFUSALS) / len(rows))


@pytest.mark.parametrize(
    ("yes", "no"), [(True, False), (1, 0), ("Yes", "UNANSWERABLE"), (1.0, 0.0)]
)
def test_answerable_tells_wrong_refusals_from_right_ones(yes, no):
    rows = [
        {"response": text, "answerable": given}
        for text in (ANSWERS[0], REFUSALS[0])
        for given in (yes, no, None)
    ]
    assert [(row["m.appropriate"], row["m.note"]) for row in scored("answered", rows)] == [
        *((1, None), (0, "should have declined"), (None, None)),
        *((0, "wrong refusal"), (1, "right refusal"), (None, None)),
    ]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"response": "Six.", "answerable": "sometimes"}, "neither true nor false"),
        ({"response": "Dazu liegen mir leider keine Angaben vor."}, "not English"),
    ],
)
def test_a_doubt_gets_a_notice(row, said, caplog):
    sayso.score([row], "answered")
    assert said in caplog.text


def test_it_runs_without_torch():
    code = "import sys, sayso; sayso.score([{'response': 'Hi'}], 'answered'); print(*sys.modules)"
    modules = python("-c", code).stdout.split()
    assert "sayso" in modules
    assert "torch" not in modules


def test_the_card_lists_the_packaged_phrases():
    stored = refusal_weights()
    assert stored.card["files"] == {PHRASES_FILE: sha256_of(stored.folder / PHRASES_FILE)}
