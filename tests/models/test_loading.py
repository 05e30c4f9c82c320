import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sayso import SaysoError
from sayso.models.batching import map_in_batches
from sayso.models.hardware import Hardware
from sayso.models.locate import locate


@given(st.lists(st.text("ab", max_size=12)), st.integers(1, 30))
def test_batches_keep_order_respect_the_budget_and_compute_duplicates_once(texts, budget):
    seen = []

    def shout(batch):
        assert len(batch) == 1 or len(batch) * max(map(len, batch)) <= budget
        seen.extend(batch)
        return [text.upper() for text in batch]

    assert map_in_batches(shout, texts, length=len, budget=budget) == [t.upper() for t in texts]
    assert sorted(seen) == sorted(set(texts))


@pytest.mark.parametrize(
    ("gpus", "mps", "wanted", "chosen"),
    [
        (0, False, "auto", "cpu"),
        (0, True, "auto", "mps"),
        (2, True, "auto", "cuda:0"),
        (2, False, "cuda:1", "cuda:1"),
        (2, False, "cpu", "cpu"),
    ],
)
def test_choice_of_device(monkeypatch, gpus, mps, wanted, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert Hardware(wanted).torch_device() == chosen


def test_an_absent_device_is_an_error_not_a_fallback():
    with pytest.raises(SaysoError, match="cuda:99 is not available"):
        Hardware("cuda:99").torch_device()


def test_a_folders_identity_follows_its_content_not_its_path(tiny, tmp_path):
    copy = shutil.copytree(tiny.nli, tmp_path / "copy")
    assert locate(str(copy)).identity == locate(tiny.nli).identity
    assert locate(tiny.second_nli).identity != locate(tiny.nli).identity


def test_pickled_weights_are_refused(tiny, tmp_path):
    copy = shutil.copytree(tiny.nli, tmp_path / "copy")
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(SaysoError, match="no safetensors weights"):
        locate(str(copy))


def test_a_missing_model_gets_one_line_on_how_to_get_it():
    with pytest.raises(SaysoError, match="hf download example/not-on-disk") as raised:
        locate("example/not-on-disk")
    assert "\n" not in str(raised.value)


def test_a_mistyped_folder_is_not_taken_for_a_hub_id():
    with pytest.raises(SaysoError, match="no model folder"):
        locate("./models/mine")
