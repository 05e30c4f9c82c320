import pytest
from support.reading import records, save

import sayso
from sayso import Record

ROWS = [
    {"reply": "word " * n, "answer": f"word {n}", "model": f"m{n}", "rating": n}
    for n in range(1, 9)
]
MAP = {"response": "reply", "references": "answer", "system": None}


@pytest.fixture
def scored():
    sayso.score(ROWS, "rouge1", map=MAP, output="out.csv")
    return "out.csv"


def test_meta_and_compare_reuse_the_mapping_of_a_scored_file(scored):
    expected = {"response": "reply", "references": "answer"}
    assert sayso.meta(scored, human="rating").to_dict()["mapping"] == expected
    inputs = sayso.compare(scored, scored, by="row").to_dict()["inputs"]
    assert [entry["mapping"] for entry in inputs] == [expected] * 2


def test_it_passes_on_to_the_next_output(scored):
    sayso.score(scored, "length", output="next.jsonl")
    assert records("next.jsonl")[0] == Record("word", references="word 1")


def test_map_comes_first(scored):
    assert records(scored, map={"response": "answer"})[0] == Record("word 1")


def test_a_column_that_is_gone_is_not_asked_for(scored):
    save(scored, "response,answer\na,b\n")
    assert records(scored) == [Record("a", references="b")]
