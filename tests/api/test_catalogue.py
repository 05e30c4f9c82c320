import re

import sayso


def test_the_listing_has_a_line_for_every_metric(cli, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    lines = {line.split(" ")[0]: line for line in cli("metrics").out.splitlines()}
    for entry in sayso.list_metrics():
        assert entry["fidelity"] in lines[entry["name"]]
    assert re.search(r"references +from 0, lower is better +exact", lines["ter"])
    assert re.search(r"source, a model +0 to 1, higher is better", lines["faithfulness"])


def test_every_metric_has_a_page_with_its_options_and_licence(cli, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    for entry in cli("metrics", "--json").results:
        page = cli("metrics", entry["name"]).out
        assert re.findall(r"^option (\w+)", page, re.M) == list(entry["options"])
        assert entry["licence"] or not entry["needs_models"], entry["name"]
        assert re.search(rf"^licence +{re.escape(entry['licence'][:30])}", page, re.M)


def test_one_metric_as_json(cli):
    [entry] = cli("metrics", "BLEU", "--json").results
    assert (entry["name"], entry["needs"]) == ("bleu", ["response", "references"])
    assert entry["options"]["lowercase"]["default"] is False


def test_an_unknown_metric_gets_a_suggestion(cli):
    assert "bertscore" in cli("metrics", "bert-score", status=2).err


def test_lists_convert_to_frames():
    assert "usr-topicalchat" in set(sayso.list_datasets().to_pandas()["name"])
    assert sayso.list_metrics().to_dict()["results"] == sayso.list_metrics()
