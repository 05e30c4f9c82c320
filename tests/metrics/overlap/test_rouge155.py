import hashlib
import http.server
import json
import threading
from functools import partial
from pathlib import Path

import pytest

import sayso
from sayso.metrics.overlap import rouge_stop_list
from sayso.metrics.overlap.rouge155 import Rouge155


def scored(options, response, *references):
    rows = [{"response": response, "references": list(references)}]
    result = sayso.score(rows, f"rouge155:as=r{options}", cache=False)
    return result.rows[0], result.to_dict()["notices"]


def test_every_recorded_case_matches_perl(shared_data):
    lines = (shared_data / "rouge-oracle/cases.jsonl").read_text().splitlines()
    checked = 0
    for case in map(json.loads, lines):
        options = {name: value for name, value in case["options"].items() if value is not None}
        options["remove_stop_words"] = options.pop("remove_stopwords")
        record = sayso.Record(
            "\n".join(case["summary"]),
            references=["\n".join(reference) for reference in case["references"]],
        )
        for variant, expected in case["scores"].items():
            [score] = Rouge155(variant=variant, split="newline", **options).score([record])
            if expected:  # Once, Perl divided by zero.
                assert {**score.parts, "f": score.value} == expected, (case["id"], variant)
                checked += 1
    assert checked == 154 * 10 - 1


def test_references_are_pooled_unless_the_best_is_asked_for():
    texts = ("a b c d", "a b", "a x y z w v")
    row, _ = scored("", *texts)
    assert (row["r.recall"], row["r.precision"]) == (3 / 8, 3 / 8)
    row, _ = scored(":scoring=best", *texts)
    assert (row["r.recall"], row["r.precision"], row["r"]) == (1, 0.5, 0.66667)


def test_the_empty_exception_table_can_be_copied():
    assert scored(":stem=true", "children", "child")[0]["r"] == 1
    assert scored(":stem=true:exceptions=none", "children", "child")[0]["r"] == 0


def test_sentences_are_found_when_there_are_no_newlines():
    texts = ("Rain fell. Shops shut.", "Shops shut. Rain fell.")
    assert scored(":variant=L", *texts)[0]["r"] == 1
    assert scored(":variant=L:split=newline", *texts)[0]["r"] == 0.5


def test_dropped_letters_get_a_warning():
    row, notices = scored("", "Цена 5 евро", "Ждать 5 дней")
    assert row["r"] == 1
    assert any("drops letters outside ASCII" in notice for notice in notices)
    assert not any("ASCII" in notice for notice in scored("", "“5” – £", "5")[1])


def test_a_limit_is_counted_as_a_cut():
    row, _ = scored(":word_limit=2", "a b c", "a b d")
    assert (row["r"], row["r.cut"]) == (1, True)
    assert "r.cut" not in scored(":word_limit=3", "a b  c", "a b d")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (":variant=BE", "not a variant"),
        (":variant=0", "not a variant"),
        (":variant=W-0.5", "above 1"),
        (":variant=W-400", "at most 5"),
        (":alpha=2", "from 0 to 1"),
        (":word_limit=5:byte_limit=5", "not both"),
        (":word_limit=-1", "below 0"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(sayso.SaysoError, match=message):
        scored(options, "a", "a")


def test_a_missing_stop_list_says_where_to_put_it():
    with pytest.raises(sayso.SaysoError, match=r"Save https.* as .*rouge-resources"):
        scored(":remove_stop_words=true", "a", "a")


def test_the_stop_list_is_fetched_once_and_verified(monkeypatch, tmp_path):
    Path("served.txt").write_bytes(b"the\n")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/served.txt"
        monkeypatch.setattr(rouge_stop_list, "URL", url)
        monkeypatch.setattr(rouge_stop_list, "SHA256", hashlib.sha256(b"the\n").hexdigest())
        monkeypatch.delenv("SAYSO_OFFLINE")
        assert scored(":remove_stop_words=true", "the cat", "cat")[0]["r"] == 1
        server.shutdown()
    monkeypatch.setenv("SAYSO_OFFLINE", "1")
    assert rouge_stop_list.stop_words() == {"the"}
    Path("data/rouge-resources/smart_common_words.txt").write_text("cat\n")
    with pytest.raises(sayso.SaysoError, match="not ROUGE's own"):
        rouge_stop_list.stop_words()
