import pytest

from sayso.metrics.consistency.excerpts import excerpt, pieces
from sayso.text.tokens import count_words


def test_pieces_break_between_sentences():
    text = "One two three. Four five. Six seven eight nine."
    found = [span.of(text) for span in pieces(text, most=5, size=count_words)]
    assert found == ["One two three. Four five.", "Six seven eight nine."]


@pytest.mark.parametrize(
    "text", ["word " * 500, "列车已经离开了" * 60, "Hi. " + "a, bb " * 300 + "end."]
)
@pytest.mark.parametrize("size", [count_words, len])
def test_pieces_fit_and_lose_nothing(text, size):
    found = [span.of(text) for span in pieces(text, most=40, size=size)]
    assert max(map(size, found)) <= 40 + 1
    assert "".join("".join(found).split()) == "".join(text.split())


def test_an_excerpt_joins_distant_passages_and_traces_them_back():
    filler = "Rain fell on the hills. " * 200
    passages = [f"{filler}Ada built the engine.", f"The engine cost nine pounds. {filler}"]
    found = excerpt(passages, "Ada built it for nine pounds", most=30, size=count_words)
    assert count_words(found.text) <= 30
    for said, passage in (("Ada", 0), ("nine pounds", 1)):
        start, there = found.text.index(said), passages[passage].index(said)
        expected = {"passage": passage, "start": there, "end": there + len(said)}
        assert found.evidence(start, start + len(said)) == expected


def test_evidence_stays_within_its_passage():
    found = excerpt(["ab cd", "ef"], "", most=9, size=count_words)
    assert found.evidence(3, 8) == {"passage": 0, "start": 3, "end": 5}
