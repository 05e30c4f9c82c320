from dataclasses import replace
from pathlib import Path

import pytest
import torch

from sayso.errors import InputError, SaysoError
from sayso.training import trainer
from sayso.training.trainer import Schedule, fit

POINTS = [(x / 10, 3 * x / 10 - 1) for x in range(-20, 20)]
SCHEDULE = Schedule(epochs=4, batch_size=8, learning_rate=0.1, warmup=0.1, decay=True, clip=5)
SNAPSHOT = Path("run.safetensors")


def line(dropout=0.0):
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Dropout(dropout), torch.nn.Linear(1, 1))


def squared_error(model, *, noise=0.0, calls=None, killed_at=None):
    def loss(batch, step):
        if calls is not None:
            calls.append(batch)
            if len(calls) == killed_at:
                raise KeyboardInterrupt
        x, y = torch.tensor(batch).T.unsqueeze(-1)
        return (model(x) - y - noise * step.random.random()).square().mean()

    return loss


def fitted(model):
    return [one.item() for one in model.parameters()]


def noisy_run(schedule=SCHEDULE, *, calls=None, killed_at=None, **options):
    model = line(dropout=0.3)
    loss = squared_error(model, noise=1, calls=calls, killed_at=killed_at)
    fit(model, POINTS, loss, schedule, validate=lambda: -abs(fitted(model)[0] - 1), **options)
    return fitted(model)


def test_it_finds_the_line():
    model = line()
    fit(model, POINTS, squared_error(model), replace(SCHEDULE, epochs=60))
    assert fitted(model) == pytest.approx([3, -1], abs=0.01)
    assert not model.training


def test_the_seed_decides_the_result():
    assert noisy_run() == noisy_run() != noisy_run(replace(SCHEDULE, seed=1))


@pytest.mark.parametrize("killed_at", [3, 6, 19])
def test_a_resumed_run_equals_a_whole_one_and_repeats_nothing(killed_at, monkeypatch):
    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_SNAPSHOTS", 0)
    with pytest.raises(KeyboardInterrupt):
        noisy_run(snapshot=SNAPSHOT, calls=[], killed_at=killed_at)
    calls = []
    assert noisy_run(snapshot=SNAPSHOT, calls=calls) == noisy_run()
    assert len(calls) == 20 - (killed_at - 1)


def test_a_finished_stage_is_not_run_again():
    first, calls = noisy_run(snapshot=SNAPSHOT), []
    assert noisy_run(snapshot=SNAPSHOT, calls=calls) == first
    assert not calls


@pytest.mark.parametrize("fault", ["other data", "damaged"])
def test_a_snapshot_that_does_not_fit_is_not_used(fault, caplog):
    noisy_run(snapshot=SNAPSHOT, identity="old")
    if fault == "damaged":
        SNAPSHOT.write_bytes(SNAPSHOT.read_bytes()[:50])
    calls = []
    noisy_run(snapshot=SNAPSHOT, calls=calls, identity="old" if fault == "damaged" else "new")
    assert len(calls) == 20
    assert fault in caplog.text


def test_it_stops_early_and_keeps_the_best_epoch():
    model, seen, figures = line(), [], iter([1, 3, 2, 2.5, 9])

    def validate():
        seen.append(fitted(model))
        return next(figures)

    schedule = replace(SCHEDULE, epochs=9, patience=2)
    outcome = fit(model, POINTS, squared_error(model), schedule, validate=validate)
    assert (outcome.epochs, outcome.figures) == (4, [1, 3, 2, 2.5])
    assert fitted(model) == seen[1] != seen[3]


def test_accumulated_batches_equal_one_large_batch():
    whole, pieces = line(), line()
    fit(whole, POINTS, squared_error(whole), replace(SCHEDULE, batch_size=40))
    fit(pieces, POINTS, squared_error(pieces), replace(SCHEDULE, batch_size=10, accumulate=4))
    assert fitted(pieces) == pytest.approx(fitted(whole), abs=1e-5)


def test_batches_by_length_hold_each_example_once():
    model, calls = line(), []
    loss = squared_error(model, calls=calls)
    fit(model, POINTS, loss, replace(SCHEDULE, epochs=1), length=lambda point: point[0])
    assert sorted(calls) == [POINTS[start : start + 8] for start in range(0, 40, 8)]


def test_a_parameter_can_have_its_own_rate():
    model = line()
    weight, bias = fitted(model)
    fit(model, POINTS, squared_error(model), replace(SCHEDULE, rates={"1.bias": 0.0}))
    assert fitted(model)[0] != weight
    assert fitted(model)[1] == bias


def test_no_examples_and_a_diverging_loss_are_errors():
    model = line()
    with pytest.raises(InputError, match="no examples"):
        fit(model, [], squared_error(model), SCHEDULE)
    with pytest.raises(SaysoError, match="lower learning rate"):
        fit(model, [(1.0, float("inf"))], squared_error(model), SCHEDULE)
