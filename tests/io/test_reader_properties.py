"""What other programs write is read back as it was, and anything else is read or refused."""

import csv
import gzip
import io
import json
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import strategies as st
from support.properties import for_all
from support.reading import cells, records, save

from sayso.compat.rouge.config import read_configuration
from sayso.compat.rouge.summary_files import read_summary, see_page
from sayso.errors import InputError
from sayso.io.cells import as_list
from sayso.io.formats import json_rows
from sayso.io.formats.aligned import AlignedFiles
from sayso.io.numbers import parse_number


def texts(without="", **sizes):
    awkward = [*"\"'\\,;|\t\r\n <>&[]{}=\ufeff\u2028\x85", "None", "N/A", "007", "Total"]
    pieces = st.sampled_from([choice for choice in awkward if choice not in without])
    letters = st.characters(exclude_categories=["Cs", "Cc", "Cn"], exclude_characters=without)
    return st.lists(pieces | letters, max_size=12, **sizes).map("".join)


def tables(text):
    """The id keeps a row from being empty, or from passing for a row of units or totals."""
    rows = st.lists(st.tuples(text, text), min_size=1, max_size=5)
    return rows.map(
        lambda pairs: [
            {"id": f"r{number}", "response": response, "note": note}
            for number, (response, note) in enumerate(pairs)
        ]
    )


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "role", "type", "content"]), inner, max_size=3)
    ),
    max_leaves=6,
)
NAMES = st.sampled_from(["response", "responses", "source", "history", "messages", "id", "data"])


@for_all(
    tables(texts()),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_what_the_csv_module_writes(rows, separator, encoding, pack):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    assert cells(save("in.csv", pack(text.getvalue().encode(encoding)))) == rows


@for_all(
    st.lists(st.fixed_dictionaries({"response": texts(), "x": VALUES}), min_size=2, max_size=4),
    st.sampled_from([None, 1]),
    st.booleans(),
    st.integers(1, 80),
)
def test_json_wherever_a_read_ends(rows, indent, ascii_only, block):
    dumps = json.JSONEncoder(indent=indent, ensure_ascii=ascii_only).encode
    with patch.object(json_rows, "_BLOCK", block):
        for text in (dumps(rows), dumps({"data": rows}), "\n".join(map(dumps, rows))):
            assert cells(save("in.json", text)) == rows


@for_all(tables(texts()), st.data())
def test_a_json_list_that_was_cut_short_is_never_read(rows, data):
    text = json.dumps(rows)
    with pytest.raises(InputError):
        cells(save("in.json", text[: data.draw(st.integers(0, len(text) - 1))]))


@for_all(tables(texts(without="\r", min_size=1)), examples=12)
def test_workbooks_and_parquet(rows):
    book = openpyxl.Workbook()
    for row in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(row))
    book.save("in.xlsx")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "in.parquet", row_group_size=2)
    assert cells("in.xlsx") == cells("in.parquet") == rows


@for_all(st.lists(texts(without="\r\n\ufeff"), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_aligned_lines_keep_their_places(lines, end):
    lines = ["First", *lines, "Last"]
    files = [save(name, end.join(own)) for name, own in (("a", lines), ("b", lines[::-1]))]
    read = cells(AlignedFiles(files[0], files[1:]))
    assert [tuple(row.values()) for row in read] == list(zip(lines, lines[::-1], strict=True))


@for_all(st.lists(texts(), max_size=4))
def test_a_list_saved_in_a_cell(items):
    assert as_list(json.dumps(items)) == as_list(str(items)) == items


@for_all(st.decimals(-(10**9), 10**9, places=2))
def test_numbers_in_either_convention(number):
    english = f"{number:,}"
    german = english.translate(str.maketrans(",.", ".,"))
    assert parse_number(english) == parse_number(german) == float(number)


@for_all(st.dictionaries(NAMES, VALUES, min_size=1, max_size=3), st.booleans(), examples=80)
def test_json_of_any_shape_is_read_or_refused(value, in_list):
    with suppress(InputError):
        read = records(save("in.json", json.dumps([value] if in_list else value)))
        assert read
        assert all(isinstance(record.response, str) for record in read)


@for_all(st.lists(texts(without="\n", min_size=1), max_size=4), texts())
def test_a_see_page_gives_back_its_sentences(sentences, title):
    page = save("in.html", see_page(title, [sentence.encode() for sentence in sentences]))
    expected = [sentence.replace("<", "[").encode() for sentence in sentences]
    assert read_summary(page) == read_summary(page, "SEE") == expected


FILES = st.dictionaries(texts(), texts(without="\r").map("a{}z".format), min_size=1, max_size=3)


@for_all(st.dictionaries(texts(), st.tuples(FILES, FILES), max_size=3), st.booleans(), examples=25)
def test_a_configuration_that_an_xml_library_wrote(evaluations, lower_case):
    def child(parent, tag, text=None, **attributes):
        element = ElementTree.SubElement(parent, tag.lower() if lower_case else tag, attributes)
        element.text = text
        return element

    root = ElementTree.Element("ROUGE-EVAL")
    for name, sides in evaluations.items():
        evaluation = child(root, "EVAL", ID=name)
        child(evaluation, "INPUT-FORMAT", TYPE="SPL")
        for kind, files in zip(("PEER", "MODEL"), sides, strict=True):
            child(evaluation, f"{kind}-ROOT", kind)
            group = child(evaluation, f"{kind}S")
            for key, file in files.items():
                child(group, kind[0], file, ID=key)
    read = read_configuration(save("in.xml", ElementTree.tostring(root)))
    assert {
        evaluation.id: (evaluation.summaries, evaluation.references) for evaluation in read
    } == {
        name: (
            {key: Path(f"PEER/{file}") for key, file in peers.items()},
            [Path(f"MODEL/{file}") for file in models.values()],
        )
        for name, (peers, models) in evaluations.items()
    }
