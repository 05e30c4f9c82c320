import errno
import os
from pathlib import Path

import pytest
from support.reading import save

from sayso.errors import InputError, SaysoError
from sayso.io.atomic import atomic_writer, check_output, write_text


def write_half(path, error):
    with atomic_writer(path) as stream:
        stream.write(b"half")
        raise error


@pytest.mark.parametrize(
    ("error", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), SaysoError)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(error, raised):
    path = save("out.csv", "old")
    with pytest.raises(raised):
        write_half(path, error)
    assert path.read_text() == "old"
    assert list(Path().iterdir()) == [path]


def test_a_replaced_file_keeps_its_permissions_and_its_link():
    target = save("private.csv", "old")
    target.chmod(0o600)
    Path("link.csv").symlink_to(target)
    write_text(Path("link.csv"), "new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_folders_are_made_and_a_tilde_is_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write_text(Path("~/runs/out.csv"), "new")
    assert Path("home/runs/out.csv").read_text() == "new"


@pytest.mark.parametrize("name", ["in.csv", "cwd/in.csv", "soft.csv", "hard.csv", "~/in.csv"])
def test_no_name_of_an_input_is_accepted_as_an_output(name, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    given = save("in.csv", "rows")
    Path("cwd").symlink_to(tmp_path)
    Path("soft.csv").symlink_to(given)
    Path("hard.csv").hardlink_to(given)
    with pytest.raises(InputError, match="is an input of this run"):
        check_output(Path(name), [given])


@pytest.mark.parametrize(
    ("name", "said"),
    [(".", "not a regular file"), ("a/out.csv", "not a writable folder"), ("a", "read-only")],
)
def test_a_place_that_cannot_be_written(name, said, monkeypatch):
    save("a", "a file")
    # Permissions do not bind the root user, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "a")
    with pytest.raises(InputError, match=said):
        check_output(Path(name))
