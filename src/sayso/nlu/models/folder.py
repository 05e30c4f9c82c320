"""A trained model on disk: nlu.json, heads.safetensors, and encoder/ as transformers saves it."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.trained_folder import FolderFormat, read_tensors, write_tensors
from sayso.nlu.models.base import KINDS, Model, model_class
from sayso.nlu.models.encoder import Encoder
from sayso.nlu.models.options import Options

CARD, HEADS, ENCODER = "nlu.json", "heads.safetensors", "encoder"
NLU_FOLDER = FolderFormat(
    command="sayso nlu train",
    card=CARD,
    required={"kind": str, "options": dict, "training": dict, "labels": dict},
    work_folder="unfinished",
    replaces=(ENCODER, HEADS, "unfinished"),
)


def save_model(model: Model[Any], folder: Path, training: Mapping[str, Any]) -> None:
    """`training` says how it was made."""
    heads = {k: one for k, one in model.state_dict().items() if not k.startswith("encoder.")}
    with NLU_FOLDER.writing(folder) as new:
        model.encoder.save(new / ENCODER)
        card = {
            "kind": model.kind,
            "options": asdict(model.options),
            "training": training,
            "heads_sha256": write_tensors(new / HEADS, heads),
            "labels": model.labels,
        }
        NLU_FOLDER.write_card(new, card)


def read_card(folder: Path) -> dict[str, Any]:
    card = NLU_FOLDER.read_card(folder)
    try:
        KINDS[card["kind"]], Options(**card["options"])
    except (KeyError, TypeError, ValueError):
        raise NLU_FOLDER.damaged(folder) from None
    return card


def load_model(folder: Path, hardware: Hardware) -> Model[Any]:
    card = read_card(folder)
    heads = read_tensors(folder / HEADS, card.get("heads_sha256"))
    options = Options(**card["options"])
    encoder = Encoder(locate(str((folder / ENCODER).resolve())), options, hardware)
    try:
        model = model_class(card["kind"])(encoder, options, card["labels"])
        model.load_state_dict(encoder.state_dict(prefix="encoder.") | heads)
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise NLU_FOLDER.damaged(folder, "does not fit the weights beside it") from None
    return model.to(encoder.device).eval()
