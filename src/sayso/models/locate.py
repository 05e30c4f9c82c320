"""From a hub id or a folder to files on disk, without importing torch."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sayso.errors import InputError, SaysoError
from sayso.io.atomic import is_disk_full
from sayso.io.download import sha256_of
from sayso.io.folders import is_offline
from sayso.models.fingerprints import warn_if_changed
from sayso.notices import inform

# No code: a model's repository is not trusted to run anything.
_SETTINGS_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHT_FILES = ["model*.safetensors"]
_PICKLED_FILES = ["pytorch_model*.bin"]
_SAFETENSORS, _PICKLE = "model.safetensors", "pytorch_model.bin"
# Asked for by name, as from_pretrained does, since some mirrors serve files but no listing.
_HUB_SETTINGS = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "tokenizer.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "spm.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "tokenizer.model",
)
_LARGEST_HEADER = 100_000_000


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    identity: str
    """The hub id and commit, or a hash of a folder's files: what a signature calls the model."""

    @property
    def is_pickled(self) -> bool:
        return not _has_weights(self.folder, _SAFETENSORS)


def locate(name: str) -> ModelFiles:
    """Find a folder, `owner/model` or `owner/model@revision`. A copy on disk is used first."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        _check_complete(name, folder)
        _check_intact(name, folder, "Restore the file, or save the model again.")
        identity = content_hash(files_in(folder, _WEIGHT_FILES))
        return ModelFiles(name, folder.resolve(), f"folder@{identity}")
    repository, _, revision = name.partition("@")
    if name.startswith((".", "/", "~")) or repository.count("/") > 1 or "\\" in name:
        raise InputError(f"There is no model folder {name}. Give a folder, or a hub id.")
    folder = _hub_folder(repository, revision or None)
    _check_complete(name, folder)
    _check_intact(name, folder, f"Delete the folder {folder.parents[1]}, to download it again.")
    found = ModelFiles(repository, folder, f"{repository}@{folder.name[:12]}")
    if not revision:
        kind = _PICKLE if found.is_pickled else _SAFETENSORS
        warn_if_changed(repository, folder / _weight_names(folder, kind)[0])
    return found


def files_in(folder: Path, weights: Sequence[str] = ("*.safetensors",)) -> list[Path]:
    """List what is read from a folder that holds a model, or trained weights."""
    pickled = () if _has_weights(folder, _SAFETENSORS) else _PICKLED_FILES
    globs = (*_SETTINGS_FILES, *weights, *pickled)
    return sorted({path for glob in globs for path in folder.glob(glob)})


def content_hash(files: Sequence[Path]) -> str:
    return _content_hash(
        tuple((path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    )


@cache
def _content_hash(stamps: tuple[tuple[Path, int, int], ...]) -> str:
    listing = "".join(f"{path.name} {sha256_of(path)}\n" for path, _, _ in stamps)
    return hashlib.sha256(listing.encode()).hexdigest()[:12]


def _allowed_formats() -> list[str]:
    allows_pickle = os.environ.get("SAYSO_ALLOW_PICKLE", "").lower() in ("1", "true", "yes")
    return [_SAFETENSORS, _PICKLE] if allows_pickle else [_SAFETENSORS]


def _weight_names(folder: Path, kind: str) -> list[str]:
    index = folder / f"{kind}.index.json"
    try:
        shards = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else None
        return sorted(set(map(str, shards or [kind])))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{index} is damaged. Delete it, and get the model again.") from None


def _has_weights(folder: Path, kind: str) -> bool:
    return all((folder / name).is_file() for name in _weight_names(folder, kind))


def _has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(glob)) for glob in ("tokenizer.json", "vocab.*", "*.model"))


def _missing_piece(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not any(_has_weights(folder, kind) for kind in _allowed_formats()):
        return "weights"
    return None if _has_tokenizer(folder) else "tokenizer"


def _check_complete(name: str, folder: Path) -> None:
    missing = _missing_piece(folder)
    if missing == "weights" and _PICKLE not in _allowed_formats():
        raise InputError(
            f"The model {name} has no safetensors weights. If it has a {_PICKLE} and you trust "
            "its makers, set SAYSO_ALLOW_PICKLE=1 to read the tensors in that."
        )
    if missing:
        raise InputError(
            f"The model {name} has no {missing}. Save the model and its tokenizer to a folder "
            "with save_pretrained, and give that folder."
        )


def _is_intact(path: Path) -> bool:
    """Notice a file that was cut short or overwritten, without reading all the weights."""
    size = path.stat().st_size
    try:
        with path.open("rb") as stream:
            if path.name == "tokenizer.json":  # Too large to parse for a run that is all cached.
                stream.seek(max(0, size - 16))
                return stream.read().rstrip().endswith(b"}")
            if path.suffix == ".json":
                return isinstance(json.load(stream), dict)
            header_size = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(min(header_size, _LARGEST_HEADER)))
        header.pop("__metadata__", None)
        end: int = max(tensor["data_offsets"][1] for tensor in header.values())
        return size == 8 + header_size + end
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        return False


def _check_intact(name: str, folder: Path, remedy: str) -> None:
    globs = ("config.json", "tokenizer*.json", *_WEIGHT_FILES)
    for path in (found for glob in globs for found in folder.glob(glob)):
        if not _is_intact(path):
            raise InputError(
                f"The model {name} could not be loaded: its {path.name} is damaged. {remedy}"
            )


def _status_of(error: BaseException) -> int | None:
    """The client wraps a mirror's bare 404 in the error that it raises for a lost connection."""
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    return getattr(response, "status_code", None)


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download  # Slow to import, so not for a cached run.
    from huggingface_hub.errors import EntryNotFoundError

    def fetch_if_present(name: str) -> bool:
        try:
            hf_hub_download(repository, name, revision=revision)
        except EntryNotFoundError as error:
            if _status_of(error) != 404:
                raise
            return False
        return True

    folder = Path(hf_hub_download(repository, "config.json", revision=revision)).parent
    for name in _HUB_SETTINGS:
        fetch_if_present(name)
    # Weights last, so that a folder with weights is a whole one even after an interruption.
    for kind in _allowed_formats():
        if fetch_if_present(kind) or fetch_if_present(f"{kind}.index.json"):
            for name in _weight_names(folder, kind):
                if not (folder / name).is_file():
                    hf_hub_download(repository, name, revision=revision)
            break
    return folder


