import pytest
import sacrebleu
from support.scoring import value, values

import sayso

RESPONSES = [
    "The cat sat on the mat, purring.",
    "It's 5.",
    "",
    "Schön, dass der Zug um 17:30 Uhr fährt!",
    "the mat on sat cat The",
]
REFERENCES = [
    ["The cat sat on a mat.", "A cat was purring on the mat.", "Cat on mat."],
    ["It's 5 o'clock."],
    ["Nothing came."],
    ["Schön, dass der Zug fährt.", "Der Zug fährt um 17:30 Uhr."],
    ["The cat sat on the mat"],
]
ROWS = [
    {"response": response, "references": references}
    for response, references in zip(RESPONSES, REFERENCES, strict=True)
]
ORACLES = {
    "bleu": (sacrebleu.BLEU, {}),
    "bleu:tokenize=char:lowercase=true": (sacrebleu.BLEU, {"tokenize": "char", "lowercase": True}),
    "chrf": (sacrebleu.CHRF, {}),
    "chrf:word_order=2": (sacrebleu.CHRF, {"word_order": 2}),
    "ter": (sacrebleu.TER, {}),
    "ter:case_sensitive=true": (sacrebleu.TER, {"case_sensitive": True}),
}


@pytest.mark.parametrize("metric", ORACLES)
def test_rows_equal_sacrebleu(metric):
    kind, options = ORACLES[metric]
    oracle = kind(**options, **({"effective_order": True} if kind is sacrebleu.BLEU else {}))
    expected = [oracle.sentence_score(*row.values()).score / 100 for row in ROWS]
    assert values(metric, ROWS) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", ORACLES)
def test_the_summary_is_sacrebleus_corpus_score(metric):
    kind, options = ORACLES[metric]
    streams = [
        [reference[index] if index < len(reference) else None for reference in REFERENCES]
        for index in range(3)
    ]
    [summary] = sayso.score(ROWS, metric).results
    expected = kind(**options).corpus_score(RESPONSES, streams).score / 100
    assert summary["value"] == pytest.approx(expected, abs=1e-12)
    assert summary["aggregate"] == "corpus"


def test_bleu_says_when_it_cannot_see_the_words():
    result = sayso.score([{"response": "列车已经离开", "reference": "列车已经到达"}], "bleu")
    assert any("bleu:tokenize=zh" in notice for notice in result.to_dict()["notices"])


def test_ter_declines_what_would_take_minutes():
    assert value("ter:max_words=3", "one two three four", reference="one") is None
