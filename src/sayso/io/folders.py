"""Where sayso keeps things, and whether it may use the network."""

import os
from pathlib import Path

import platformdirs


def _from_environment(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser() if value else None


def cache_folder() -> Path:
    return _from_environment("SAYSO_CACHE_DIR") or platformdirs.user_cache_path("sayso")


def data_folders() -> list[Path]:
    """List the folders to look in for data sets, the user's choice first."""
    chosen = _from_environment("SAYSO_DATA_DIR")
    return [*([chosen] if chosen else []), platformdirs.user_data_path("sayso")]


def is_offline() -> bool:
    return os.environ.get("SAYSO_OFFLINE", "").lower() in ("1", "true", "yes")
