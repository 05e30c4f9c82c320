import math
import random
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from sklearn.kernel_ridge import KernelRidge
from support.nlu_tasks import built, intents, trained, weights

from sayso.errors import InputError
from sayso.nlu.examples import IntentExample
from sayso.nlu.models import intent_heads
from sayso.nlu.models.intent_heads import KernelHead, draw_examples, left_out_scores, shares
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


def clusters(rows, seed):
    generator, numbers = torch.Generator().manual_seed(seed), torch.arange(rows) % 3
    return torch.randn(rows, 12, generator=generator) + torch.eye(3).repeat(1, 4)[numbers], numbers


def test_the_kernel_head_is_scikit_learns_kernel_ridge():
    (vectors, numbers), (queries, _) = clusters(30, 0), clusters(5, 1)
    head = KernelHead(30, 12, 3)
    head.remember(vectors, numbers)

    def unit_halves(some):
        halves = ((some - vectors.mean(0)) / vectors.std(0)).split(6, dim=1)
        return torch.cat([half / half.norm(dim=1, keepdim=True) for half in halves], 1).numpy()

    # Two unit halves lie 4 - 4 * cosine apart, squared.
    oracle = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / 4)
    scores = oracle.fit(unit_halves(vectors), np.eye(3)[numbers]).predict(unit_halves(queries))
    expected = (head.sharpness * torch.tensor(scores)).softmax(1)
    assert head(queries).numpy() == pytest.approx(expected.numpy(), abs=1e-3)


def test_left_out_scores_equal_refitting_without_the_row(monkeypatch):
    monkeypatch.setattr(intent_heads, "_LEFT_OUT_ROWS", 3)
    vectors, numbers = clusters(12, 0)
    points, targets = vectors.double(), torch.eye(3).double()[numbers]
    kernel = points @ points.T + torch.eye(12)
    found = left_out_scores(torch.linalg.cholesky(kernel), kernel.inverse() @ targets, targets)
    for scores, row in zip(found, (9, 10, 11), strict=True):
        rest = torch.arange(12) != row
        refitted = KernelRidge(alpha=1).fit(points[rest].numpy(), targets[rest].numpy())
        assert scores.numpy() == pytest.approx(refitted.predict(points[[row]].numpy())[0])


def test_shards_agree_with_one_solution_and_confidence_is_near_accuracy(monkeypatch):
    (vectors, numbers), (queries, truth) = clusters(900, 0), clusters(900, 1)
    whole, sharded = KernelHead(900, 12, 3), KernelHead(900, 12, 3)
    whole.remember(vectors, numbers)
    monkeypatch.setattr(intent_heads, "_SHARD_ROWS", 400)
    sharded.remember(vectors, numbers)
    confidence, found = whole(queries).max(1)
    assert (sharded(queries).argmax(1) == found).float().mean() > 0.95
    assert abs(confidence.mean() - (found == truth).float().mean()) < 0.04


def test_a_fine_tuned_deberta_is_the_same_once_reloaded(tiny):
    model = trained("intent", TRAIN, tiny.nli, **TUNING)
    model.encoder.save(Path("saved"))
    reloaded, ids = transformers.AutoModel.from_pretrained("saved"), [list(range(5, 15))]
    with torch.no_grad():
        assert torch.allclose(model.encoder(ids), reloaded(torch.tensor(ids))[0], atol=1e-4)


class OnAppleGpu(torch.Tensor):
    """Lacks the solvers until it is moved to the CPU. What is sent to its device goes to meta."""

    device = torch.device("meta")

    def cpu(self):
        return self.as_subclass(torch.Tensor)

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        assert "cholesky" not in function.__name__
        return super().__torch_function__(function, types, args, kwargs)


def test_the_kernel_is_solved_on_the_cpu_and_sent_back():
    head = KernelHead(6, 4, 3)
    vectors, numbers = torch.randn(6, 4), torch.arange(6) % 3
    head.remember(vectors.as_subclass(OnAppleGpu), numbers.as_subclass(OnAppleGpu))
    assert (head.weights.is_meta, head.sharpness.is_meta) == (True, True)
