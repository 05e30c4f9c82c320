import bz2
import gzip
import io
import lzma
import os
import threading
from pathlib import Path

import pytest
from support.reading import responses, save

from sayso.errors import InputError
from sayso.io.readers import open_table

TEXT = "id,response\n1,Ça coûte 5 € – “déjà”\n"
REPLY = ["Ça coûte 5 € – “déjà”"]
JSON_LINES = '{"response": "Ça coûte 5 € – “déjà”"}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize(("name", "text"), [("in.csv", TEXT), ("in.jsonl", JSON_LINES)])
def test_a_byte_order_mark_settles_the_encoding(encoding, name, text, caplog):
    path = save(name, "\ufeff" + text, encoding)
    assert responses(path) == responses(path, encoding=encoding) == REPLY
    assert not caplog.text


@pytest.mark.parametrize(
    ("encoding", "said"), [("cp1252", "Windows-1252"), ("utf-16-le",) * 2, ("utf-16-be",) * 2]
)
def test_a_guessed_encoding_is_announced(encoding, said, caplog):
    assert responses(save("in.csv", TEXT, encoding)) == REPLY
    assert f"read as {said}" in caplog.text


@pytest.mark.parametrize(("encoding", "reply"), [("cp1251", "Привет"), ("shift_jis", "晴れ")])
def test_a_named_encoding(encoding, reply):
    assert responses(save("in.csv", f"response\n{reply}\n", encoding), encoding=encoding) == [reply]


def test_one_bad_byte_in_utf8_does_not_garble_the_rest():
    with pytest.raises(InputError, match="line 3: these bytes are not valid utf-8"):
        responses(save("in.csv", TEXT.encode() + b"2,caf\xe9\n"))


@pytest.mark.parametrize(
    ("encoding", "said"), [("klingon", "Unknown encoding"), ("ascii", "line 2: .* not valid ascii")]
)
def test_a_wrong_encoding(encoding, said):
    with pytest.raises(InputError, match=said):
        responses(save("in.csv", TEXT), encoding=encoding)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.csv.gz", TEXT),
        ("in.TSV.GZ", TEXT.replace(",", "\t")),
        ("in.jsonl.gz", JSON_LINES),
        ("in.json.gz", f"[{JSON_LINES}]"),
        ("no-extension", JSON_LINES),
    ],
)
def test_gzip(name, text):
    assert responses(save(name, gzip.compress(text.encode()))) == REPLY


@pytest.mark.parametrize(
    "content", [TEXT.encode(), JSON_LINES.encode(), gzip.compress(TEXT.encode("utf-16"))]
)
def test_standard_input_is_recognised_by_content(content, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert responses("-") == REPLY


def test_a_named_pipe_can_be_read_more_than_once():
    os.mkfifo("pipe")
    writer = threading.Thread(target=save, args=("pipe", TEXT))
    writer.start()
    assert responses("pipe") == REPLY
    writer.join()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (gzip.compress(TEXT.encode())[:-12], "the gzip file is damaged"),
        (bz2.compress(TEXT.encode()), "not with gzip"),
        (lzma.compress(TEXT.encode()), "not with gzip"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old \(.xls\)"),
        (b"PK\x03\x04 cut short", "not a readable xlsx workbook"),
        (b"PAR1 cut short", "not a readable Parquet file"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 5\n", "Git LFS pointer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_what_it_is(content, said):
    with pytest.raises(InputError, match=f"in.csv: .*{said}"):
        open_table(save("in.csv", content))


def test_a_missing_file_and_a_folder():
    with pytest.raises(InputError, match=r"nowhere\.csv: no such file"):
        open_table("nowhere.csv")
    with pytest.raises(InputError, match="cannot be read"):
        open_table(Path.cwd())


def test_a_file_that_changes_during_a_run_is_refused():
    table = open_table(save("in.csv", TEXT))
    save("in.csv", TEXT + "2,More\n")
    with pytest.raises(InputError, match="changed while it was in use"):
        list(table)
