"""Noticing that the hub now serves other weights under a default model's name."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path

from sayso.io.download import sha256_of
from sayso.notices import notice

PINNED = files("sayso.models") / "fingerprints.json"
_checksum = cache(sha256_of)


@cache
def pinned_checksums() -> dict[str, str]:
    """Give the SHA-256 of each default model's weights, which scripts/pin_models.py records."""
    return dict(json.loads(PINNED.read_bytes()))


def warn_if_changed(repository: str, weights: Path) -> None:
    if (expected := pinned_checksums().get(repository)) is None:
        return
    # The hub's cache names a file after its checksum, which saves reading it.
    blob = weights.resolve()
    if blob.name != expected and _checksum(blob) != expected:
        notice(
            f"The weights of {repository} are not those that this version of sayso was fitted and "
            "measured with, so its scores may differ, and its thresholds may not hold. To use "
            f"earlier ones, name the model as {repository}@COMMIT."
        )
