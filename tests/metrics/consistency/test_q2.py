"""Q²'s rules, one by one, on models whose outputs are scripted."""

import pytest
from support.scoring import scored, values
from support.scripted_models import Script, museum

import sayso
from sayso.errors import InputError
from sayso.metrics.consistency.cloze import cloze_questions
from sayso.metrics.consistency.q2 import IGNORED_WORDS
from sayso.metrics.consistency.questions import answer_f1
from sayso.scoring.selection import choose
from sayso.text.sentences import Span


@pytest.fixture
def script(monkeypatch, tiny):
    return Script(monkeypatch, tiny)


def explained(script, row, options=""):
    [found] = scored(script.spec("q2", options), [row], explain=True, cache=False)
    return found


@pytest.mark.parametrize(
    ("expected", "given", "f1"),
    [
        ("The U.S.", "in our US", 1),
        ("red red wine", "red wine", 0.8),
        ("bob ' s dog", "Bob's dog", 1),
        ("Москва", "Париж", 0),
        ("Oslo", None, 0),
        ("the", "the", 0),
    ],
)
def test_answers_are_cleaned_and_compared_as_multisets(expected, given, f1):
    assert answer_f1(expected, given, IGNORED_WORDS) == pytest.approx(f1)


@pytest.mark.parametrize(
    ("label", "partial"), [("entailment", 1), ("neutral", 2 / 3), ("contradiction", 0)]
)
def test_nli_settles_only_the_answers_that_differ(script, label, partial):
    script.labels["When did it open? March 1990."] = label
    found = explained(script, museum(script))
    assert found["m"] == pytest.approx((1 + partial + 0) / 3)
    assert found["m.no_nli"] == pytest.approx((1 + 2 / 3 + 0) / 3)
    assert script.judged == [("When did it open? 1990.", "When did it open? March 1990.")]


@pytest.mark.parametrize(
    ("options", "label", "date", "place"),
    [
        ("", "neutral", 0.6 * 2 / 3 + 0.2, 0.05 * 2 / 3),
        ("", "contradiction", 0, 0.05 * 2 / 3),
        (":f1=best", "neutral", 2 / 3, 0),
    ],
)
def test_f1_is_averaged_over_the_likely_answers_unless_the_best_one_matches(
    script, options, label, date, place
):
    script.likely = {
        "What opened?": [("museum", 0.5), ("1990", 0.3)],
        "When did it open?": [("1990", 0.6), ("in March 1990", 0.2)],
        "Where did it open?": [("near Oslo", 0.05), ("Bergen", 0.05)],
    }
    script.labels["When did it open? March 1990."] = label
    steps = explained(script, museum(script), options)["m.explanation"]
    assert [step["score"] for step in steps] == pytest.approx([1, date, place])


def test_the_explanation_points_into_both_texts(script):
    row = museum(script) | {"source": ["It was sunny.", "A museum opened in 1990."]}
    steps = explained(script, row)["m.explanation"]
    assert [(step["text"], step["question"], step["answer"], step["nli"]) for step in steps] == [
        ("The museum", "What opened?", "museum", None),
        ("March 1990", "When did it open?", "1990", "neutral"),
        ("Oslo", "Where did it open?", None, None),
    ]
    assert steps[1]["evidence"] == {"text": "1990", "passage": 1, "start": 19, "end": 23}
    assert steps[2]["evidence"] is None


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (":gen_method=beam:q_per_cand=single", ["Where is it?"]),
        (":gen_method=beam:q_per_cand=single:personal=keep", ["Where do you live?"]),
        (":gen_method=beam", ["Where is it?", "Which city?", "Where is it?"]),
        ("", [None]),
    ],
)
def test_the_filters(script, options, kept):
    written = ["Who?", "Where do you live?", "Where is it?", "Which city?", "Where is it?"]
    script.questions["Oslo"] = written
    script.answers = {question: ["Oslo"] for question in written} | {"Who?": ["It"]}
    found = explained(script, {"response": "It is in Oslo.", "source": "Oslo."}, options)
    assert [step["question"] for step in found["m.explanation"]] == kept


def test_later_questions_are_not_answered_once_one_is_valid(script):
    script.questions["Oslo"] = ["Where?", "Which city?"]
    script.answers["Where?"] = ["Oslo"]
    row = {"response": "It is in Oslo.", "source": "Bergen."}
    explained(script, row, ":gen_method=beam:q_per_cand=single")
    assert script.asked == [("Where?", "It is in Oslo."), ("Where?", "Bergen.")]


