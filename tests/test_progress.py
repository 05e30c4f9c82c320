import logging

import pytest
import torch

from sayso import progress
from sayso.progress import showing_progress
from sayso.training.trainer import Schedule, fit


def train():
    model = torch.nn.Linear(1, 1)
    schedule = Schedule(epochs=2, batch_size=2, learning_rate=0.1)
    fit(model, range(6), lambda *_: model.weight.sum(), schedule, "[head]", validate=lambda: 0.5)


def test_training_has_a_bar_in_a_terminal(monkeypatch, capsys):
    for name, value in {"TTY_COMPATIBLE": "1", "FORCE_COLOR": "1", "COLUMNS": "150"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("TERM", "xterm")
    train()
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("[head]", "━", "6/6", "epoch 2 of 2"))


@pytest.mark.parametrize(("seconds", "lines"), [(30, 0), (-1, 6)])
def test_a_log_gets_a_line_now_and_then(seconds, lines, monkeypatch, caplog):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", seconds)
    with caplog.at_level(logging.INFO, "sayso"):
        train()
    assert len(caplog.messages) == lines
    last = "[head]: 6 of 6 batches, epoch 2 of 2, last validation 0.5000"
    assert (last in caplog.text) == bool(lines)


def test_an_inner_step_joins_the_open_display():
    with showing_progress() as outer, showing_progress() as inner:
        assert inner is outer
    with showing_progress() as later:
        assert later is not outer
