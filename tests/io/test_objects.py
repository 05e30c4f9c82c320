from types import SimpleNamespace

import numpy as np
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from support.reading import records

from sayso import Record
from sayso.errors import InputError

ROWS = [
    {"id": "007", "response": "None", "references": ["a", "b"]},
    {"id": "008", "response": None, "references": ["c"]},
]
EXPECTED = [Record("None", references=["a", "b"], id="007"), Record(references="c", id="008")]


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "in.parquet")
    return "in.parquet"


CONTAINERS = {
    "list": list,
    "generator": iter,
    "records": lambda rows: EXPECTED,
    "data frame": pandas.DataFrame,
    "nullable types": lambda rows: pandas.DataFrame(rows).convert_dtypes(),
    "named index": lambda rows: pandas.DataFrame(rows).set_index("id"),
    "dict of series": lambda rows: dict(pandas.DataFrame(rows).items()),
    "arrow": pyarrow.Table.from_pylist,
    "parquet": parquet,
    "parquet through pandas": lambda rows: pandas.read_parquet(parquet(rows)),
}


@pytest.mark.parametrize("contain", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_gives_the_same_records(contain):
    assert records(contain(ROWS)) == EXPECTED


@pytest.mark.parametrize("name", ["parquet", "parquet through pandas"])
def test_keys_that_parquet_fills_with_null_hide_no_text(name):
    log = [
        {"role": "user", "text": "Open?"},
        {"role": "assistant", "tool_calls": [{"id": "1"}, {"id": "2"}]},
        {"from": "tool", "content": "9 to 5"},
        {"speaker": "assistant", "content": "Yes"},
    ]
    assert records(CONTAINERS[name]([{"messages": log}])) == [Record("Yes", "Open?", "9 to 5")]


def test_a_document_object_gives_its_text_not_its_repr():
    document = SimpleNamespace(page_content="Open at 9.", metadata={"page": 3})
    assert records([{"response": np.str_("Yes"), "source": [document]}]) == [
        Record("Yes", source="Open at 9.")
    ]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (["a", "b"], "row 1: expected a dict"),
        (5, "Expected a path"),
        ([], "no rows"),
        (pandas.DataFrame({"response": []}), "no rows"),
        (pandas.DataFrame([["a", "b"]], columns=["response"] * 2), "different names"),
        ([{"response": object()}], "row 1, column 'response': expected text, found a object"),
    ],
)
def test_other_values_are_refused(data, said):
    with pytest.raises(InputError, match=said):
        records(data)
