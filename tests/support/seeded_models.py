"""Tiny models whose weights follow from their names alone, whatever the libraries or processor."""

import zlib
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from sayso.metrics.options import declared_options
from sayso.models.locate import locate
from sayso.models.weights import Weights, fingerprint, save_weights
from support.tiny_models import TinyModels
from support.tiny_training import with_tiny_models

_MOST_VALUES = 200


def drawn(name, shape, spread):
    """NumPy promises that RandomState's numbers never change."""
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    return torch.tensor(spread * values, dtype=torch.float32)


def _tensor(name, shape, spread):
    if len(shape) > 1:
        return drawn(name, shape, spread)
    return drawn(name, shape, 0.05) + (1 if name.endswith("weight") else 0)


class SeededModels(TinyModels):
    def _save(self, name, *arguments, **options):
        folder = super()._save(name, *arguments, **options)
        path = Path(folder, "model.safetensors")
        shapes = {key: tensor.shape for key, tensor in load_file(path).items()}
        path.unlink()
        tensors = {key: _tensor(f"{name}.{key}", shape, 0.4) for key, shape in shapes.items()}
        save_file(tensors, path, {"format": "pt"})
        return folder


def _described(name, tensor):
    """Keep counts and scales, which mean something. Of a layer, keep only the shape."""
    if not tensor.is_floating_point() and tensor.numel() > _MOST_VALUES:
        return {"packaged": len(tensor)}
    # A random encoder finds all texts alike, so trained shares of that would saturate scores.
    is_scale = tensor.dim() < 2 and tensor.numel() <= _MOST_VALUES
    is_scale = is_scale and "bias" not in name and not name.endswith(("share", "trust"))
    is_kept = is_scale or not tensor.is_floating_point()
    return {"values": tensor.tolist()} if is_kept else list(tensor.shape)


def layout_of(spec):
    """Describe a trained folder in a few lines. Training anew would vary with the processor."""
    stored = Weights.open(Path(spec.rpartition(":weights=")[2]))
    files = {
        name: {key: _described(key, tensor) for key, tensor in stored.tensors(name).items()}
        for name in (file.removesuffix(".safetensors") for file in stored.card["files"])
    }
    options = {k: v for k, v in stored.card["options"].items() if not k.endswith("model")}
    return {"options": options, "constants": stored.constants, "files": files}


def _rebuilt(metric, file, key, described):
    if isinstance(described, list):
        return _tensor(f"{file}.{key}", described, 0.6 / max([16, *described[-1:]]) ** 0.5)
    if "packaged" in described:
        return type(metric)().stored.tensors(file)[key][: described["packaged"]]
    if "used" in described:  # Of a list that is no longer packaged, what the golden rows need.
        return torch.tensor([described["used"].get(str(at), -1) for at in range(described["size"])])
    return torch.tensor(described["values"])


def with_seeded_weights(metric, layout, models, folder):
    """Write a learned metric, with a folder of that layout in place of its packaged weights."""
    bases = {
        name: models.standing_in(option.default)
        for name, option in declared_options(metric).items()
        if name in metric.trained_options and name.endswith("model") and option.default
    }
    card = {
        "metric": metric.name,
        "options": layout["options"] | bases,
        "models": {name: fingerprint(locate(base)) for name, base in bases.items()},
        "constants": layout["constants"],
    }
    files = {
        file: {key: _rebuilt(metric, file, key, tensor) for key, tensor in tensors.items()}
        for file, tensors in layout["files"].items()
    }
    save_weights(folder, card, files)
    return f"{with_tiny_models(metric, models)}:weights={folder}"
