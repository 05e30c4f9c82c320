"""Downloads and archives."""

import io
import zipfile
from pathlib import Path

import pytest
from support.served import serving

from sayso.datasets import store
from sayso.errors import InputError
from sayso.io.download import download
from sayso.nlu.data import archives, sources


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def archive_of(members):
    path = Path("data", "inner", "a.zip")
    path.parent.mkdir(parents=True)
    path.write_bytes(zipped(members))
    return path


def test_top_is_downloaded_unpacked_and_verified_once(shared_data, tmp_path, monkeypatch):
    raw = {path.name: path.read_bytes() for path in shared_data.glob("dialoglue/top/raw/*.tsv")}
    archive = zipped({f"top-dataset/{name}": content for name, content in raw.items()})
    monkeypatch.setenv("SAYSO_DATA_DIR", str(tmp_path / "data"))
    with serving({"/semanticparsingdialog.zip": archive}) as (address, asked):
        monkeypatch.setattr(
            store, "download", lambda url, *rest: download(f"{address}/{Path(url).name}", *rest)
        )
        monkeypatch.delenv("SAYSO_OFFLINE")
        assert {path.name: path.read_bytes() for path in sources.top_files()} == raw
        sources.top_files()[0].write_text("changed")
        with pytest.raises(InputError, match="checksum"):
            sources.top_files()
    assert len(asked) == 1


@pytest.mark.parametrize("member", ["../x.tsv", "../../x.tsv", "deep/er/x.tsv"])
def test_a_member_lands_beside_its_archive_whatever_its_path(member, tmp_path):
    archives.unpack(archive_of({member: "text"}), "x.tsv", None)
    assert list(tmp_path.rglob("x.tsv")) == [tmp_path / "data/inner/x.tsv"]


@pytest.mark.parametrize(
    ("members", "cause"),
    [({"x.tsv": "a" * 11}, "over the limit"), ({"y": "a"}, "no file"), ({"x.tsv": "a"}, "SHA-256")],
)
def test_a_large_absent_or_altered_member_is_refused(members, cause, monkeypatch):
    monkeypatch.setattr(archives, "SIZE_LIMIT", 10)
    archive = archive_of(members)
    with pytest.raises(InputError, match=cause):
        archives.unpack(archive, "x.tsv", "0" * 64)
    assert list(archive.parent.iterdir()) == [archive]


def test_a_cut_off_archive_is_named():
    archive = archive_of({"x.tsv": "text"})
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"a\.zip cannot be unpacked"):
        archives.read_member(archive, "x.tsv")
