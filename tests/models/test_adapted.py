import pytest
import torch

from sayso.models.adapted import load_adapted
from sayso.models.checkpoint import Checkpoint, load
from sayso.models.locate import locate
from sayso.training.adapters import adapter_tensors, add_adapter


@pytest.mark.parametrize("kind", ["encoder", "causal_lm"])
def test_a_merged_adapter_computes_what_peft_does_and_spares_the_shared_model(tiny, kind):
    files, ids = locate(getattr(tiny, kind)), torch.tensor([[5, 6, 7, 8]])
    shared = load(files, "AutoModel", "cpu").model
    plain = shared(ids).last_hidden_state
    training = Checkpoint(files, "AutoModel", "cpu").model
    add_adapter(training, rank=2, top_layers=1)
    learning = {name: one for name, one in training.named_parameters() if one.requires_grad}
    assert learning
    assert all(".1." in name and "lora" in name for name in learning)
    for parameter in learning.values():
        torch.nn.init.normal_(parameter, std=0.3)
    merged = load_adapted(files, "AutoModel", "cpu", adapter_tensors(training)).model
    expected = training.eval()(ids).last_hidden_state
    assert torch.allclose(merged(ids).last_hidden_state, expected, atol=1e-4)
    assert not torch.allclose(expected, plain, atol=1e-2)
    assert torch.equal(shared(ids).last_hidden_state, plain)
