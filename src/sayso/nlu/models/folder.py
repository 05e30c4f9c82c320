"""A trained model on disk: nlu.json, heads.safetensors, and encoder/ as transformers saves it."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from sayso.errors import InputError, SaysoError
from sayso.io import strict_json
from sayso.io.atomic import write_text
from sayso.io.download import sha256_of
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.nlu.models.base import KINDS, Model, model_class
from sayso.nlu.models.encoder import Encoder
from sayso.nlu.models.options import Options
from sayso.version import __version__

FORMAT_VERSION = 1
CARD, HEADS, ENCODER = "nlu.json", "heads.safetensors", "encoder"


def _write(model: Model[Any], folder: Path, training: Mapping[str, Any]) -> None:
    model.encoder.save(folder / ENCODER)
    heads = {
        name: tensor.cpu().contiguous()
        for name, tensor in model.state_dict().items()
        if not name.startswith("encoder.")
    }
    (folder / HEADS).write_bytes(save(heads))
    card = {
        "format_version": FORMAT_VERSION,
        "sayso_version": __version__,
        "kind": model.kind,
        "options": asdict(model.options),
        "training": training,
        "heads_sha256": sha256_of(folder / HEADS),
        "labels": model.labels,
    }
    write_text(folder / CARD, strict_json.dumps(card, indent=2) + "\n")


def save_model(model: Model[Any], folder: Path, training: Mapping[str, Any]) -> None:
    """Move the card in last: a folder with a card is whole. `training` says how it was made."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A full disk must not cost the model that is being replaced.
        with TemporaryDirectory(dir=folder, prefix=".saving-") as scratch:
            _write(model, Path(scratch), training)
            (folder / CARD).unlink(missing_ok=True)
            shutil.rmtree(folder / ENCODER, ignore_errors=True)
            for name in (ENCODER, HEADS, CARD):
                Path(scratch, name).replace(folder / name)
    except (OSError, SafetensorError) as error:
        raise SaysoError(f"{folder} could not be written ({error}). Run it again.") from error


def read_card(folder: Path) -> dict[str, Any]:
    path = folder / CARD
    try:
        card: dict[str, Any] = json.loads(path.read_bytes())
        if card["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} is in format {card['format_version']}. Upgrade sayso to read it."
            )
        Options(**card["options"])
        is_whole = card["kind"] in KINDS and all(
            isinstance(card[key], dict) for key in ("training", "labels")
        )
    except OSError:
        raise InputError(
            f"{folder} has no {CARD}. Give a folder that `sayso nlu train` has finished writing."
        ) from None
    except (KeyError, RecursionError, TypeError, ValueError):
        is_whole = False
    if not is_whole:
        raise InputError(f"{path} is damaged. Restore it, or train again.")
    return card


def load_model(folder: Path, hardware: Hardware) -> Model[Any]:
    card, heads = read_card(folder), folder / HEADS
    if not heads.is_file() or sha256_of(heads) != card.get("heads_sha256"):
        raise InputError(
            f"{heads} is missing, or is not the file that {CARD} lists. Restore it, or train again."
        )
    options = Options(**card["options"])
    encoder = Encoder(locate(str((folder / ENCODER).resolve())), options, hardware)
    try:
        model = model_class(card["kind"])(encoder, options, card["labels"])
        model.load_state_dict(encoder.state_dict(prefix="encoder.") | load_file(heads))
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise InputError(
            f"{folder / CARD} does not fit the weights beside it. Restore it, or train again."
        ) from None
    return model.to(encoder.device).eval()
