"""A model with a LoRA adapter folded into its weights, so that scoring costs nothing extra."""

import re
from collections.abc import Mapping

import torch

from sayso.models.checkpoint import Checkpoint
from sayso.models.locate import ModelFiles


def layer_number(module_name: str) -> int | None:
    found = re.search(r"\.(\d+)\.", module_name)
    return int(found[1]) if found else None


def load_adapted(
    files: ModelFiles, auto_class: str, device: str, tensors: Mapping[str, torch.Tensor]
) -> Checkpoint:
    """Load a private copy, since others share the plain model. Other tensors are passed over."""
    checkpoint = Checkpoint(files, auto_class, device)
    for key, down in tensors.items():
        if key.endswith(".lora_A"):
            name = key.removesuffix(".lora_A")
            layer = checkpoint.model.get_submodule(name)
            change = (tensors[f"{name}.lora_B"] @ down).to(device)
            # GPT-2 keeps its matrices transposed.
            change = change if isinstance(layer, torch.nn.Linear) else change.T
            layer.weight.data = layer.weight.data + change
    return checkpoint
