"""Summaries in ROUGE's file formats. They are read as bytes, as the Perl script reads them."""

import codecs
import html
import io
import re
from collections.abc import Sequence
from pathlib import Path

from sayso.errors import InputError
from sayso.io import limits

_SENTENCE_LINES = {
    "SEE": re.compile(
        rb'<a (?:size="\d+" )?name="\d+">\[\d+\]</a>\s+<a href="#\d+" id=\d+>([^<]+)'
    ),
    "ISI": re.compile(rb'<S SNTNO="[0-9a-z,]+">([^<]+)</S>'),
    "SPL": re.compile(rb"([^\n]+)"),
}


def known_format(name: str, place: str) -> str:
    if name.upper() not in _SENTENCE_LINES:
        raise InputError(f"{place}: the format must be SEE, SPL or ISI, not {name!r}.")
    return name.upper()


def read_bytes(path: Path, *, most: int = limits.LARGEST_HELD_WHOLE) -> bytes:
    try:
        if path.stat().st_size > most:
            raise InputError(f"{path}: over the limit of {most:,} bytes. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error}).") from None


def sentences_in(content: bytes, file_format: str) -> list[bytes]:
    matches = map(_SENTENCE_LINES[file_format].match, io.BytesIO(content))
    return [match[1] for match in matches if match]


def read_summary(path: Path, file_format: str | None = None) -> list[bytes]:
    """Return a file's sentences. With no format, it is SEE if it looks so, and otherwise SPL."""
    content = read_bytes(path, most=limits.LONGEST_ROW)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(
            f"{path} is in UTF-16, where ROUGE would take each letter for a word. Save it as UTF-8."
        )
    if file_format:
        return sentences_in(content, file_format)
    is_page = re.match(rb"(?:\xef\xbb\xbf)?\s*<(?:html|!doctype)", content, re.IGNORECASE)
    marked = sentences_in(content, "SEE")
    return marked if marked or is_page else sentences_in(content, "SPL")


def see_page(title: str, sentences: Sequence[bytes]) -> bytes:
    """ROUGE stops reading at "<" and decodes no entities, so "[" stands in: it scores the same."""
    lines = [
        b'<a name="%d">[%d]</a> <a href="#%d" id=%d>%s</a>' % (number, number, number, number, text)
        for number, text in enumerate((sentence.replace(b"<", b"[") for sentence in sentences), 1)
    ]
    name = html.escape(title).encode("utf-8", "replace")
    head = [b"<html>", b"<head><title>%s</title></head>" % name, b"<body>"]
    return b"\n".join([*head, *lines, b"</body>", b"</html>", b""])