def _hub_folder(repository: str, revision: str | None) -> Path:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    name = f"{repository}@{revision}" if revision else repository
    wanted = name.replace("@", " --revision ", 1)
    remedy = f"Get it with `hf download {wanted}`, or give a folder with the option model=DIR."
    try:
        config = try_to_load_from_cache(repository, "config.json", revision=revision)
    except HFValidationError:
        raise InputError(f"{repository!r} is neither a model folder nor a hub id.") from None
    if isinstance(config, str) and not _missing_piece(Path(config).parent):
        return Path(config).parent
    if is_offline():
        raise SaysoError(
            f"The model {repository} is not on disk, and SAYSO_OFFLINE is set. {remedy}"
        )
    inform(f"Downloading the model {repository}.")
    try:
        return _download(repository, revision)
    except Exception as error:  # The hub client passes on its HTTP library's errors.
        if is_disk_full(error) or "No space left" in str(error):
            raise SaysoError(
                f"The disk filled up while {repository} was downloading. Free some space, or set "
                "HF_HOME to a folder on another disk."
            ) from None
        if (status := _status_of(error)) in (401, 403, 404):
            raise InputError(
                f"{name} is no folder, and the hub has no such model open to you "
                f"(HTTP {status}). Check the name, or log in with `hf auth login`."
            ) from None
        raise SaysoError(
            f"The model {repository} is not on disk, and the hub could not be reached "
            f"({type(error).__name__}). {remedy}"
        ) from None
