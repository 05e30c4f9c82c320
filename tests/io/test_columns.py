import pytest
from support.reading import records, save

from sayso import Record
from sayso.errors import InputError

DOCUMENTED_NAMES = {
    "response": "response generated_text summary decoded hypothesis prediction output "
    "actual_output system_output answer",
    "context": "context history query question message input user_input previous_turn",
    "source": "source grounding knowledge fact facts document article evidence "
    "retrieved_contexts retrieval_context",
    "references": "references reference reference_1 gold target expected_output ground_truth "
    "ground_truths",
    "system": "system model model_id system_id",
    "item": "item",
    "id": "id",
}


@pytest.mark.parametrize("field", DOCUMENTED_NAMES)
def test_every_alias_in_every_spelling(field):
    for name in DOCUMENTED_NAMES[field].split():
        for spelled in (name, name.upper().replace("_", "-"), name.title().replace("_", " ")):
            assert records([{spelled: "x"}]) == [Record(**{field: "x"})], spelled


@pytest.mark.parametrize(
    "row",
    [
        {"reference_10": "c", "reference_1": "a", "Reference 2": "b", "reference_3": ""},
        {"reference": "a", "reference_2": "b", "reference3": "c"},
        {"references": ["a", "NO REF", "b", None, "c"]},
    ],
)
def test_a_series_of_references(row):
    assert records([row]) == [Record(references=["a", "b", "c"])]


def test_two_candidates_are_an_error_only_for_a_field_that_is_needed():
    rows = [{"response": "r", "gold": "a", "target": "b"}]
    assert records(rows, needed=["response"])[0].response == "r"
    with pytest.raises(InputError, match=r"'gold', 'target' could each .* --map references=gold"):
        records(rows)


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [
        ({"references": "answer"}, Record("p", references="a", system="m")),
        ({"Reference": "ANSWER", "system": ""}, Record("p", references="a")),
        ({"response": "out.texts.1", "system": None}, Record("second")),
        ({"response": "saved.text"}, Record("inner", system="m")),
        ({"source": "answer,model"}, Record("p", source=["a", "m"])),
        ({"source": ["answer", "model"]}, Record("p", source=["a", "m"])),
    ],
)
def test_map(mapping, expected):
    row = {"prediction": "p", "answer": "a", "model": "m", "saved": '{"text": "inner"}'}
    assert records([row | {"out": {"texts": ["first", "second"]}}], map=mapping) == [expected]


def test_a_mapped_name_helps_to_find_the_header():
    path = save("in.csv", "Exported,today\nreply,bot\nYes,a\n")
    assert records(path, map={"response": "reply", "system": "bot"}) == [Record("Yes", system="a")]


@pytest.mark.parametrize(
    ("mapping", "said"),
    [
        ({"respons": "reply"}, "not a field. Did you mean 'response'"),
        ({"response": "replies"}, "no column 'replies' .* Did you mean 'reply'"),
        ({"response": "reply.text"}, "no column 'reply.text'"),
        ({"response": ["reply", "reply"]}, "the response is one column"),
        ({"response": 0}, "map must be like"),
        ("response=reply", "map must be like"),
    ],
)
def test_a_bad_map(mapping, said):
    with pytest.raises(InputError, match=said):
        records([{"reply": "a"}], map=mapping)


@pytest.mark.parametrize("question", ["question", "user_input"])
def test_contexts_are_passages_beside_a_question(question):
    assert records([{question: "q", "contexts": ["a", "b"]}]) == [Record("", "q", ["a", "b"])]


def test_contexts_with_nothing_to_go_by_must_be_mapped():
    rows = [{"response": "r", "contexts": ["a"]}]
    with pytest.raises(InputError, match="--map source=contexts or --map context=contexts"):
        records(rows)
    assert records(rows, map={"source": "contexts"}) == [Record("r", source="a")]


def test_a_context_column_is_suggested_for_a_missing_source(cli):
    save("in.csv", "question,context,answer\nq,passage,a\n")
    failed = cli("score", "in.csv", "-m", "token-f1:against=source", status=2)
    assert "add --map source=context" in failed.err
