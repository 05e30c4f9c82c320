from pathlib import Path

import bert_score
import numpy as np
import pytest
from support.scoring import scored, value

import sayso
from sayso.metrics.embedding.bertscore import BertScore

RESPONSES = ["The cat sat on the mat.", "Rain fell, and shops shut at six!", "No.", "Поезд ушел"]
REFERENCES = [
    ["A dog sat.", "The cat is on a mat."],
    ["The shops close at five."],
    ["Yes, it is.", "Not the train.", "The answer is no."],
    ["The train left."],
]
ROWS = [{"response": a, "references": b} for a, b in zip(RESPONSES, REFERENCES, strict=True)]


def our_figures(spec):
    return np.array([[row["m.precision"], row["m.recall"], row["m"]] for row in scored(spec, ROWS)])


def their_figures(model, **options):
    return np.array(bert_score.score(RESPONSES, REFERENCES, model, nthreads=0, **options)).T


@pytest.mark.parametrize("idf", [False, True])
@pytest.mark.parametrize("layer", [1, 2])
def test_equals_bert_score(tiny, layer, idf):
    ours = our_figures(f"bertscore:model={tiny.encoder}:layer={layer}:idf={idf}")
    assert ours == pytest.approx(their_figures(tiny.encoder, num_layers=layer, idf=idf), abs=1e-4)


@pytest.mark.real_models
def test_equals_bert_score_on_a_published_model_with_rescaling():
    from sayso.models.locate import locate

    name = "distilbert/distilbert-base-uncased"
    baseline = f"{bert_score.__path__[0]}/rescale_baseline/en/distilbert-base-uncased.tsv"
    theirs = their_figures(
        str(locate(name).folder),
        num_layers=bert_score.utils.model2layers["distilbert-base-uncased"],
        idf=True,
        lang="en",
        rescale_with_baseline=True,
        baseline_path=baseline,
    )
    ours = our_figures(f"bertscore:model={name}:idf=true:rescale=true")
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_idf_over_identical_references_falls_back_and_says_so(tiny):
    rows = [{"response": "The cat sat.", "reference": "The cat sat."}] * 2
    result = sayso.score(rows, f"bertscore:model={tiny.encoder}:idf=true")
    assert result.results[0]["value"] == pytest.approx(1, abs=1e-5)
    assert any("weighted equally" in notice for notice in result.to_dict()["notices"])


def test_the_idf_corpus_is_in_the_signature(tiny):
    spec = f"bertscore:model={tiny.encoder}:idf=true"
    signatures = {sayso.score(rows, spec).results[0]["signature"] for rows in (ROWS, ROWS[:2])}
    assert len(signatures) == 2


def test_rescaling_needs_a_baseline(tiny):
    spec = f"bertscore:model={tiny.encoder}"
    with pytest.raises(sayso.SaysoError, match="baseline=NUMBER"):
        value(f"{spec}:rescale=true", "A cat.", reference="A dog.")
    plain = value(spec, "A cat.", reference="A dog.")
    rescaled = value(f"{spec}:baseline=0.5", "A cat.", reference="A dog.")
    assert rescaled == pytest.approx((plain - 0.5) / 0.5)


def configured(**options):
    metric = BertScore(**options)
    metric.configure(("response", "references"))
    return metric


def test_every_model_that_bert_score_lists_gets_its_layer():
    listed = bert_score.utils.model2layers
    assert {name: configured(model=name).layer for name in listed} == listed
    assert configured(model="google-bert/bert-large-uncased@main").layer == 18
    assert configured(model="someone/unlisted").layer is None


def test_every_english_baseline_is_bert_scores():
    for name, layer in bert_score.utils.model2layers.items():
        path = Path(bert_score.__path__[0], "rescale_baseline", "en", f"{name}.tsv")
        if path.exists():
            baseline = np.loadtxt(path, delimiter=",", skiprows=1)[layer, 3]
            lowest = configured(model=name, rescale=True).range[0]
            assert lowest == pytest.approx(-baseline / (1 - baseline)), name
        else:
            with pytest.raises(sayso.SaysoError, match="baseline=NUMBER"):
                configured(model=name, rescale=True)
