"""LoRA adapters on a private copy of a model, which `models.adapted` merges for scoring."""

import warnings

import torch
from peft import LoraConfig, inject_adapter_in_model
from transformers.pytorch_utils import Conv1D

from sayso.models.adapted import layer_number


def add_adapter(
    model: torch.nn.Module, *, rank: int, top_layers: int | None = None, skip: tuple[str, ...] = ()
) -> None:
    """Freeze a transformers model, but for adapters on the linear maps in its (top) layers.

    Training costs nothing backwards below those layers. Dropout is turned off, since it is slow on
    a CPU and a low rank already guards against overfitting. `skip` holds the ends of the names of
    maps to leave alone.
    """
    linear = {
        name: number
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear | Conv1D)
        and not name.endswith(skip)
        and (number := layer_number(name)) is not None
    }
    lowest = max(linear.values()) + 1 - top_layers if top_layers else 0
    targets = [name for name, number in linear.items() if number >= lowest]
    with warnings.catch_warnings(action="ignore"):  # GPT-2's transposed weights, which peft mends.
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=targets), model)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0


def adapter_tensors(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {
        name.replace(".default.weight", ""): parameter.detach()
        for name, parameter in model.named_parameters()
        if ".lora_" in name
    }
