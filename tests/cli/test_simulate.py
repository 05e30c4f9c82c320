import json
from pathlib import Path

import pytest


def write(rows):
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "rows.jsonl"


def labelled(**columns):
    """Forty items with a reply of each kind. Each column is a function of the item and label."""
    return [
        {"item": item, "label": label}
        | {name: score_of(item, label) for name, score_of in columns.items()}
        for item in range(40)
        for label in (0, 1)
    ]


def test_perfect_reversed_and_blind_columns(cli):
    rows = labelled(good=lambda _, ok: ok, bad=lambda _, ok: -ok, blind=lambda item, _: item / 7)
    good, bad, blind = cli("simulate", write(rows), "-m", "good,bad,blind", "--json").results
    assert [good[key] for key in ("value", "low", "high", "n")] == pytest.approx([1, 1, 1, 40])
    assert bad["value"] == pytest.approx(-1)
    assert blind["value"] is None
    assert blind["reason"]
    turned = cli("simulate", "rows.jsonl", "-m", "bad", "--lower-is-better", "bad", "--json")
    assert turned.results[0]["value"] == pytest.approx(1)


def test_a_metrics_figure_depends_on_the_seed_and_not_on_the_other_metrics(cli):
    file = write(labelled(a=lambda item, ok: (item * 7 + ok * 3) % 11 + ok, b=lambda _, ok: ok))

    def figure(*options):
        return cli("simulate", file, *options, "--json").results[-1]["value"]

    assert figure("-m", "a") == figure("-m", "b,a") != figure("-m", "a", "--seed", 1)


def test_only_items_with_both_kinds_are_scored_and_sampled(cli):
    rows = labelled(response=lambda _, ok: ["rain", "sun"][ok], source=lambda *_: "sun")
    rows += [rows[0] | {"item": "lone"}, rows[0] | {"label": None}]
    whole = cli("simulate", write(rows), "-m", "overlap", "--json").json
    assert (whole["rows"], whole["results"][0]["n"]) == (80, 40)
    assert whole["systems"][0]["value"] == pytest.approx(1 - 18 / 350)
    sampled = cli("simulate", "rows.jsonl", "-m", "overlap", "--sample", 10, "--json")
    assert (sampled.json["rows"], sampled.results[0]["n"]) == (20, 10)
    assert "only 10 items" in sampled.err


def test_declining_the_inconsistent_replies_gains_nothing(cli):
    rows = labelled(shy=lambda _, ok: 1 if ok else None)
    [found] = cli("simulate", write(rows), "-m", "shy", "--json").results
    assert (found["value"], found["unscored"]) == (None, 40)


def test_labels_in_words_and_the_report(cli):
    file = write(labelled(verdict=lambda _, ok: ["made up", "fine"][ok], s=lambda _, ok: ok))
    options = ("--human", "verdict", "--positive", "fine", "--html", "page.html")
    assert "mean Spearman of 1.000" in cli("simulate", file, "-m", "s", *options).out
    assert "mean Spearman of 1.000" in Path("page.html").read_text()


def test_q2s_own_layout_has_1_for_inconsistent(cli):
    header = "knowledge,dodeca_response,memnet_response,dodeca_label,memnet_label\n"
    Path("cross.csv").write_text(header + "sun,sun,rain,0,1\nsun,rain,sun,1,0\nsun,a,b,1,1\n")
    [found] = cli("simulate", "cross.csv", "-m", "overlap", "--json").results
    assert (found["value"], found["n"]) == (pytest.approx(1), 2)
    Path("cross.csv").write_text(header + "sun,sun,rain,0,2\n")
    assert "line 2: memnet_label is '2'" in cli("simulate", "cross.csv", status=2).err


def test_the_data_set_and_its_file_agree_on_244_contexts(cli, shared_data):
    named, read = (
        cli("simulate", data, "-m", "overlap", "--json").results
        for data in ("q2-cross", shared_data / "q2/cross_annotation.csv")
    )
    assert named == read
    assert named[0]["n"] == 244


@pytest.mark.parametrize(
    ("change", "metric", "message"),
    [
        (lambda index: {"item": index}, "s", "--map item=COLUMN"),
        (lambda index: {"label": index % 3}, "s", "must hold two labels"),
        (lambda index: {"response": "Hi."}, "distinct", "no score to a row"),
    ],
)
def test_input_that_cannot_be_simulated(cli, change, metric, message):
    rows = [row | change(index) for index, row in enumerate(labelled(s=lambda _, ok: ok))]
    assert message in cli("simulate", write(rows), "-m", metric, status=2).err
