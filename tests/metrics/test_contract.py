"""What holds for every registered metric. A new one is picked up without a change here."""

import math

import pytest
from support.scoring import scored, values
from support.tiny_training import with_tiny_models

import sayso
from sayso.metrics.base import takes_no_source, worst_score
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import declared_options
from sayso.metrics.signature import is_built_in
from sayso.models.checkpoint import Checkpoint

BUILT_IN = [metric for metric in METRICS.all() if is_built_in(metric)]
TURNS = ["Is it open?", "Yes, it is.", "When?"]
EXPECTED = {"retrieved_ids": ["a", "b"], "relevant_ids": ["b"]}
EXPECTED |= {"tool_calls": ["find"], "expected_tools": ["find", "book"]}


def row(response, reference, source):
    texts = {"response": response, "reference": reference, "source": source, "context": TURNS}
    return texts | EXPECTED


ROWS = [
    row("The shop opens at nine.", "We open at nine.", "The shop opens at nine. It shuts at six."),
    row("Rain fell. The train left at five, 2 days late.", "The train left.", "Rain fell."),
    row("Six days.", "It is five days.", ["The cat sat on the mat.", "It was there six days."]),
    row("The shop opens at nine.", "We open at nine.", "The shop opens at nine. It shuts at six."),
    row("A dog sat on a mat and the cat left.", "The cat sat.", "The dog sat on the mat."),
]
ROWS = [{**row, "system": "a"} for row in ROWS]


@pytest.fixture(params=BUILT_IN, ids=lambda metric: metric.name)
def metric(request, monkeypatch):
    for row in ROWS if request.param.name == "citations" else ():
        monkeypatch.setitem(row, "response", f"{row['response']} [1]")
    return request.param


@pytest.fixture
def spec(metric, tiny, trained):
    """The metric as a user would write it, with tiny models in place of the real ones."""
    if isinstance(metric, LearnedMetric):
        return trained(metric.name)
    return with_tiny_models(metric, tiny)


def figures(metric, spec, rows, **options):
    if metric.level == "system":
        return [result["value"] for result in sayso.score(rows, spec, **options).results]
    return values(spec, rows, **options)


def assert_in_range_or_explained(metric, spec, rows):
    result = sayso.score(rows, f"{spec}:as=m")
    cells = result.results if metric.level == "system" else result.rows
    value, reason = ("value", "reason") if metric.level == "system" else ("m", "m.reason")
    assert cells
    for cell in cells:
        if cell[value] is None:
            assert cell[reason]
        else:
            assert math.isfinite(cell[value])
            assert metric.range[0] <= cell[value] <= metric.range[1]


def test_declarations_are_complete(metric):
    assert metric.description
    assert metric.typical
    assert metric.range[0] < metric.range[1]
    assert metric.fidelity == "original" or metric.citation
    assert metric.fidelity in ("exact", "original") or metric.fidelity_note
    assert all(option.help for option in declared_options(metric).values())


def test_ordinary_rows_are_scored_in_range(metric, spec):
    found = figures(metric, spec, ROWS)
    assert None not in found
    assert all(metric.range[0] <= score <= metric.range[1] for score in found)


def test_order_and_batch_size_do_not_matter(metric, spec):
    expected = figures(metric, spec, ROWS, cache=False)
    backwards = figures(metric, spec, ROWS[::-1], cache=False, batch_tokens=1)
    assert backwards[::-1] == pytest.approx(expected, abs=1e-4)


def test_neighbours_do_not_matter(metric, spec):
    other = {**row("Cat. " * 30, "Dog.", "The mat. " * 20), "system": "b"}
    alone = figures(metric, spec, ROWS[:1], cache=False)
    together = figures(metric, spec, [ROWS[0], other], cache=False)
    assert together[:1] == pytest.approx(alone, abs=1e-4)


def test_the_cache_returns_what_was_computed(metric, spec, monkeypatch):
    first = sayso.score(ROWS, spec)
    monkeypatch.setattr(type(metric), "score", lambda *_: pytest.fail("scored again"))
    second = sayso.score(ROWS, spec)
    assert (second.rows, second.results) == (first.rows, first.results)


def test_an_empty_response_keeps_its_row_and_never_scores_well(metric, spec):
    result = sayso.score([ROWS[0], {**ROWS[0], "response": ""}, ROWS[1]], f"{spec}:as=m")
    [summary] = result.results
    assert summary["n"] + summary["unscored"] == len(result.rows) == 3
    if metric.level == "system" or "response" not in metric.needs:
        return
    # Length has no bad end, and TER's range has none: deleting every word costs 1.
    expected = {"length": 0, "ter": 1}.get(metric.name, worst_score(metric))
    empty = result.rows[1]
    assert empty["m"] == expected or (empty["m"] is None and empty["m.reason"])


def test_a_row_without_a_needed_field_is_null_with_the_reason(metric, spec):
    bare = {**ROWS[0], "reference": "", "source": "", "context": ""} | dict.fromkeys(EXPECTED)
    if len(metric.needs) == 1:
        assert figures(metric, spec, [bare]) == figures(metric, spec, ROWS[:1])
    elif metric.level == "system":
        assert sayso.score([bare, *ROWS], spec).results[0]["unscored"] == 1
    else:
        found = scored(spec, [bare, ROWS[0]])[0]
        if takes_no_source(metric) and "references" not in metric.needs:
            # An empty retrieval supports nothing.
            assert found["m"] == pytest.approx(worst_score(metric), abs=1e-6)
            return
        assert found["m"] is None
        assert found["m.reason"] in {f"no {field}" for field in metric.needs}


@pytest.mark.parametrize(
    "text",
    ["Поезд уже ушёл со станции.", "列车已经离开了车站。", "غادر القطار", "🙂 !!! [SEP] <s>"],
)
def test_any_script_is_scored_or_explained(metric, spec, text):
    assert_in_range_or_explained(metric, spec, [row(text, text, text), row(text, "No.", "Rain.")])


def test_long_text_is_read_to_its_end_or_flagged(metric, spec, monkeypatch):
    """600 shared words, then opposite endings."""
    sentence = "The cat and the dog sat on the mat at the shop in the rain at six on day {}."
    shared = " ".join(map(sentence.format, range(30)))
    truth = f"{shared} The shop is open at nine."
    rows = [row(truth, truth, truth), row(f"{shared} A train left in five days.", truth, truth)]
    read, padded = set(), Checkpoint.padded

    def note_tokens(checkpoint, ids, *rest):
        read.update(*map(checkpoint.tokenizer.convert_ids_to_tokens, map(list, ids)))
        return padded(checkpoint, ids, *rest)

    monkeypatch.setattr(Checkpoint, "padded", note_tokens)
    assert_in_range_or_explained(metric, spec, rows)
    if metric.level != "system" and len(metric.needs) > 1 and "response" in metric.needs:
        same, opposite = scored(spec, rows)
        # Random weights may score both endings alike, so see what the models were given.
        # completeness searches the response by its words, and shows a model only what it finds.
        is_read = isinstance(metric, NeuralMetric) and metric.name != "completeness"
        whole = "train" in read if is_read else same["m"] != opposite["m"]
        assert whole or opposite.get("m.cut") or opposite.get("m.reason")
