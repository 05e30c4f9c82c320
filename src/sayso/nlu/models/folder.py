"""A trained model on disk: nlu.json, heads.safetensors, and encoder/ or the name of one."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sayso.errors import InputError, SaysoError
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles, locate
from sayso.models.trained_folder import FolderFormat, read_tensors, write_tensors
from sayso.models.weights import fingerprint
from sayso.nlu.models.base import KINDS, Model, model_class
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.options import NluOptions

CARD, HEADS, ENCODER = "nlu.json", "heads.safetensors", "encoder"
NLU_FOLDER = FolderFormat(
    command="sayso nlu train",
    card=CARD,
    required={"kind": str, "options": dict, "training": dict, "labels": dict},
    work_folder="unfinished",
    replaces=(ENCODER, HEADS, "unfinished"),
)


def save_model(
    model: Model[Any], folder: Path, training: Mapping[str, Any], *, encoder_name: str | None = None
) -> None:
    """`training` says how it was made. With `encoder_name`, the encoder is named and not copied."""
    heads = {k: tensor for k, tensor in model.state_dict().items() if not k.startswith("encoder.")}
    with NLU_FOLDER.writing(folder) as new:
        card = {
            "kind": model.kind,
            "options": asdict(model.options),
            "training": training,
            "heads_sha256": write_tensors(new / HEADS, heads),
            "labels": model.labels,
        }
        if encoder_name:
            card["encoder"] = {
                "name": encoder_name,
                "fingerprint": fingerprint(model.encoder.files),
            }
        else:
            model.encoder.save(new / ENCODER)
        NLU_FOLDER.write_card(new, card)
    if encoder_name:
        shutil.rmtree(folder / ENCODER, ignore_errors=True)  # That of the model it replaces.


def read_card(folder: Path) -> dict[str, Any]:
    card = NLU_FOLDER.read_card(folder)
    try:
        KINDS[card["kind"]], NluOptions(**card["options"])
    except (KeyError, TypeError, ValueError):
        raise NLU_FOLDER.damaged(folder) from None
    return card


def encoder_of(folder: Path) -> ModelFiles:
    """Find the folder's own encoder, or the one that its card names."""
    if (named := read_card(folder).get("encoder")) is None:
        return locate(str((folder / ENCODER).resolve()))
    if not isinstance(named, dict) or not isinstance(name := named.get("name"), str):
        raise NLU_FOLDER.damaged(folder)
    remedy = f'Put the right folder or owner/model@COMMIT under "encoder" in {folder / CARD}.'
    try:
        files = locate(name)
    except SaysoError as error:
        reason = f"{folder} refers to the encoder {name}, which is not at hand. {remedy}"
        raise type(error)(f"{reason} {error}") from None
    if fingerprint(files) != named.get("fingerprint"):
        raise InputError(f"{name} is not the encoder that {folder} was trained on. {remedy}")
    return files


def load_model(folder: Path, hardware: Hardware) -> Model[Any]:
    card = read_card(folder)
    heads = read_tensors(folder / HEADS, card.get("heads_sha256"))
    options = NluOptions(**card["options"])
    encoder = TrainableEncoder(encoder_of(folder), options, hardware)
    try:
        model = model_class(card["kind"])(encoder, options, card["labels"])
        model.load_state_dict(encoder.state_dict(prefix="encoder.") | heads)
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise NLU_FOLDER.damaged(folder, "does not fit the weights beside it") from None
    return model.to(encoder.device).eval()
