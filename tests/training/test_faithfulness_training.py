import json
import random
from pathlib import Path

import numpy as np
import pytest
from support.tiny_training import write_corpus

import sayso
from sayso.training.faithfulness.corpus import labelled_rows
from sayso.training.faithfulness.outside_rows import outside_rows
from sayso.training.faithfulness.perturbations import perturbed
from sayso.training.faithfulness.written import filled, written_rows

THINGS = ["cat", "dog", "shop", "train", "mat"]


def team_rows(count=120):
    """Every other response adds a number that its source lacks."""
    return [
        {
            "source": f"The {THINGS[at % 5]} left on day {at}. Rain fell.",
            "response": f"The {THINGS[at % 5]} left on day {at + 500 * (at % 2)}.",
            "label": 1 - at % 2,
            "spans": [str(at + 500)] * (at % 2),
        }
        for at in range(count)
    ]


def read(rows, human="label"):
    return list(labelled_rows(str(write_corpus(Path("rows.jsonl"), rows)), {}, human))


@pytest.mark.parametrize(
    "span", ["at six", [12, 18], {"start": 12, "end": 18}, {"text": "at six", "start": 0}]
)
def test_spans_survive_the_trimming_of_their_response(span):
    [row] = read([{"response": "\r\n  We open at six.", "source": "x", "spans": [span]}], None)
    assert not row.is_supported
    assert [row.record.response[one.start : one.end] for one in row.errors] == ["at six"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"label": 4}, r"line 2, column 'label': 4 is not 1 \(supported\) or 0"),
        ({"label": 0, "spans": ["noon"]}, "line 2, column 'spans': the response does not hold"),
        ({"label": 0, "spans": [[3, 99]]}, "no start and end within the response"),
        ({"label": 1, "spans": ["six"]}, "The label 1 must mean supported"),
    ],
)
def test_bad_labels_are_named(cells, message):
    with pytest.raises(sayso.SaysoError, match=message):
        read([team_rows(1)[0], {"response": "We open at six.", "source": "x", **cells}])


def test_a_written_answer_is_wrong_only_in_its_marked_slot():
    template = "It costs [[5||6]] euros[[|+, with tea]]."
    assert filled(template) == ("It costs 5 euros.", ())
    text, [error] = filled(template, 1)
    assert (text, text[error.start : error.end]) == ("It costs 5 euros, with tea.", ", with tea")
    assert error.kind == "not in the source"


def test_no_slot_is_left_in_the_written_rows():
    rows = list(written_rows(0, english=False))
    assert len(rows) > 3000
    assert not [
        row.record.response
        for row in rows
        if "[[" in row.record.response and "|" in row.record.response
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_perturbation_changes_only_what_it_marks(seed):
    right = "In May, Lena paid Omar 40 euros, and it is not late."
    wrong, errors = perturbed(right, "We met Priya on day 17.", random.Random(seed))
    assert wrong != right
    assert right.startswith(wrong[: errors[0].start])
    assert right.endswith(wrong[errors[-1].end :])


def test_a_rebuild_learns_and_a_refit_starts_from_it(cli, tiny, monkeypatch):
    write_corpus(Path("rows.jsonl"), team_rows())
    spec = f"faithfulness:model={tiny.nli}:encoder_model={tiny.encoder}"
    common = ["train", spec, "--corpus", "rows.jsonl", "--human", "label", "--json"]
    monkeypatch.setattr("sayso.training.faithfulness.run._ASIDE_IN_REBUILD", 0.4)
    built = cli(
        *common, "--corpus", "synthetic", "--examples", 120, "--epochs", 8, "-o", "all/english"
    )
    figures = {row["task"]: row["value"] for row in built.results}
    assert figures["rows.jsonl, new weights"] > 0.9

    monkeypatch.setattr("sayso.metrics.faithfulness.metric.SHIPPED", Path("all").resolve())
    tasks = [row["task"] for row in cli(*common, "-o", "ours").results]
    assert tasks == [
        f"rows.jsonl, {one}" for one in ("new weights", "packaged weights", "word overlap")
    ]
    assert json.loads(Path("ours/card.json").read_text())["rows"]["tagger"] < 120

    # The folder remembers its models.
    good, bad = sayso.score(team_rows(202)[200:], "faithfulness:weights=ours:as=m").rows
    assert bad["m"] < 0.5 < good["m"]
    with pytest.raises(sayso.SaysoError, match=r"not fitted for preset=fast. Give preset=default"):
        sayso.score(team_rows(2), "faithfulness:weights=ours:preset=fast")


def test_too_few_labels_are_refused(cli, tiny):
    write_corpus(Path("rows.jsonl"), team_rows(8))
    failed = cli("train", "faithfulness", "--corpus", "rows.jsonl", "-o", "out", status=2)
    assert "4 supported and 4 unsupported rows" in failed.err


def test_rows_for_calibration_alone_are_none_that_accuracy_is_reported_on(shared_data):
    used = [(row.corpus, row.record.source, row.record.response) for row in outside_rows()]
    assert len(used) > 700
    reported = {row["response"].strip() for row in sayso.load_dataset("aggrefact-sample")}
    assert not reported & {response for _, _, response in used}
    rows = list(sayso.load_dataset("true-qags-xsum"))
    sample = np.random.RandomState(0).permutation(len(rows))[:200]
    own = {response for name, _, response in used if name == "true-qags-xsum"}
    assert len(own) > 30
    assert not own & {rows[at]["response"].strip() for at in sample}
