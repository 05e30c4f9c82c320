"""A metric's version keys the cache, so no score may move while it stays the same.

These expected values alone come from the code under test. To pin a new metric or version:

    SAYSO_PIN=1 make test ARGS="tests/metrics/test_golden_scores.py -k NAME"
"""

import json
import os
from pathlib import Path

import pytest
from support.scripted_models import Script, museum
from support.seeded_models import SeededModels, layout_of, with_seeded_weights
from support.tiny_training import with_tiny_models

import sayso
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.faithfulness.presets import PRESETS
from sayso.metrics.options import declared_options
from sayso.metrics.signature import is_built_in

BUILT_IN = [metric for metric in METRICS.all() if is_built_in(metric)]
GOLDEN = Path(__file__).parents[1] / "fixtures" / "golden_scores"
REPIN = 'SAYSO_PIN=1 make test ARGS="tests/metrics/test_golden_scores.py -k {}"'

CALL = {"name": "find_train", "arguments": {"day": 5}}
ROWS = [
    {
        "context": ["Is the shop open?", "Yes, it is.", "When?"],
        "source": ["The shop opens at nine. It shuts at six.", "Dr. Lee's cat sat on the mat."],
        "references": ["We open at nine.", "The shops are opening at 9 a.m."],
        "response": "The shop opens at nine [1].",
        "retrieved_ids": ["a", "b"],
        "relevant_ids": ["a"],
    },
    {
        "context": ["What train left in the rain?"],
        "source": ["Rain fell for 2.5 days, and the train left at five. No dog was on it."],
        "references": ["The train at five left, as rain was falling."],
        "response": "Sure! **Two trains** left:\n\n- One at six, in the rain.\n- A dog sat on it.",
        "tool_calls": [CALL, {"name": "find_dog", "arguments": {}}],
        "expected_tools": [CALL],
        "retrieved_ids": ["c", "d", "e"],
        "relevant_ids": ["d", "f"],
    },
    {
        "context": ["The cat sat.", "On the mat?", "No.", "Is it five days?"],
        "source": ["The cat and the dog sat on the mat at the shop. " * 12 + "It was six days."],
        "references": ["No, it is six days."],
        "response": "No. It wasn't five days; the café's cats sat for six.",
        "tool_calls": [CALL | {"arguments": {"day": 6}}],
        "expected_tools": [CALL],
    },
    {
        "context": ["Rain?", "Yes.", "And the dog?"],
        "source": ["A dog sat on the mat."],
        "references": ["The dog sat on the mat in the shop."],
        "response": "The dog sat on the mat, and the cat sat on the mat.",
    },
]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return SeededModels(tmp_path_factory.mktemp("seeded"))


def scores_of(spec, rows):
    result = sayso.score(rows, f"{spec}:as=m", cache=False, resamples=200)
    cells = {"all rows": result.results[0]["value"]}
    for number, row in enumerate(result.rows, 1):
        own = [key for key in row if key.split(".")[0] == "m" and key not in ("m.reason", "m.cut")]
        cells |= {
            f"row {number}{key[1:]}": row[key] for key in own if not isinstance(row[key], str)
        }
    return cells


def replaced_by_tiny_ones(metric):
    """Name the models and weights that users get, since the scores here cannot show a change."""
    options = declared_options(metric).items()
    named = {
        name: option.default
        for name, option in options
        if name.endswith("model") and option.default
    }
    if metric.name == "faithfulness":
        for name, preset in PRESETS.items():
            named[name] = [
                *json.loads(json.dumps(preset)),
                type(metric)(preset=name).stored.identity,
            ]
    is_learned = isinstance(metric, LearnedMetric)
    return named | ({"weights": type(metric)().stored.identity} if is_learned else {})


@pytest.mark.parametrize("metric", BUILT_IN, ids=lambda metric: metric.name)
def test_scores_move_only_with_the_version(metric, models, request, tmp_path, monkeypatch):
    path = GOLDEN / f"{metric.name}.json"
    pinned = json.loads(path.read_bytes()) if path.exists() else {}
    is_new = pinned.get("version", 0) < metric.version
    is_pinning = bool(os.environ.get("SAYSO_PIN"))
    assert is_pinning or not is_new, f"This version is not pinned. Run: {REPIN.format(metric.name)}"

    found = {"version": metric.version, "defaults": replaced_by_tiny_ones(metric)}
    rows = ROWS
    if metric.name == "q2":  # No question by a random model passes its filter.
        script = Script(monkeypatch, models)
        spec, rows = script.spec("q2"), [museum(script), *ROWS]
    elif isinstance(metric, LearnedMetric):
        train = request.getfixturevalue("trained")
        found["layout"] = layout_of(train(metric.name)) if is_new else pinned["layout"]
        spec = with_seeded_weights(metric, found["layout"], models, tmp_path / "weights")
    else:
        spec = with_tiny_models(metric, models)
    if metric.name == "citations":
        rows = [row | {"response": f"{row['response']} [1] Rain fell [2][9]."} for row in ROWS]
    found["scores"] = scores_of(spec, rows)
    low, high = metric.range
    inside = [
        score for score in found["scores"].values() if score and low + 0.01 < score < high - 0.01
    ]
    assert inside, "Scores at the ends of the range guard nothing. Add a row that suits the metric."
    if is_new:
        path.parent.mkdir(exist_ok=True)
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
        return

    advice = f"Undo the change, or raise the version and run: {REPIN.format(metric.name)}"
    assert found["version"] == pinned["version"], "A version is never lowered."
    for kind, wanted in (("defaults", dict), ("scores", close)):
        # A new option or part moves no score.
        now = {key: found[kind].get(key, "gone") for key in pinned[kind]}
        assert now == wanted(pinned[kind]), advice


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("earlier/*.json")), ids=lambda one: one.stem)
def test_a_folder_from_an_earlier_version_scores_as_it_did(path, models, tmp_path):
    """Each file is a learned metric's golden file, as it was at that version."""
    metric, pinned = METRICS.get(path.stem.rpartition("-")[0]), json.loads(path.read_bytes())
    spec = with_seeded_weights(metric, pinned["layout"], models, tmp_path / "weights")
    assert scores_of(spec, ROWS) == close(pinned["scores"])


def close(scores):
    return {
        key: None if score is None else pytest.approx(score, abs=2e-5, rel=1e-4)
        for key, score in scores.items()
    }
