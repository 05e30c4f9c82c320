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
from sayso.io.source import Source

TEXT = "id,response\n1,Ça coûte 5 € – “déjà”\n"
REPLY = ["Ça coûte 5 € – “déjà”"]
JSON_LINES = '{"response": "Ça coûte 5 € – “déjà”"}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize(("name", "text"), [("in.csv", TEXT), ("in.jsonl", JSON_LINES)])
def test_a_byte_order_mark_settles_the_encoding(encoding, name, text, caplog):
    path = save(name, "\ufeff" + text, encoding)
    assert responses(path) == responses(path, encoding=encoding) == REPLY
    assert ("is not UTF-8" in caplog.text) == (encoding != "utf-8")


@pytest.mark.parametrize("rows_before", [0, 30_000])
@pytest.mark.parametrize(
    ("encoding", "reply"),
    [
        ("cp1252", REPLY[0]),
        ("cp1252", "It costs £5."),
        ("cp1252", "naïve"),
        ("cp1252", "It’s open"),
        ("cp1250", "Sklep otwiera się o dziewiątej i proszę przyjść"),
        ("cp1251", "Магазин открывается в девять"),
        ("gb18030", "商店九点开门，停车是免费的"),
        ("utf-16-le", REPLY[0]),
        ("utf-16-be", REPLY[0]),
    ],
)
def test_another_encoding_is_read_and_named(encoding, reply, rows_before, caplog):
    text = "id,response\n" + "1,We open at nine.\n" * rows_before + f"2,{reply}\n"
    assert Source(save("in.csv", text, encoding)).encoding == encoding
    assert f"read as {encoding}" in caplog.text


def test_a_short_chinese_file_from_excel():
    path = save("in.csv", "response,reference\n商店九点开门,商店十点关门\n", "gbk")
    assert responses(path) == ["商店九点开门"]


@pytest.mark.parametrize(
    "text",
    [
        "response\n" + "We open at nine.\n" * 30_000 + "café\n",
        "response\r" + "We open at nine.\r" * 30_000 + "café\r",
        "response\n" + "x" * 1023 + "é" * 200_000,
        "response\n<meta charset='windows-1251'> café\n",
        "response\n\x1b$B$3$s$K$A$O\x1b(B\n",
        "response\n~{<:Ky2;S{#,NpJ)l6HK!#~}\n",
        "ID3,response\n1,café\n",
        "response\na\x00\x00\x00\x01\x02\n",
    ],
    ids=["late", "old Mac", "long", "markup", "escapes", "tildes", "like MP3", "controls"],
)
def test_valid_utf8_is_always_utf8(text, caplog):
    with Source(save("in.csv", text)).text(newline="") as stream:
        assert stream.read() == text
    assert not caplog.text


@pytest.mark.parametrize(("encoding", "reply"), [("cp1251", "Привет"), ("shift_jis", "晴れ")])
def test_a_named_encoding(encoding, reply):
    assert responses(save("in.csv", f"response\n{reply}\n", encoding), encoding=encoding) == [reply]


def test_a_late_bad_byte_in_utf8_is_refused_with_its_line():
    with pytest.raises(InputError, match="line 3002: these bytes are not valid utf-8"):
        responses(save("in.csv", ("response\n" + "déjà\n" * 3000).encode() + b"caf\xe9\n"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-16-le", "gb18030"])
def test_a_file_that_is_longer_than_what_chardet_sees(encoding):
    replies = [f"上上{number}个商店九点开门 😊" for number in range(2000)]
    assert responses(save("in.csv", "\r\n".join(["response", *replies]), encoding)) == replies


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
