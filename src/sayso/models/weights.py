"""A folder of weights that sayso trained: card.json, beside safetensors files."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sayso.errors import InputError
from sayso.io import strict_json
from sayso.io.atomic import atomic_writer, together, write_text
from sayso.io.download import sha256_of
from sayso.models.locate import ModelFiles, content_hash

if TYPE_CHECKING:
    import torch

FORMAT_VERSION = 1
CARD = "card.json"
_SAMPLE_BYTES = 1024


@dataclass(frozen=True)
class Weights:
    folder: Path
    card: Mapping[str, Any]

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / CARD
        try:
            card = json.loads(path.read_bytes())
            version = int(card["format_version"])
        except OSError:
            raise InputError(
                f"{folder} has no {CARD}. Give a folder that `sayso train` has finished writing."
            ) from None
        except (KeyError, RecursionError, TypeError, ValueError):
            raise InputError(f"{path} is damaged. Restore it, or train again.") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path} is in format {version}. Upgrade sayso to read it.")
        kinds = {"metric": str, "options": dict, "models": dict, "constants": dict, "files": dict}
        for key, kind in kinds.items():
            if not isinstance(card.get(key), kind):
                raise InputError(f"{path} has no valid {key!r}. Restore it, or train again.")
        return cls(folder, card)

    @property
    def constants(self) -> Mapping[str, Any]:
        constants: Mapping[str, Any] = self.card["constants"]
        return constants

    @property
    def identity(self) -> str:
        """A hash of what changes scores, so that rewording a card costs no rescoring."""
        numbers = json.dumps([self.card["files"], self.constants], sort_keys=True)
        return hashlib.sha256(numbers.encode()).hexdigest()[:12]

    def tensors(self, name: str) -> "dict[str, torch.Tensor]":
        """Read one of the files, with half precision widened."""
        from safetensors.torch import load_file

        path = self.folder / f"{name}.safetensors"
        if not path.is_file() or sha256_of(path) != self.card["files"].get(path.name):
            raise InputError(
                f"{path} is missing, or is not the file that its card lists. "
                "Restore it, or train again."
            )
        stored = load_file(path).items()
        return {key: one.float() if one.is_floating_point() else one for key, one in stored}


def save_weights(
    folder: Path, card: Mapping[str, Any], files: "Mapping[str, Mapping[str, torch.Tensor]]"
) -> Weights:
    """Write tensors in half precision, and their card. A failure leaves what was there."""
    from safetensors.torch import save

    listed = {}
    with together():
        for name, tensors in files.items():
            narrow = {
                k: one.half() if one.is_floating_point() else one for k, one in tensors.items()
            }
            content = save({key: one.cpu().contiguous() for key, one in narrow.items()})
            with atomic_writer(folder / f"{name}.safetensors") as stream:
                stream.write(content)
            listed[f"{name}.safetensors"] = hashlib.sha256(content).hexdigest()
        whole = {"format_version": FORMAT_VERSION, **card, "files": listed}
        write_text(folder / CARD, strict_json.dumps(whole, indent=2) + "\n")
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
