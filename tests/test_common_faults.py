"""Faults that users of similar tools report, where no test of one module rules out the kind."""

import pytest
import torch
import transformers
from support.scoring import value, values

import sayso
from sayso.metrics.catalogue import METRICS
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.reference import ReferenceMetric
from sayso.metrics.signature import is_built_in

OVERLAP = [
    metric.name
    for metric in filter(is_built_in, METRICS.all())
    if isinstance(metric, ReferenceMetric) and not isinstance(metric, NeuralMetric)
]


@pytest.mark.parametrize("name", OVERLAP)
@pytest.mark.parametrize(("text", "other"), [("Цена 5 евро", "Ждать 5 дней"), ("schön", "schün")])
def test_letters_outside_ascii_count_or_their_loss_is_announced(name, text, other):
    rows = [{"response": response, "reference": text, "source": text} for response in (text, other)]
    result = sayso.score(rows, name, resamples=200)
    same, different = (row[name] for row in result.rows)
    if name == "rouge155":
        assert any("drops letters" in notice for notice in result.to_dict()["notices"])
    elif (name, text) != ("rouge2", "schön"):  # One word holds no pair of words.
        assert same > different if METRICS.get(name).higher_is_better else same < different


def test_a_speakers_prefix_never_reaches_a_metric_as_text():
    seen = []

    def spy(context):
        seen.extend((turn.speaker, str(turn)) for turn in context)
        return 0

    for context in ("User: hi", ["User: hi"], [{"role": "user", "content": "hi"}], "hi"):
        sayso.score([{"response": "Yes", "context": context}], spy)
    assert seen == [("user", "hi")] * 3 + [(None, "hi")]


def test_a_prompts_template_is_in_the_signature(tiny):
    template = "Does {source} say {response}"
    metric = f"true-nli:model={tiny.text_to_text}:prompt={template}"
    [summary] = sayso.score([{"response": "Yes", "source": "No"}], metric).results
    assert template in summary["signature"]


@pytest.mark.parametrize("name", ["chrf", "ter"])
def test_range_direction_and_typical_values_stand_beside_the_scores(name):
    shown = " ".join(repr(sayso.score([{"response": "a", "reference": "b"}], name)).split())
    assert {"chrf": "0 to 1, higher is better", "ter": "from 0, lower is better"}[name] in shown
    assert METRICS.get(name).typical in shown


def test_a_model_saved_in_half_precision_runs_in_full(tiny):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny.nli)
    for folder, precision in (("narrow", torch.bfloat16), ("widened", torch.float32)):
        model.to(precision).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(tiny.nli).save_pretrained(folder)
    row = {"response": "The shop opens at nine.", "source": "Rain fell."}
    beside_long, _ = values("summac:model=./narrow", [row, row | {"source": "the cat " * 50}])
    assert beside_long == pytest.approx(value("summac:model=./widened", **row), abs=1e-5)
