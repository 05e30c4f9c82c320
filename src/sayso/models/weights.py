"""A folder of weights that sayso trained: card.json, beside safetensors files."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sayso.errors import InputError
from sayso.models.locate import ModelFiles, content_hash
from sayso.models.trained_folder import FolderFormat, read_tensors, write_tensors

if TYPE_CHECKING:
    import torch

CARD = "card.json"
METRIC_FOLDER = FolderFormat(
    command="sayso train",
    card=CARD,
    required={"metric": str, "options": dict, "models": dict, "constants": dict, "files": dict},
    work_folder="sayso-unfinished",
    replaces=("*.safetensors",),
)
_SAMPLE_BYTES = 1024


@dataclass(frozen=True)
class Weights:
    folder: Path
    card: Mapping[str, Any]
    lender: Path | None = None
    """A folder whose card may list, with the same checksum, a file that this one lacks."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, METRIC_FOLDER.read_card(folder))

    @property
    def constants(self) -> Mapping[str, Any]:
        constants: Mapping[str, Any] = self.card["constants"]
        return constants

    @property
    def identity(self) -> str:
        """A hash of what changes scores, so that rewording a card costs no rescoring."""
        numbers = json.dumps([self.card["files"], self.constants], sort_keys=True)
        return hashlib.sha256(numbers.encode()).hexdigest()[:12]

    def has(self, name: str) -> bool:
        return f"{name}.safetensors" in self.card["files"]

    def tensors(self, name: str) -> "dict[str, torch.Tensor]":
        """Read one of the files, with half precision widened."""
        file = f"{name}.safetensors"
        path, checksum = self.folder / file, self.card["files"].get(file)
        lender = self.lender if not path.exists() else None
        if lender and checksum and Weights.open(lender).card["files"].get(file) == checksum:
            path = lender / file
        stored = read_tensors(path, checksum).items()
        return {
            key: tensor.float() if tensor.is_floating_point() else tensor for key, tensor in stored
        }


def save_weights(
    folder: Path, card: Mapping[str, Any], files: "Mapping[str, Mapping[str, torch.Tensor]]"
) -> Weights:
    """Write tensors in half precision, and their card."""
    listed = {}
    with METRIC_FOLDER.writing(folder) as new:
        for name, tensors in files.items():
            half = {
                k: tensor.half() if tensor.is_floating_point() else tensor
                for k, tensor in tensors.items()
            }
            listed[f"{name}.safetensors"] = write_tensors(new / f"{name}.safetensors", half)
        METRIC_FOLDER.write_card(new, {**card, "files": listed})
    return Weights.open(folder)


def _matrix_samples(path: Path) -> Iterator[bytes]:
    """Yield a stretch from the middle of each matrix in a numbered layer."""
    with path.open("rb") as stream:
        size = min(int.from_bytes(stream.read(8), "little"), path.stat().st_size)
        for name, tensor in json.loads(stream.read(size)).items():
            if re.search(r"\.\d+\.", name) and len(tensor["shape"]) == 2:
                start, end = tensor["data_offsets"]
                stream.seek(8 + size + (start + end) // 2)
                yield stream.read(min(_SAMPLE_BYTES, (end - start) // 2))


def fingerprint(files: ModelFiles) -> str:
    """Recognise a model by its layers, under any name and whichever head it was saved with."""
    if files.is_pickled:  # Only loading it would show where its layers lie.
        return content_hash(sorted(files.folder.glob("pytorch_model*.bin")))
    samples: list[bytes] = []
    for path in files.folder.glob("model*.safetensors"):
        try:
            samples += _matrix_samples(path)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged. Delete it, and get the model again.") from None
    return hashlib.sha256(b"".join(sorted(samples))).hexdigest()[:12]
