"""Tiny models with the published checkpoints' architectures, against plain transformers calls."""

import pytest
import torch
import transformers
from safetensors.torch import load_file
from support.scoring import scored, values

from sayso import SaysoError
from sayso.metrics.dialogue import dialogrpt

ROW = {"context": ["rain fell", "is the shop open", "yes"], "response": "It isn't open."}
RANKERS = ("rand", "machine", "updown", "depth", "width")


@pytest.fixture(scope="module")
def classifier(tiny, tmp_path_factory):
    """Save a classifier shaped like a tiny model. Return its folder, and a way to run it."""

    def build(like, outputs, seed=0):
        tokenizer = transformers.AutoTokenizer.from_pretrained(like)
        config = transformers.AutoConfig.from_pretrained(like, num_labels=outputs)
        if config.model_type == "gpt2":
            config.pad_token_id = config.eos_token_id
        torch.manual_seed(seed)
        model = transformers.AutoModelForSequenceClassification.from_config(config)
        folder = tmp_path_factory.mktemp("published")
        model.eval().requires_grad_(False).save_pretrained(folder)
        tokenizer.save_pretrained(folder)

        def run(*texts, **settings):
            return model(**tokenizer(*texts, return_tensors="pt", **settings)).logits[0]

        return folder, run

    return build


def test_dialogrpt_combines_its_rankers_as_published():
    names = ("human_vs_rand", "human_vs_machine", "updown", "depth", "width")
    parts = dict(zip(names, (0.875923, 0.686659, 0.612857, 0.496809, 0.368103), strict=True))
    assert dialogrpt.overall(parts) == pytest.approx(0.531975, abs=1e-5)


def test_dialogrpt_reads_the_last_two_turns_with_each_ranker(classifier, tiny):
    rankers = {name: classifier(tiny.causal_lm, 1, seed) for seed, name in enumerate(RANKERS)}
    spec = "dialogrpt" + "".join(f":{name}_model={one[0]}" for name, one in rankers.items())
    found, short = scored(spec, [ROW, {"context": ["yes"], "response": "no"}])
    texts = "is the shop open [SEP] yes [SEP] It isn't open.", "yes [SEP] no"
    for row, text in zip((found, short), texts, strict=True):
        for name, (_, run) in rankers.items():
            part = f"m.human_vs_{name}" if name in RANKERS[:2] else f"m.{name}"
            expected = float(run(text, add_special_tokens=False).sigmoid())
            assert row[part] == pytest.approx(expected, abs=1e-5)
    assert found["m.cut"]
    assert not short["m.cut"]


def test_bleurt_takes_the_best_reference_and_trims_the_longer_text(classifier, tiny):
    folder, run = classifier(tiny.encoder, 1)
    references, long = ["the shop is shut", "six days"], "the cat sat on a mat " * 30
    rows = [{"response": "it is open", "references": one} for one in (references, [long])]
    best, trimmed = scored(f"bleurt:published_model={folder}", rows)
    assert best["m"] == pytest.approx(
        max(float(run(g, "it is open")) for g in references), abs=1e-4
    )
    assert trimmed["m"] == pytest.approx(float(run(long, "it is open", truncation=True)), abs=1e-4)
    assert trimmed["m.cut"]


@pytest.mark.parametrize("start", ["", "the cat sat on a mat " * 30])
def test_deb_is_the_next_sentence_log_probability_of_the_newest_tokens(start, tiny):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.masked_lm, truncation_side="left")
    model = transformers.BertForNextSentencePrediction.from_pretrained(tiny.masked_lm)
    inputs = tokenizer(f"{start}rain fell yes", "no", truncation="only_first", return_tensors="pt")
    row = {"context": [f"{start}rain fell", "yes"], "response": "no"}
    expected = model(**inputs).logits.log_softmax(1)[0, 0].item()
    assert values(f"deb:published_model={tiny.masked_lm}", [row]) == pytest.approx([expected], 1e-4)


@pytest.mark.parametrize("fact", ["six days", ""])
def test_usr_uses_the_published_inputs_and_constants(fact, classifier, tiny):
    (drc, run_drc), (drf, run_drf) = (classifier(tiny.encoder, 2, seed) for seed in (0, 1))
    spec = f"usr:published_mlm_model={tiny.masked_lm}:drc_model={drc}:drf_model={drf}"
    [found] = scored(spec, [{**ROW, "source": fact}])
    context, said = "rain fell is the shop open yes", "_go it is n't open . _eos"
    known = f"{fact or context} _eos"
    by_context = float(run_drc(f"{context} _eos {known}", said).softmax(0)[1])
    by_fact = float(run_drf(known, said).softmax(0)[1])
    assert (found["m.drc"], found["m.drf"]) == pytest.approx((by_context, by_fact), abs=1e-5)
    expected = 3.597475 + 1.063645 * (found["m.mlm"] + 1.012293) / 0.390538
    expected += 1.473812 * (by_context - 0.860481) / 0.302593
    expected += 0.356426 * (by_fact - 0.847212) / 0.279878
    assert found["m"] == pytest.approx(expected, abs=1e-3)


def test_checkpoints_that_do_not_fit_are_refused(classifier, tiny):
    folder, _ = classifier(tiny.encoder, 1)
    complaints = {
        f"dialogrpt:updown_model={folder}": "Give rand_model, machine_model, depth_model",
        "dialogrpt" + "".join(f":{one}_model={folder}" for one in RANKERS): "no GPT-2 ranker",
        f"bleurt:published_model={tiny.nli}": "has 3 outputs",
        f"bleurt:published_model={tiny.encoder}": "not trained for this task",
        f"bleurt:published_model={folder}:weights=mine": "weights has no effect",
    }
    for spec, complaint in complaints.items():
        with pytest.raises(SaysoError, match=complaint):
            scored(spec, [{**ROW, "references": ["no"]}])


def test_a_pickled_ranker_is_refused_until_it_is_allowed(classifier, tiny, monkeypatch):
    folder, run = classifier(tiny.causal_lm, 1)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    rows = [{"context": ["yes"], "response": "no"}]
    spec = "dialogrpt" + "".join(f":{one}_model={folder}" for one in RANKERS)
    with pytest.raises(SaysoError, match="SAYSO_ALLOW_PICKLE"):
        scored(spec, rows)
    monkeypatch.setenv("SAYSO_ALLOW_PICKLE", "1")
    [found] = scored(spec, rows)
    expected = run("yes [SEP] no", add_special_tokens=False).sigmoid()
    assert found["m.updown"] == pytest.approx(float(expected), abs=1e-5)
