"""Published per-row scores give the published figures."""

import json

import pytest
from support.ratings import the

import sayso


def test_unieval_on_topical_chat(cli, shared_data):
    path = shared_data / "published-scores/unieval/topical_chat_result.json"
    found = cli("meta", path, "--human", "scores.overall", "-m", "predict_scores.overall", "--json")
    for statistic, published in (("pearson", 0.633), ("spearman", 0.663)):
        row = the(found.results, metric="predict_scores.overall", level="row", statistic=statistic)
        assert (row["value"], row["n"]) == (pytest.approx(published, abs=0.0005), 360)


def test_summac_conv_on_q2(shared_data):
    path = shared_data / "published-scores/true/summac_conv_true_results.json"
    scores, labels = json.loads(path.read_text())["q2"]
    found = sayso.meta({"conv": scores, "label": labels}, "conv", human="label")
    row = the(found.results, statistic="roc_auc")
    assert (row["value"], row["n"]) == (pytest.approx(0.774, abs=0.0005), 1088)
