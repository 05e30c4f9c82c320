from pathlib import Path
from statistics import fmean

import pytest
import torch
import transformers
from support.plain_lm import PlainModel
from support.scoring import scored
from support.tiny_models import NLI_LABELS

from sayso.models.weights import Weights


@pytest.fixture
def spec(trained):
    return trained("holistic")


@pytest.fixture
def weights(spec):
    return Weights.open(Path(spec.rpartition("weights=")[2]))


def test_the_parts_follow_their_definitions(spec, weights, tiny):
    plain, adapter = PlainModel(tiny.causal_lm), weights.tensors("adapter")
    for name, layer in plain.model.named_modules():
        if f"{name}.lora_A" in adapter:
            layer.weight.data += (adapter[f"{name}.lora_B"] @ adapter[f"{name}.lora_A"]).T
    raw = {
        "coherence": sum(plain.after("[SEP] the dog left [SEP] what dog? [SEP]", "the dog sat")),
        "fluency": fmean(plain.after("[SEP]", "the dog sat")),
    }
    floors = weights.constants["floors"]
    expected = {part: (max(raw[part], low) - low) / abs(low) for part, low in floors.items()}
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.nli)
    classifier = transformers.AutoModelForSequenceClassification.from_pretrained(tiny.nli)
    with torch.no_grad():
        logits = classifier(**tokenizer("the dog left", "the dog sat", return_tensors="pt")).logits
    expected["logic"] = 1 - float(logits.softmax(-1)[0, NLI_LABELS.index("contradiction")])

    [found] = scored(spec, [{"context": ["the dog left", "what dog ?"], "response": "the dog sat"}])
    assert all(0 < value < 1 for value in expected.values())
    assert {part: found[f"m.{part}"] for part in expected} == pytest.approx(expected, abs=1e-4)
    assert found["m"] == pytest.approx(fmean(expected.values()), abs=1e-4)


def test_logic_is_left_out_where_the_speaker_has_not_spoken(spec):
    [found] = scored(spec, [{"context": "what dog?", "response": "the"}])
    assert found["m.logic"] is None
    assert found["m"] == pytest.approx((found["m.coherence"] + found["m.fluency"]) / 2)


def test_a_likelihood_below_the_floor_scores_zero(spec):
    [found] = scored(spec, [{"context": "what dog?", "response": "rain fell " * 40}])
    assert found["m.coherence"] == 0


def test_tuning_lowers_the_perplexity_of_unseen_replies(weights):
    [result] = [one for one in weights.card["results"] if one["statistic"] == "perplexity"]
    assert result["value"] < result["chance"]
