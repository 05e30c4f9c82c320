"""Each training option changes what is computed, and a killed run goes on as if it were whole."""

from pathlib import Path

import pytest
import torch
import transformers
from support.nlu_tasks import CPU, built, intents, new_run, slots, trained, trees, weights

from sayso.models.locate import locate
from sayso.nlu.examples import SlotSpan
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.mlm import MaskedLanguageModel, corrupt
from sayso.training import trainer

TRAIN = intents(18)
BASE = {"num_epochs": 2, "learning_rate": 3e-3, "train_batch_size": 6}
MLM = {"mlm_pre": True, "mlm_during": True}


def tuned(encoder, **given):
    return trained("intent", TRAIN, encoder, **BASE | given)


@pytest.fixture(scope="module")
def plain(tiny):
    return weights(tuned(tiny.encoder).encoder.model.encoder)


def test_a_seed_repeats(tiny, plain):
    assert torch.equal(weights(tuned(tiny.encoder).encoder.model.encoder), plain)


@pytest.mark.parametrize(
    "given",
    [
        {"seed": 1},
        {"num_epochs": 3},
        {"learning_rate": 1e-3},
        {"train_batch_size": 4},
        {"grad_accum": 2},
        {"adam_epsilon": 1e-2},
        {"weight_decay": 0.5},
        {"max_grad_norm": -1},
        {"dropout": 0.1},
        {"top_layers": 1},
        {"mlm_pre": True},
        {"mlm_during": True},
        {"example": True},
        {"use_observers": True},
    ],
    ids=lambda given: next(iter(given)),
)
def test_an_option_changes_the_encoder_and_the_task_is_still_learned(tiny, plain, given):
    model = tuned(tiny.encoder, **given)
    assert not torch.allclose(weights(model.encoder.model.encoder), plain, atol=1e-5)
    assert model.figure(TRAIN)[1] > 0.7


@pytest.mark.parametrize(
    ("top_layers", "changed"),
    [(1, [False, False, True]), (None, [False, True, True]), (3, [True, True, True])],
)
def test_top_layers_says_what_learns(tiny, top_layers, changed):
    def parts(model):
        return map(weights, (model.encoder.model.get_input_embeddings(), *model.encoder.layers))

    before, after = built("intent", TRAIN, tiny.encoder), tuned(tiny.encoder, top_layers=top_layers)
    assert [
        not torch.equal(*two) for two in zip(parts(before), parts(after), strict=True)
    ] == changed


def test_do_lowercase_hides_capitals_from_a_tagger(tiny):
    def sees_case(**given):
        model = built("top", trees(2), tiny.encoder, **given)
        return model._sentence(["Cat"]) != model._sentence(["cat"])

    assert sees_case()
    assert not sees_case(do_lowercase=True)


def test_patience_stops_training_that_gains_nothing(tiny):
    model = built("intent", TRAIN, tiny.encoder, num_epochs=9, learning_rate=0.0, patience=2)
    run = new_run(model.options)
    model.learn(TRAIN, TRAIN[:1], run)
    assert run.stages["training"]["epochs"] == 3


@pytest.mark.parametrize(("kind", "examples"), [("slot", slots(9)), ("top", trees(6))])
def test_mlm_reaches_the_taggers_and_reads_the_text_given(tiny, kind, examples):
    found = [
        weights(trained(kind, examples, tiny.encoder, **BASE | given).encoder.model.encoder)
        for given in ({}, MLM, MLM | {"mlm_texts": ["what is a question", "yes or no"]})
    ]
    assert not any(torch.allclose(found[index], found[index - 1]) for index in range(3))


def test_masking_follows_berts_shares():
    torch.manual_seed(0)
    ids = torch.full((400, 200), 7)
    eligible = (torch.arange(200) < 100).expand(400, -1)
    damaged, picked = corrupt(ids, eligible, mask_id=4, vocabulary=1000)
    assert torch.equal(damaged[~picked], ids[~picked])
    assert not picked[~eligible].any()
    shares = [picked[eligible], damaged[picked] == 4, damaged[picked] == 7]
    assert [share.float().mean() for share in shares] == pytest.approx([0.15, 0.8, 0.1], abs=0.02)


def test_mlm_learns_to_fill_a_gap(tiny):
    encoder = built("intent", TRAIN, tiny.encoder, **MLM).encoder
    mlm = MaskedLanguageModel(encoder)
    rows = mlm.rows(["the cat sat on a mat"]) * 16
    trainer.fit(mlm, rows, mlm.loss, trainer.Schedule(epochs=60, batch_size=16, learning_rate=1e-2))
    guess = mlm.head(encoder(mlm.rows(["the [MASK] sat on a mat"])))[0, 2].argmax()
    assert encoder.tokenizer.decode(guess) == "cat"


def saved(tiny, family):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.encoder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    more = {"hidden_dim": 32} if family == "distilbert" else {"intermediate_size": 32}
    more |= {"embedding_size": 8} if family in ("albert", "convbert") else {}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes, **more)
    whole = transformers.AutoModelForMaskedLM.from_config(config).eval()
    whole.save_pretrained(family)
    tokenizer.save_pretrained(family)
    return whole


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "mpnet", "albert", "convbert"])
def test_other_encoders_train_with_their_own_mlm_head(tiny, family):
    whole, given = saved(tiny, family), MLM | {"example": True, "use_observers": True}
    options = built("intent", TRAIN, family, **given).options
    mlm = MaskedLanguageModel(TrainableEncoder(locate(family), options, CPU)).eval()
    rows = mlm.rows(["the [MASK] sat"])
    expected = whole(torch.tensor(rows)).logits
    assert torch.allclose(mlm.head(mlm.encoder(rows)), expected, atol=1e-5)
    before = weights(mlm.encoder)
    assert not torch.equal(weights(tuned(family, train_batch_size=18, **given).encoder), before)
    assert trained("intent", TRAIN, family).figure(TRAIN)[1] > 0.7


@pytest.mark.parametrize("steps", [7, 11, 14, 22])
def test_a_killed_run_resumes_to_the_same_weights(tiny, monkeypatch, steps):
    """MLM takes 9 steps first. Then epochs of 3 alternate, and those of MLM take no snapshots."""
    given = MLM | {"num_epochs": 3, "dropout": 0.1, "validation": TRAIN[:6]}
    whole, taken, step = tuned(tiny.encoder, **given), [], trainer._Loop._step

    def dying(*arguments):
        taken.append(None)
        if len(taken) == steps:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_SNAPSHOTS", 0)
    monkeypatch.setattr(trainer._Loop, "_step", dying)
    with pytest.raises(KeyboardInterrupt):
        tuned(tiny.encoder, work=Path("work"), **given)
    assert torch.equal(weights(tuned(tiny.encoder, work=Path("work"), **given)), weights(whole))
    assert len(taken) <= 24 + 4


def test_a_span_is_spelled_as_in_the_hashes_of_stored_folders():
    assert ascii(SlotSpan("café", 1, 4)) == "Span(slot='caf\\xe9', start=1, end=4)"
