import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from support.scoring import scored, value

import sayso
from sayso.metrics.consistency.checker import Checker, checker_for, is_published_checker
from sayso.metrics.signature import signature_of
from sayso.models.checkpoint import Checkpoint
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles, locate
from sayso.records import Record
from sayso.scoring.workers.package import pack
from sayso.scoring.workers.unpacking import unpack

PASSAGES = ["The shop opens at nine. Rain fell.", "The train left at five."]
RESPONSE = "The shop opens at six.\n- A dog sat on the mat, 2 days."
QUESTION = "Is it open?"
FACTCG = (
    'Rain fell.\n\nChoose your answer: based on the paragraph above can we conclude that "It is."?'
    "\n\nOPTIONS:\n- Yes\n- No\nI think the answer is "
)


def explained(spec, **row):
    result = sayso.score([row], f"{spec}:as=m", explain=True, cache=False, resamples=200)
    return result.rows[0], result.to_dict()["explanations"][0]["claims"]


def stock(folder, auto_class, *texts):
    encoded = transformers.AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt")
    model = getattr(transformers, auto_class).from_pretrained(folder)
    with torch.no_grad():
        return encoded, model(encoded["input_ids"]).logits.softmax(-1)[0]


def support_of(folder, *texts):
    return stock(folder, "AutoModelForSequenceClassification", *texts)[1].tolist()


@pytest.fixture
def classifier(tiny):
    return tiny.classifier(("LABEL_0", "LABEL_1"))


@pytest.fixture
def inputs_read(monkeypatch):
    """Collects each input of a model, as a list of tokens."""
    read, original = [], Checkpoint.inputs

    def note(checkpoint, rows):
        read.extend(checkpoint.tokenizer.convert_ids_to_tokens(list(row)) for row in rows)
        return original(checkpoint, rows)

    monkeypatch.setattr(Checkpoint, "inputs", note)
    return read


@pytest.mark.parametrize("question", [QUESTION, None])
def test_a_tagger_equals_lettucedetects_own_detector(tiny, question):
    reason = "needs: pip install --no-deps lettucedetect"
    oracle = pytest.importorskip("lettucedetect.detectors.transformer", reason=reason)
    detector = oracle.TransformerDetector(tiny.word_tagger, device="cpu")
    context = {"context": [question]} if question else {}
    row, claims = explained(
        f"checker:model={tiny.word_tagger}", response=RESPONSE, source=PASSAGES, **context
    )
    tokens = detector.predict(PASSAGES, RESPONSE, question)[:-1]  # The last is [SEP].
    assert row["m"] == pytest.approx(1 - max(token["prob"] for token in tokens), abs=1e-5)

    def letters(spans):
        places = {index for span in spans for index in range(span["start"], span["end"])}
        return {index for index in places if not RESPONSE[index].isspace()}

    theirs = letters(detector.predict(PASSAGES, RESPONSE, question, "spans"))
    assert letters(span for claim in claims for span in claim["unsupported"]) == theirs
    assert 0 < len(theirs) < len(RESPONSE.replace(" ", "")) - 1


def test_a_taggers_score_is_its_weakest_token_after_the_last_question(tiny):
    prompt = (
        "Briefly answer the following question:\nIs it open?\nBear in mind that your response "
        "should be strictly based on the following 2 passages:\npassage 1: The shop opens at nine. "
        "Rain fell.\npassage 2: The train left at five.\nIn case the passages do not contain the "
        'necessary information to answer the question, please reply with: "Unable to answer based '
        'on given passages."\noutput:'
    )
    encoded, found = stock(tiny.word_tagger, "AutoModelForTokenClassification", prompt, RESPONSE)
    own = found[[side == 1 for side in encoded.sequence_ids()], 0]
    turns = [("user", "No."), ("user", QUESTION), ("assistant", "A cat.")]
    context = [{"speaker": speaker, "text": text} for speaker, text in turns]
    row, claims = explained(
        f"checker:model={tiny.word_tagger}", response=RESPONSE, source=PASSAGES, context=context
    )
    first, second = float(own[:6].min()), float(own[6:].min())
    assert [(claim["text"], claim["score"]) for claim in claims] == [
        ("The shop opens at six.", pytest.approx(first, abs=1e-5)),
        ("A dog sat on the mat, 2 days.", pytest.approx(second, abs=1e-5)),
    ]
    assert row["m"] == pytest.approx(min(first, second), abs=1e-5)


def test_a_token_gets_the_best_window_of_a_long_source(tiny):
    passages = [f"The {thing} sat on the mat, " * 50 + "no." for thing in ("cat", "dog")]
    spec = f"checker:model={tiny.word_tagger}"
    apart = [value(spec, "dog", source=[passage]) for passage in passages]
    assert abs(apart[0] - apart[1]) > 1e-3
    assert value(spec, "dog", source=passages) == pytest.approx(max(apart), abs=1e-5)


@pytest.mark.parametrize("template", [None, "minicheck", "pair"])
@pytest.mark.parametrize("stop", [".", ""], ids=["sentences", "one sentence"])
def test_every_part_of_a_long_response_meets_every_part_of_a_long_source(
    tiny, classifier, inputs_read, template, stop
):
    spec = f"{classifier}:template={template}" if template else tiny.word_tagger
    filler = f"The shop is open{stop} " * (40 if template else 130)
    row = {"response": f"Cat {filler}dog", "source": [f"Rain {filler}", f"{filler}train"]}
    [found] = scored(f"checker:model={spec}", [row | {"context": QUESTION}], cache=False)
    assert not found.get("m.cut")
    assert max(map(len, inputs_read)) <= (128 if template else 512)
    for pair in (("cat", "rain"), ("cat", "train"), ("dog", "rain"), ("dog", "train")):
        assert any(set(pair) <= set(tokens) for tokens in inputs_read), pair


