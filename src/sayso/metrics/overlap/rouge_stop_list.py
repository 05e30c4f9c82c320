"""ROUGE-1.5.5's stop list. It has no licence, so it is found or fetched, and never packaged."""

from pathlib import Path

from sayso.errors import InputError, SaysoError
from sayso.io.download import download, sha256_of
from sayso.io.folders import data_folders, is_offline
from sayso.io.source import Source
from sayso.notices import notice

FILE_NAME = "smart_common_words.txt"
URL = (
    "https://raw.githubusercontent.com/andersjo/pyrouge/"
    f"3b6c415204dbc2c8360a01d92533441f4aae95eb/tools/ROUGE-1.5.5/data/{FILE_NAME}"
)
SHA256 = "d8f6cc2db1084fc04b6269c3c6d20bfacbbb0832d2df3fefe76a9ddac350e766"


def _standard_list() -> Path:
    places = [folder / "rouge-resources" / FILE_NAME for folder in data_folders()]
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        path = places[0]
        if is_offline():
            raise SaysoError(
                f"ROUGE's stop list is missing, and SAYSO_OFFLINE is set. Save {URL} as {path}."
            )
        download(URL, path, SHA256)
    elif sha256_of(path) != SHA256:
        raise InputError(f"{path} is not ROUGE's own stop list. Delete it, to fetch it again.")
    return path


def stop_words(folder: Path | None = None) -> frozenset[str]:
    """Read the list in `folder` if it has one, and otherwise the standard list."""
    if folder and (path := folder / FILE_NAME).is_file():
        if sha256_of(path) != SHA256:
            notice(f"{path} differs from ROUGE's own stop list, so scores may not compare.")
    else:
        path = _standard_list()
    with Source(path).binary() as stream:
        return frozenset(line.decode("latin-1").removesuffix("\n") for line in stream)
