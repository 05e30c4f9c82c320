"""The folders that training writes: a JSON card, and safetensors files whose checksums it lists."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from sayso.errors import InputError, SaysoError
from sayso.io import strict_json
from sayso.io.atomic import check_output, write_text
from sayso.io.download import sha256_of
from sayso.version import __version__

if TYPE_CHECKING:
    import torch

FORMAT_VERSION = 1


@dataclass(frozen=True)
class FolderFormat:
    command: str
    card: str
    """The card's file name. A folder that has its card is whole."""
    required: Mapping[str, type]
    """Keys of the card, with their types."""
    work_folder: str
    """Holds what lets a killed run go on."""
    replaces: tuple[str, ...]
    """Patterns for what else training may replace in the folder."""

    def check_output(self, folder: Path, *, overwrite: bool) -> None:
        """Refuse to replace a model or a file unasked, or a subfolder that is not sayso's."""
        check_output(folder / self.card)
        remedy = "Choose another output folder, or replace it with --overwrite."
        if (folder / self.card).exists():
            if not overwrite:
                raise InputError(f"{folder} holds another model already. {remedy}")
        elif not (folder / self.work_folder / self.card).exists():
            for path in (path for pattern in self.replaces for path in folder.glob(pattern)):
                if path.is_dir():
                    raise InputError(f"{path} would be replaced. Choose another output folder.")
                if not overwrite:
                    raise InputError(f"{path} would be replaced. {remedy}")

    def damaged(self, folder: Path, fault: str = "is damaged") -> InputError:
        return InputError(f"{folder / self.card} {fault}. Restore it, or train again.")

    def read_card(self, folder: Path) -> dict[str, Any]:
        path = folder / self.card
        try:
            card: dict[str, Any] = json.loads(path.read_bytes())
            version = int(card["format_version"])
        except OSError:
            raise InputError(
                f"{folder} has no {self.card}. Give a folder that `{self.command}` has finished "
                "writing."
            ) from None
        except (KeyError, OverflowError, RecursionError, TypeError, ValueError):
            raise self.damaged(folder) from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path} is in format {version}. Upgrade sayso to read it.")
        for key, kind in self.required.items():
            if not isinstance(card.get(key), kind):
                raise self.damaged(folder, f"has no valid {key!r}")
        return card

    def write_card(self, folder: Path, card: Mapping[str, Any]) -> None:
        whole = {"format_version": FORMAT_VERSION, "sayso_version": __version__, **card}
        write_text(folder / self.card, strict_json.dumps(whole, indent=2) + "\n")

    @contextmanager
    def writing(self, folder: Path) -> Iterator[Path]:
        """Yield a folder to fill, and then move its content in. A failure leaves what was there."""
        from safetensors import SafetensorError

        try:
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder, prefix=".saving-") as scratch:
                yield Path(scratch)
                (folder / self.card).unlink(missing_ok=True)
                for path in sorted(
                    Path(scratch).iterdir(), key=lambda entry: entry.name == self.card
                ):
                    shutil.rmtree(folder / path.name, ignore_errors=True)
                    path.replace(folder / path.name)
        except (OSError, SafetensorError) as error:
            raise SaysoError(f"{folder} could not be written ({error}). Run it again.") from error
        shutil.rmtree(folder / self.work_folder, ignore_errors=True)


def read_tensors(path: Path, sha256: object) -> "dict[str, torch.Tensor]":
    from safetensors.torch import load_file

    if not path.is_file() or sha256_of(path) != sha256:
        raise InputError(
            f"{path} is missing, or is not the file that its card lists. "
            "Restore it, or train again."
        )
    return load_file(path)


def write_tensors(path: Path, tensors: "Mapping[str, torch.Tensor]") -> str:
    """Return the file's checksum."""
    from safetensors.torch import save

    content = save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})
    path.write_bytes(content)
    return hashlib.sha256(content).hexdigest()
