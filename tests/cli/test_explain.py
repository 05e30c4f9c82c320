import json
import re
from pathlib import Path

import pytest
from support.scripted_nli import by_words, script_nli
from support.tiny_faithfulness import script_detector, seeded_faithfulness

import sayso

RESPONSE = "Hi! Parking costs two euros. Dogs get <b>biscuits</b>."
SOURCE = ["The shop opens at nine.", "Returns are free. Parking costs two euros."]


@pytest.fixture
def explain(cli, tiny, monkeypatch):
    script_nli(monkeypatch, by_words)
    script_detector(monkeypatch)

    def run(rows, *arguments):
        Path("rows.json").write_text(json.dumps(rows))
        metric = f"{seeded_faithfulness(tiny, trusts_nli=True)}:as=f"
        return cli("score", "rows.json", "-m", metric, "--explain", *arguments)

    return run


@pytest.mark.parametrize("runs", [1, 2], ids=["computed", "cached"])
def test_json_and_the_output_give_spans_and_evidence(explain, runs):
    rows = [{"response": RESPONSE, "source": SOURCE}, {"response": "Me too!", "source": SOURCE}]
    for _ in range(runs):
        first, second = explain(rows, "--json", "-o", "out.json").json["explanations"]
    true, invented = first["claims"]
    assert (true["text"], true["start"], true["end"]) == ("Parking costs two euros.", 4, 28)
    assert true["evidence"] == {"text": true["text"], "passage": 1, "start": 18, "end": 42}
    assert invented["score"] < 0.5 < true["score"]
    assert (second["row"], second["claims"], second["reason"]) == (2, [], "no checkable claim")
    assert json.loads(Path("out.json").read_text())[0]["f.explanation"] == first["claims"]


def test_the_page_marks_claims_and_keeps_text_as_text(explain):
    shown = explain([{"response": RESPONSE, "source": SOURCE}], "--html", "page.html")
    page = Path("page.html").read_text()
    assert '<mark class="good">Parking costs two euros.</mark>' in page
    assert '<mark class="bad">Dogs get &lt;b&gt;biscuits</mark>&lt;/b&gt;.' in page
    assert "not in the source: Dogs get &lt;b&gt;biscuits" in page
    assert "Dogs get <b>biscuits</b>." in shown.out


def test_a_whole_dialogue_says_which_reply_a_claim_is_in(explain):
    said = [
        ("user", "Parking?"),
        ("tool", SOURCE[1]),
        ("assistant", "Parking costs two euros."),
        ("user", "Returns?"),
        ("tool", SOURCE[1]),
        ("assistant", "Returns are free."),
    ]
    log = {"messages": [{"role": role, "content": content} for role, content in said]}
    [row] = explain([log], "--unit", "dialogue", "--json").json["explanations"]
    found = [(claim["turn"], claim["text"]) for claim in row["claims"]]
    assert found == [(0, "Parking costs two euros."), (1, "Returns are free.")]


def test_explain_names_the_metrics_that_can(cli):
    Path("rows.csv").write_text("response\nHello\n")
    assert "faithfulness" in cli("score", "rows.csv", "-m", "length", "--explain", status=2).err


@pytest.mark.parametrize(
    ("scale", "higher_is_better", "marks"),
    [
        ((-1, 1), True, ["good", "good"]),
        ((0, 1), True, ["bad", "good"]),
        ((0, 1), False, ["good", "bad"]),
        ((0, float("inf")), True, []),
    ],
)
def test_claims_are_coloured_at_the_middle_of_the_metrics_own_scale(scale, higher_is_better, marks):
    class Fixed(sayso.Metric):
        name, range, explains = "fixed", scale, True

        def score(self, records):
            claims = [{"start": 0, "end": 4, "score": 0.3}, {"start": 5, "end": 9, "score": 0.8}]
            return [sayso.Score(0.5, explanation=claims)]

    Fixed.higher_is_better = higher_is_better
    sayso.score([{"response": "One. Two."}], Fixed(), explain=True).save_html("page.html")
    assert re.findall(r'<mark class="(good|bad)">', Path("page.html").read_text()) == marks