def test_a_question_too_long_for_the_tagger_is_counted_as_cut(tiny):
    row = {"response": RESPONSE, "source": PASSAGES, "context": ["Is it open? " * 200]}
    assert scored(f"checker:model={tiny.word_tagger}", [row])[0]["m.cut"]


@pytest.mark.parametrize(
    ("folder", "option", "texts"),
    [
        ("FactCG-DeBERTa", "", [FACTCG]),
        ("MiniCheck-RoBERTa", "", ["Rain fell.[SEP]It is."]),
        ("FactCG-DeBERTa", ":template=pair", ["Rain fell.", "It is."]),
        ("mine", r":template={response}\n?{source}", ["It is.\n?Rain fell."]),
    ],
)
def test_templates(classifier, folder, option, texts):
    shutil.copytree(classifier, folder)
    found = value(f"checker:model={folder}{option}", "It is.", source="Rain fell.")
    assert found == pytest.approx(support_of(classifier, *texts)[1], abs=1e-5)


def test_the_weakest_sentence_decides_and_each_has_its_best_chunk(classifier):
    chunks = [f"The {thing} sat, " * 20 + "rain fell." for thing in ("cat", "dog")]
    sentences = ["A cat sat.", "The dog left."]
    table = [[support_of(classifier, f"{chunk}[SEP]{s}")[1] for chunk in chunks] for s in sentences]
    row, claims = explained(
        f"checker:model={classifier}:template=minicheck",
        response=" ".join(sentences),
        source=chunks,
    )
    assert row["m"] == pytest.approx(min(map(max, table)), abs=1e-5)
    assert [claim["evidence"]["passage"] for claim in claims] == [r.index(max(r)) for r in table]


@pytest.mark.parametrize(
    ("labels", "position"),
    [
        (("entailment", "not_entailment"), 0),
        (("inconsistent", "consistent"), 1),
        (("ok", "hallucinated"), 0),
        (("no", "yes"), 1),
    ],
)
def test_named_labels_say_which_is_support(tiny, labels, position):
    folder = tiny.classifier(labels)
    found = value(f"checker:model={folder}:template=pair", "It is.", source="Rain fell.")
    assert found == pytest.approx(support_of(folder, "Rain fell.", "It is.")[position], abs=1e-5)


def test_typed_markers_and_braces_stay_text(classifier, inputs_read):
    value(f"checker:model={classifier}:template=minicheck", "A {source}", source="It [SEP] is")
    [tokens] = inputs_read
    assert (tokens.count("[SEP]"), tokens.count("{")) == (2, 1)


def test_a_folders_name_is_in_the_signature_through_its_template(classifier):
    row = [{"response": "It is.", "source": "Rain fell."}]
    signatures = {
        sayso.score(row, f"checker:model={shutil.copytree(classifier, name)}").results[0][
            "signature"
        ]
        for name in ("factcg", "minicheck", "my-minicheck")
    }
    assert len(signatures) == 2


def test_a_worker_keeps_the_template_of_a_folder_that_it_has_under_another_name(classifier):
    metric = Checker(model=shutil.copytree(classifier, "minicheck"))
    metric.configure(())
    package = pack(metric, signature_of(metric))
    moved = unpack(package, dict.fromkeys(package.models, Path(classifier)), "client")
    assert (moved.model, signature_of(moved)) == (classifier, package.signature)


def test_errors_name_the_remedy(tiny, classifier, cli):
    Path("a.jsonl").write_text(json.dumps({"response": "It is.", "source": "Rain fell."}))
    for options, status, message in [
        (f":model={classifier}", 2, "template=NAME"),
        (f":model={classifier}:template={{source}}", 2, "template must be"),
        (f":model={tiny.word_tagger}:template=pair", 2, "takes no template"),
        (f":model={tiny.nli}", 2, "use faithfulness or summac"),
    ]:
        assert message in cli("score", "a.jsonl", "-m", f"checker{options}", status=status).err


def test_a_default_model_that_cannot_be_had(monkeypatch):
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    with pytest.raises(sayso.SaysoError, match=r"its default model.*hf download.*model=DIR"):
        value("checker", "It is.", source="Rain fell.")


def test_the_kind_is_told_from_the_config_alone(tiny, classifier, tmp_path):
    def is_checker(folder):
        shutil.copy(Path(folder, "config.json"), tmp_path)
        return is_published_checker(ModelFiles("name", tmp_path, "identity"))

    assert all(map(is_checker, (tiny.word_tagger, classifier)))
    two_way = tiny.classifier(("entailment", "contradiction"))
    assert not any(map(is_checker, (tiny.nli, two_way, tiny.encoder, tiny.text_to_text)))


def test_another_metric_can_hand_over_in_one_call(tiny):
    checker = checker_for(locate(tiny.word_tagger), Hardware("cpu"))
    [score] = checker.score([Record(RESPONSE, source=PASSAGES)])
    assert score.value == value(f"checker:model={tiny.word_tagger}", RESPONSE, source=PASSAGES)
