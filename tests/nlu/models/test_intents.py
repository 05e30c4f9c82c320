import math
import random
from pathlib import Path

import pytest
import torch
import transformers
from support.nlu_tasks import built, intents, trained, weights

from sayso.errors import InputError
from sayso.nlu.examples import IntentExample
from sayso.nlu.models.intent_heads import draw_examples, shares
from sayso.nlu.models.intents import name_as_text

TRAIN, HELD_OUT = intents(36), intents(18, seed=1)
TUNING = {"num_epochs": 6, "learning_rate": 5e-3, "train_batch_size": 6}
NEW = {"4": ("yes", "no")}


@pytest.mark.parametrize(
    "given",
    [
        {},
        TUNING,
        TUNING | {"example": True},
        TUNING | {"use_observers": True},
        TUNING | {"example": True, "use_observers": True, "mlm_pre": True, "mlm_during": True},
    ],
    ids=["frozen", "tuned", "example", "observers", "all"],
)
def test_each_recipe_learns_a_small_task(tiny, given):
    unseen = [example for example in HELD_OUT if example not in TRAIN]
    assert trained("intent", TRAIN, tiny.encoder, **given).figure(unseen)[1] >= 0.9


def test_the_default_leaves_the_encoder_as_it_was_and_draws_nothing(tiny):
    first, second = (trained("intent", TRAIN, tiny.encoder, seed=seed) for seed in (0, 1))
    untouched = built("intent", TRAIN, tiny.encoder)
    assert torch.equal(first.pooler([(2, 9, 3)]), untouched.pooler([(2, 9, 3)]))
    assert torch.equal(first.head.weights, second.head.weights)


@pytest.mark.parametrize("given", [{}, TUNING | {"example": True}], ids=["frozen", "example"])
def test_an_intent_is_added_without_training(tiny, given):
    model = trained("intent", TRAIN, tiny.encoder, **given)
    before = weights(model.encoder)
    model.add(intents(12, topics=NEW))
    assert model.figure(intents(8, seed=1, topics=NEW))[1] >= 0.75
    assert model.figure(HELD_OUT)[1] >= 0.8
    assert torch.equal(weights(model.encoder), before)


@pytest.mark.parametrize(("shots", "is_whitened"), [(15, True), (16, False)])
def test_only_a_few_shot_model_is_whitened(tiny, shots, is_whitened):
    examples = [IntentExample(f"{name} {n}", name) for name in ("cat", "mat") for n in range(shots)]
    model = built("intent", examples * 2, tiny.encoder)
    assert (model.head.whitening is not None) == is_whitened


def test_a_fixed_classifier_takes_no_new_intent(tiny):
    with pytest.raises(InputError, match="--example"):
        built("intent", TRAIN, tiny.encoder, **TUNING).add(intents(2, topics=NEW))


def test_an_intents_name_is_one_more_example(tiny):
    examples = [IntentExample("yes", "theCat"), IntentExample("no", "rain_fell")]
    found = trained("intent", examples, tiny.encoder).predict(["the cat", "rain fell"])
    assert [prediction.intent for prediction in found] == ["theCat", "rain_fell"]
    assert name_as_text("Оплата/card-Arrival?") == "оплата card arrival"


def test_observers_are_the_last_20_positions_of_a_padded_input(tiny):
    model = built("intent", TRAIN, tiny.encoder, use_observers=True, max_seq_length=40).eval()
    texts = ["the cat", "we shop on a mat at six"]
    padded = model.encoder.tokenizer(
        texts, padding="max_length", max_length=40, return_tensors="pt"
    )
    expected = model.encoder.model(**padded).last_hidden_state[:, -20:].mean(1).detach()
    assert model.pooler.encode(texts) == pytest.approx(expected.numpy(), abs=1e-4)


def test_a_confidence_does_not_depend_on_the_batch(tiny):
    model, texts = trained("intent", TRAIN, tiny.encoder), ["a cat", "it is open", "we sat a " * 5]
    alone = [model.predict([text])[0].confidence for text in texts]
    assert [prediction.confidence for prediction in model.predict(texts)] == pytest.approx(
        alone, abs=1e-4
    )


def test_an_intents_probability_is_its_examples_share_of_the_attention():
    examples = torch.tensor([[math.log(1)], [math.log(2)], [math.log(5)]])
    found = shares(torch.ones(1, 1), examples, torch.tensor([1, 0, 1]))
    assert found[0].tolist() == pytest.approx([2 / 8, 6 / 8])


def test_drawn_examples_cover_the_batchs_intents_from_outside_it():
    numbers = [row % 10 for row in range(50)]
    rows_of = [list(range(number, 50, 10)) for number in range(10)]
    for seed in range(20):
        drawn = draw_examples([0, 10, 3, 7], numbers, rows_of, random.Random(seed))
        assert len(set(drawn) - {0, 10, 3, 7}) == len(drawn) == 8
        assert {numbers[row] for row in drawn} >= {0, 3, 7}
    assert draw_examples([0, 1], [0, 1], [[0], [1]], random.Random(0)) == [0, 1]


def test_a_fine_tuned_deberta_is_the_same_once_reloaded(tiny):
    model = trained("intent", TRAIN, tiny.nli, **TUNING)
    model.encoder.save(Path("saved"))
    reloaded, ids = transformers.AutoModel.from_pretrained("saved"), [list(range(5, 15))]
    with torch.no_grad():
        assert torch.allclose(model.encoder(ids), reloaded(torch.tensor(ids))[0], atol=1e-4)
