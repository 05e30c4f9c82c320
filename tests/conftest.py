"""Fixtures for every test."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch):
    """Give each test an empty working folder and cache, and keep it off the network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAYSO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))
    monkeypatch.setenv("SAYSO_DATA_DIR", str(tmp_path / "data"))
    for variable in ("SAYSO_DEBUG", "COLUMNS", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    if request.node.get_closest_marker("real_models"):
        monkeypatch.delenv("SAYSO_OFFLINE", raising=False)
    else:
        monkeypatch.setenv("SAYSO_OFFLINE", "1")


@pytest.fixture
def missing():
    """Skip for want of something, except in CI, where a skip would hide a failure."""

    def stop(reason):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)

    return stop


@pytest.fixture
def shared_data(isolated, missing, monkeypatch):
    """The mirror of the public data sets, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        missing("needs the public data sets in ../shared/data")
    monkeypatch.setenv("SAYSO_DATA_DIR", str(SHARED_DATA))
    return SHARED_DATA


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def results(self):
        return self.json["results"]


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, and check its exit status."""
    from sayso.cli.main import main

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        finished = Finished(stopped.value.code, *capsys.readouterr())
        assert finished.status == status, finished.err
        assert "Traceback" not in finished.err
        return finished

    return run


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Small models with random weights, each built on first use."""
    from support.tiny_models import TinyModels

    return TinyModels(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def trained(tiny, tmp_path_factory):
    """Train a metric once, on tiny models, and return it as a user would write it."""
    from support.tiny_training import TinyTraining

    return TinyTraining(tiny, tmp_path_factory.mktemp("trained"))
