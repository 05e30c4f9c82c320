"""Finding a data set's files on disk, downloading the rest, and loading them."""

import os
from dataclasses import replace
from pathlib import Path

from sayso.datasets.base import DataFile, Dataset
from sayso.errors import InputError, SaysoError
from sayso.io.download import download, sha256_of
from sayso.io.folders import data_folders, is_offline
from sayso.io.table import Table
from sayso.notices import notice


class UnavailableError(SaysoError):
    """A data set is not on disk and could not be downloaded. A suite goes on without it."""


class NeedsUserFileError(UnavailableError, InputError):
    """The user has to supply a file."""


def _on_disk(file: DataFile) -> Path | None:
    return next((path for root in data_folders() if (path := root / file.path).is_file()), None)


def stored_edition(dataset: Dataset) -> Dataset | None:
    return next(
        (edition for edition in dataset.editions() if all(map(_on_disk, edition.files))), None
    )


def edition_in_use(dataset: Dataset) -> Dataset:
    """Name the edition that `load` would try first."""
    obtainable = (edition for edition in dataset.editions() if not _missing_by_hand(edition))
    return stored_edition(dataset) or next(obtainable, dataset)


def _download_folder() -> Path:
    """Take the user's data folder, unless it is a mirror that cannot be written to."""
    folders = data_folders()
    return next(
        (folder for folder in folders if not folder.exists() or os.access(folder, os.W_OK)),
        folders[0],
    )


def _obtain(file: DataFile) -> Path:
    path = _on_disk(file)
    if path and file.sha256 and sha256_of(path) != file.sha256:
        raise InputError(
            f"{path} does not match its SHA-256 checksum, so it is damaged or another version. "
            "Delete it, and fetch it again."
        )
    if path is None:
        path = _download_folder() / file.path
        if is_offline() or not file.url:
            raise UnavailableError(f"{path} is missing, and SAYSO_OFFLINE is set.")
        try:
            download(file.url, path, file.sha256)
        except SaysoError as error:
            raise UnavailableError(str(error)) from None
    if not file.sha256:
        notice(f"No checksum is known for {file.path}, so it is used unverified.")
    return path


def _missing_by_hand(edition: Dataset) -> list[str]:
    return [file.path for file in edition.files if not file.url and not _on_disk(file)]


def _peer_files(edition: Dataset) -> list[Path]:
    try:
        return [_obtain(file) for file in edition.peer_files]
    except UnavailableError as error:
        notice(f"{edition.name} is shown without other tools' stored scores. {error}")
        return []


def fetch(dataset: Dataset) -> tuple[Dataset, list[Path]]:
    """Return the edition that could be had, and its verified files."""
    stored = stored_edition(dataset)
    failures = []
    for edition in [stored] if stored else dataset.editions():
        if not _missing_by_hand(edition):
            try:
                return edition, [_obtain(file) for file in edition.files] + _peer_files(edition)
            except UnavailableError as error:
                failures.append(error)
    last = dataset.editions()[-1]
    by_hand = ""
    if missing := _missing_by_hand(last):
        by_hand = f"supply {' and '.join(missing)} in {_download_folder()}. {last.instructions}"
    if not failures:
        raise NeedsUserFileError(f"{dataset.name}: it cannot be downloaded, so {by_hand}".strip())
    raise UnavailableError(f"{dataset.name}: {failures[0]} {by_hand and 'Or ' + by_hand}".strip())


def _some(paths: list[Path]) -> str:
    return ", ".join(map(str, paths[:3])) or "its data"


def _how_to_get_all(dataset: Dataset) -> str:
    if dataset.excerpt or not (missing := _missing_by_hand(dataset)):
        return ""
    files = f"{' and '.join(missing)} in {_download_folder()}"
    return f" For the whole set, supply {files}. {dataset.instructions}".rstrip()


def load(dataset: Dataset) -> Table:
    edition, paths = fetch(dataset)
    if not edition.checked:
        notice(f"{dataset.name}: this loader has not yet been checked on the real file.")
    if edition.excerpt:
        notice(
            f"{dataset.name} is an excerpt, so its figures do not compare with published ones."
            + _how_to_get_all(dataset)
        )
    try:
        table = Table.of(dataset.name, edition.load(paths))
    except UnavailableError:
        raise
    except Exception as error:  # A loader assumes a layout, and any error means it is another.
        raise InputError(
            f"{dataset.name}: {_some(paths)} is not laid out as expected "
            f"({type(error).__name__}: {error})."
        ) from error
    if not table.size:
        raise InputError(f"{dataset.name}: no rows were found in {_some(paths)}.")
    return replace(table, paths=tuple(paths))
