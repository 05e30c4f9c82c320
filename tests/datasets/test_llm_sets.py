"""The sets of LLM outputs, against records that were made from the same files by other code."""

import json
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.public_data import columns, put

import sayso

RAGTRUTH_PEERS = {
    "modernbert-tagger": "track_b_modernbert",
    "modernbert-classifier": "approach_1_modernbert",
    "deberta-classifier": "track_a_deberta",
    "zero-shot-nli": "baseline_nli",
}
PEERS = {
    **dict.fromkeys(("ragtruth-qa", "ragtruth-summary", "ragtruth-data2txt"), RAGTRUTH_PEERS),
    "mtrag": {"rl-f": "rl_f", "bert-k-precision": "Bert-KPrec"},
    "faithbench": {
        **{name: name for name in ("hhem-2.1-english", "hhem-2.1", "trueteacher")},
        **{name: name for name in ("gpt-4-turbo", "gpt-3.5-turbo")},
        **{"hhem-1": "hhemv1", "true-t5-11b": "true_nli", "gpt-4o": "gpt_4o"},
    },
    "aggrefact-sample": {},
    "nq301": {"gpt-4": "gpt-4", "bem": "BEM"},
}


def expected_rows(shared_data, name):
    file, _, task = name.partition("-") if name.startswith("ragtruth") else (name, "", "")
    with (shared_data / f"llm/report/{file}.jsonl").open("rb") as lines:
        rows = list(map(json.loads, lines))
    return {row["id"]: row for row in rows if task in ("", row["task"].lower())}


def places(spans):
    return [(span["start"], span["end"]) for span in spans if span["text"]]


@pytest.mark.parametrize("name", PEERS)
def test_texts_labels_and_stored_scores(shared_data, name):
    rows, expected = sayso.load_dataset(name), expected_rows(shared_data, name)
    absent = expected.keys() - {row["id"] for row in rows}
    assert len(rows) == len(expected) - len(absent)
    # FaithJudge's copy of the QA task leaves out some answers with no error.
    lost = Counter(expected[name]["label"] for name in absent)
    assert lost == ({1: 348} if name == "ragtruth-qa" else {})
    for row in rows:
        other = expected[row["id"]]
        turns = [turn if isinstance(turn, str) else turn["text"] for turn in row.get("context", [])]
        assert (turns, row.get("source", [])) == (other["context"], other["source"])
        for key in ("response", "label", "system", "worst_label"):
            assert row.get(key) == other.get(key)
        assert row.get("references") == other.get("references") or not other["references"]
        assert places(row.get("spans", [])) == places(other.get("spans", []))
        for ours, theirs in PEERS[name].items():
            assert row[ours] == pytest.approx(other["peers"].get(theirs))


@pytest.mark.parametrize("name", sorted(PEERS.keys() - {"nq301"}))
def test_rows_that_share_a_source_are_one_item(shared_data, name):
    rows = [row for row in sayso.load_dataset(name) if row["source"]]
    pairs = {(frozenset(row["source"]), row["item"]) for row in rows}
    assert len(pairs) == len(dict(pairs)) == len({item for _, item in pairs}) < len(rows)


def test_mtrag_keeps_each_rating(shared_data):
    expected = expected_rows(shared_data, "mtrag")
    for row in sayso.load_dataset("mtrag"):
        assert row["rated_completeness_raters"] == expected[row["id"]]["ratings"]["completeness"]


def test_peers_are_judged_on_the_sampled_rows_and_stay_out_of_the_means(shared_data, cli):
    options = ("-m", "overlap.precision", "--sample", 150, "--resamples", 20)
    found = cli("bench", "llm", *options, "--json").json
    assert list(found["datasets"]) == [name for name in PEERS if name != "nq301"]
    assert {row["metric"] for row in found["means"]} == {"overlap.precision", "length"}
    [tagger] = [
        row
        for row in found["results"]
        if (row["dataset"], row["metric"]) == ("ragtruth-qa", "modernbert-tagger (stored)")
        and (row["level"], row["statistic"]) == ("row", "roc_auc")
    ]
    rows = sayso.load_dataset("ragtruth-qa")
    sample = [rows[index] for index in np.random.RandomState(0).permutation(len(rows))[:150]]
    labels, scores = zip(*columns(sample, "label", "modernbert-tagger"), strict=True)
    assert (tagger["n"], tagger["value"]) == (150, pytest.approx(roc_auc_score(labels, scores)))
    assert "hhem-2.1-english (stored)" in cli("bench", "llm", *options).out


def test_peers_are_not_shown_for_another_rating(shared_data):
    result = sayso.bench("mtrag", "overlap", human=["label", "rated_naturalness"], resamples=20)
    assert {row["human"] for row in result.results if "stored" in row["metric"]} == {"label"}


def reply(source_id, split="test", spans=()):
    labels = [
        {"start": 0, "end": 3, "text": text, "label_type": "Evident Conflict"} for text in spans
    ]
    return {
        "source_id": source_id,
        "model": "m",
        "labels": labels,
        "split": split,
        "response": "Ten.",
    }


def test_ragtruth_prefers_upstreams_files_and_needs_no_stored_scores():
    asked = {"question": "How many?", "passages": "passage 1:Nine.\n\npassage 2:See passage 1:\n\n"}
    sources = [
        {"source_id": "1", "task_type": "QA", "source": "MARCO", "source_info": asked},
        {"source_id": "2", "task_type": "QA", "source": "MARCO", "source_info": asked},
        {"source_id": "3", "task_type": "Data2txt", "source": "Yelp", "source_info": {"é": None}},
    ]
    [before] = [entry for entry in sayso.list_datasets() if entry["name"] == "ragtruth-qa"]
    put("llm/raw/ragtruth/source_info.jsonl", sources)
    put(
        "llm/raw/ragtruth/response.jsonl",
        [reply("1", spans=["Ten"]), reply("2", "train"), reply("3")],
    )
    put("llm/raw/ragtruth/ragtruth_qa.jsonl", "The excerpt is not read.")
    [after] = [entry for entry in sayso.list_datasets() if entry["name"] == "ragtruth-qa"]
    assert (before["excerpt"], after["excerpt"]) == (True, False)
    assert columns(sayso.load_dataset("ragtruth-qa"), "id", "context", "source", "label") == [
        ("1-m", ["How many?"], ["Nine.", "See passage 1:"], 0)
    ]
    assert columns(sayso.load_dataset("ragtruth-data2txt"), "source", "label") == [
        (['{"é": null}'], 1)
    ]
    result = sayso.bench("ragtruth-qa", "overlap", resamples=20).to_dict()
    assert result["datasets"]["ragtruth-qa"]["excerpt"] is False
    assert any("without other tools' stored scores" in message for message in result["notices"])
