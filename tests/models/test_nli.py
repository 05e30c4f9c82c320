import json
import shutil

import pytest
import torch
import transformers
from support.tiny_models import MAX_TOKENS

from sayso import SaysoError
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.nli import NliModel

PAIRS = [
    ("The cat sat on the mat.", "A cat sat."),
    ("Rain fell. " * 25, "The shops shut at six, and the train left."),
    ("Yes.", "No."),
]


def load(folder, **options):
    return NliModel(locate(folder), Hardware("cpu"), **options)


def stock_probabilities(folder):
    """One pair at a time, with nothing of ours in the way."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    with torch.no_grad():
        logits = [model(**tokenizer(*pair, return_tensors="pt")).logits[0] for pair in PAIRS]
    return torch.stack(logits).softmax(-1).numpy()


def assert_judges_as_stock(model, folder, *, entailment, contradiction):
    expected, judged = stock_probabilities(folder), model.judge(PAIRS)
    assert [one.entailment for one in judged] == pytest.approx(expected[:, entailment], abs=1e-5)
    assert [one.contradiction for one in judged] == pytest.approx(
        expected[:, contradiction], abs=1e-5
    )


def test_batches_and_fast_kernels_equal_stock_transformers(tiny):
    model = load(tiny.nli)
    patched = [
        layer
        for layer in model._checkpoint.model.modules()
        if "disentangled_attention_bias" in vars(layer)
    ]
    assert len(patched) == 2
    assert_judges_as_stock(model, tiny.nli, entailment=0, contradiction=2)


def test_labels_are_read_by_name(tiny):
    folder = tiny.classifier(["CONTRADICTION", "ENTAILMENT", "NEUTRAL"])
    assert_judges_as_stock(load(folder), folder, entailment=1, contradiction=0)


def test_unnamed_labels_must_be_given(tiny):
    folder = tiny.classifier(["LABEL_0", "LABEL_1", "LABEL_2"])
    with pytest.raises(SaysoError, match="labels=entailment/neutral/contradiction"):
        load(folder)
    model = load(folder, labels="neutral/contradiction/entailment")
    assert_judges_as_stock(model, folder, entailment=2, contradiction=1)


def test_the_limit_comes_from_the_config_and_a_cut_is_flagged(tiny):
    model = load(tiny.nli)
    assert model.room == MAX_TOKENS - 3
    fits, too_long = model.judge([("cat " * (model.room - 1), "cat"), ("cat " * model.room, "cat")])
    assert (fits.cut, too_long.cut) == (False, True)


def test_a_model_is_loaded_once(tiny):
    assert load(tiny.nli)._checkpoint is load(tiny.nli)._checkpoint


def test_a_model_without_a_trained_head_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny.encoder, tmp_path / "headless")
    config = json.loads((folder / "config.json").read_text())
    config["id2label"] = dict(enumerate(["entailment", "neutral", "contradiction"]))
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(SaysoError, match="not trained for this task"):
        load(str(folder))