@pytest.mark.parametrize(
    ("options", "answered", "kept"),
    [
        ("", ["Where?", "It is in what?"], ["Where?", "It is in what?"]),
        ("", ["Where?"], ["Where?"]),
        (":cloze=false", ["Where?", "It is in what?"], ["Where?"]),
        (":q_per_cand=single", ["Where?", "It is in what?"], ["Where?"]),
        (":q_per_cand=single", ["It is in what?"], ["It is in what?"]),
    ],
)
def test_a_cloze_follows_the_models_question_through_the_filters(script, options, answered, kept):
    script.questions["Oslo"] = ["Where?"]
    script.answers = {question: ["Oslo"] for question in answered}
    found = explained(script, {"response": "It is in Oslo.", "source": "Oslo."}, options)
    assert [step["question"] for step in found["m.explanation"]] == kept


@pytest.mark.parametrize(
    ("response", "phrase", "question"),
    [
        ("Hi! Oslo is a port. It is old.", "Oslo", "what is a port?"),
        ("i ' m not sure , but i know it ' s from 1985 .", "1985", "it's from what year?"),
        ("- It costs **$5** a day!", "$5", "It costs what a day?"),
        ("I love Oslo. It is old.", "Oslo", None),
    ],
)
def test_a_cloze_is_the_claim_around_its_phrase(response, phrase, question):
    start = response.index(phrase)
    assert cloze_questions(response, [Span(start, start + len(phrase))]) == [question]


@pytest.mark.parametrize(
    ("label", "expected"), [("entailment", 1), ("neutral", 0.5), ("contradiction", 0)]
)
def test_with_no_question_the_source_is_the_premise_of_the_whole_response(script, label, expected):
    script.labels["yes, totally!"] = label
    rows = [{"response": "Yes, totally!", "source": "It Rains."}]
    result = sayso.score(rows, script.spec("q2", ":as=m"))
    assert (result.rows[0]["m"], result.rows[0]["m.no_nli"]) == (expected, expected)
    assert script.judged == [("it rains.", "yes, totally!")]
    assert any("1 row: no question" in notice for notice in result.to_dict()["notices"])


def test_rows_scored_together_keep_their_own_questions(script):
    row, chat = museum(script), {"response": "Yes!", "source": "No."}
    rows = [row, chat, row | {"source": row["response"]}, row | {"source": "Rain."}]
    metric = choose(script.spec("q2")).metric
    found = metric.score([sayso.Record(**row) for row in rows])
    assert [score.value for score in found] == pytest.approx([5 / 9, 0.5, 1, 0])


def test_an_answer_at_the_end_of_a_long_source_is_found(script):
    row = museum(script)
    filler = "Rain fell on the hills again. " * 3000
    found = explained(script, row | {"source": filler + row["response"]})
    assert found["m"] == 1
    assert found["m.explanation"][2]["evidence"]["start"] == len(filler) + 35
    assert max(len(text.split()) for _, text in script.asked) <= 240


def test_a_long_response_is_questioned_to_its_end(script):
    row = museum(script)
    found = explained(script, row | {"response": "It was there. " * 200 + row["response"]})
    assert [step["text"] for step in found["m.explanation"]] == ["The museum", "March 1990", "Oslo"]
    assert max(len(prompt.split()) for prompt in script.prompts) < 70


def test_the_papers_prompt(script):
    explained(script, {"response": "It is in Oslo.", "source": "x"}, ":prompt=paper")
    assert script.prompts == ["answer: Oslo  context: It is in Oslo. </s>"]


def test_braces_in_a_response_stay_text(script):
    row = {"response": "It is {answer}.", "source": "x"}
    explained(script, row, r":prompt={response}\n{answer}")
    assert script.prompts == ["It is {answer}.\nanswer"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (":prompt=Ask about {answer}", "template with {response} and {answer}"),
        (":prompt={response} {answer} {topic}", "no other slot"),
        (":seed=-1", "seed must be 0 or more"),
    ],
)
def test_bad_options(script, options, message):
    with pytest.raises(InputError, match=message):
        explained(script, museum(script), options)


def test_the_signature_names_the_finder_and_the_seed_only_when_it_matters(script):
    def signature(options):
        return sayso.score([museum(script)], script.spec("q2", options)).results[0]["signature"]

    assert "|candidates=textblob-" in signature("")
    assert signature(":seed=1") == signature("")
    assert "|seed=1" in signature(":seed=1:gen_method=sampling")


@pytest.mark.real_models
def test_the_default_models_tell_a_wrong_fact_from_a_right_one():
    source = "Metallica is an American heavy metal band formed in Los Angeles in 1981."
    responses = ["They were formed in Los Angeles in 1981.", "They were formed in Paris in 1995."]
    rows = [{"response": response, "source": source} for response in responses]
    assert values("q2", rows) == pytest.approx([1, 0], abs=0.01)
