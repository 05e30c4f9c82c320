import random

import ir_measures
import pytest
from ir_measures import RR, P, R, SetP, SetR, nDCG
from support.scoring import scored

import sayso
from sayso.errors import InputError

COLUMNS = ("m", "m.recall", "m.precision", "m.mrr")


@pytest.mark.parametrize("k", [None, 1, 3, 10])
def test_it_equals_ir_measures(k):
    drawer, ids = random.Random(0), [f"d{number}" for number in range(15)]
    rows = [
        {
            name: drawer.sample(ids, drawer.randint(1, 8))
            for name in ("retrieved_ids", "relevant_ids")
        }
        for _ in range(200)
    ]
    judged = {str(index): dict.fromkeys(row["relevant_ids"], 1) for index, row in enumerate(rows)}
    run = {
        str(index): {
            passage_id: -float(rank) for rank, passage_id in enumerate(row["retrieved_ids"])
        }
        for index, row in enumerate(rows)
    }
    measures = [nDCG @ k, R @ k, P @ k, RR @ k] if k else [nDCG, SetR, SetP, RR]
    found = scored(f"retrieval:k={k}" if k else "retrieval", rows)
    expected = list(ir_measures.iter_calc(measures, judged, run))
    assert len(expected) == len(rows) * len(COLUMNS)
    for result in expected:
        column = COLUMNS[measures.index(result.measure)]
        assert found[int(result.query_id)][column] == pytest.approx(result.value, abs=1e-9)


def test_a_repeated_id_counts_once():
    [row] = scored("retrieval", [{"retrieved_ids": ["a", "a", "b"], "relevant_ids": ["a", "b"]}])
    assert [row[column] for column in COLUMNS] == [1, 1, 1, 1]


def test_an_empty_retrieval_scores_0_and_nothing_relevant_is_null():
    rows = [
        {"retrieved_ids": [], "relevant_ids": [7]},
        {"retrieved_ids": ["7"], "relevant_ids": [7]},
        {"retrieved_ids": ["7"], "relevant_ids": []},
    ]
    found = scored("retrieval", rows)
    assert [row["m"] for row in found] == [0, 1, None]
    assert found[2]["m.reason"] == "no relevant_ids"


@pytest.mark.parametrize(
    ("metric", "row", "said"),
    [
        ("retrieval", {"relevant_ids": ["a"]}, "needs a retrieved_ids column"),
        ("retrieval:k=0", {"retrieved_ids": ["a"], "relevant_ids": ["a"]}, "k must be 1 or more"),
    ],
)
def test_a_bad_request(metric, row, said):
    with pytest.raises(InputError, match=said):
        sayso.score([row], metric)
