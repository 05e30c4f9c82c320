import csv
import datetime
import json
import math
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from support.reading import cells, load_rows, records

from sayso import Record
from sayso.errors import InputError
from sayso.io.strict_json import dumps_each
from sayso.io.table import Table
from sayso.io.writers import write_table

TEXT_FORMATS = ["csv", "tsv", "json", "jsonl", "ndjson"]
FORMATS = [*TEXT_FORMATS, *(f"{name}.gz" for name in TEXT_FORMATS), "parquet", "xlsx", "CSV"]
HARD_TEXTS = [
    '"Hi", she; said\tso',
    "two\nlines",
    "=1+1",
    "None",
    "007",
    "你好 👋",
    "a\x1b[0m\x00b",
    "",
]


def write(name, rows):
    write_table(Path(name), Table.of("rows", rows))
    return name


@pytest.mark.parametrize("extension", FORMATS)
def test_records_survive_a_round_trip(extension):
    rows = [{"id": "007", "response": text, "source": [text, "b"]} for text in HARD_TEXTS]
    expected = [Record(text, source=[text, "b"] if text else "b", id="007") for text in HARD_TEXTS]
    assert records(write(f"out.{extension}", rows)) == expected


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_column_of_both_lists_and_texts(extension, step):
    rows = [{"source": ["one", "two"]}, {"source": "three"}][::step]
    read = records(write(f"out.{extension}", rows))
    assert [record.source for record in read] == [("one", "two"), ("three",)][::step]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, None, 2.5], [1, None, 2.5]),
        ([1, "n/a"], ["1", "n/a"]),
        ([2.5, True], ["2.5", "true"]),
        ([2**70], [str(2**70)]),
        ([{}], ["{}"]),
        ([{"a": ["x"]}, {"a": "yz"}], ['{"a": ["x"]}', '{"a": "yz"}']),
    ],
)
def test_parquet_writes_as_text_what_no_one_type_holds(values, expected):
    write("out.parquet", [{"x": value} for value in values])
    assert pyarrow.parquet.read_table("out.parquet")["x"].to_pylist() == expected


def test_json_is_strict():
    write(
        "out.jsonl",
        [{"a": math.nan, "b": [math.inf], "c": datetime.date(2020, 1, 2), "d": "\ud83d"}],
    )
    assert load_rows("out.jsonl") == [{"a": None, "b": [None], "c": "2020-01-02", "d": "\ud83d"}]


def test_csv_keeps_formulas_as_they_are_and_says_so(caplog):
    texts = ["=1+1", "@home", "+ yes", "-0.5", "-1e-3"]
    write("out.csv", [{"x": text} for text in texts])
    assert [row["x"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == texts
    assert "3 cells that a spreadsheet would run as a formula" in caplog.text


def test_xlsx_holds_text_as_text_and_numbers_as_numbers():
    write("out.xlsx", [{"=name": "=1+1", "error": "#N/A", "long id": 10**17 + 1, "score": 0.25}])
    header, row = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    assert header[0].data_type == "s"
    expected = [("=1+1", "s"), ("#N/A", "s"), ("100000000000000001", "s"), (0.25, "n")]
    assert [(cell.value, cell.data_type) for cell in row] == expected


def test_xlsx_refuses_a_text_that_it_would_cut():
    with pytest.raises(InputError, match="row 1, column 'x', is longer than the 32,767"):
        write("out.xlsx", [{"x": "a" * 32_768}])
    assert not list(Path().iterdir())


def test_rows_with_different_keys():
    assert cells(write("out.csv", [{"a": 1}, {"b": 2}])) == [
        {"a": "1", "b": ""},
        {"a": "", "b": "2"},
    ]


@pytest.mark.parametrize("name", ["out.txt", "out", "out.xlsx.gz"])
def test_an_extension_that_names_no_format(name):
    with pytest.raises(InputError, match="names no format"):
        write(name, [{"a": 1}])


@pytest.mark.parametrize("values", [[], [""], [[], {"a": ['", "', None]}, "é\n", 1.5, ["x", "y"]]])
def test_values_encoded_together_come_out_as_each_would_alone(values):
    assert dumps_each(values) == [json.dumps(value) for value in values]
