"""Each limit refuses an input that is past it, at its real size, within 2 GB of memory."""

import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from support import capped
from support.reading import cells, responses, save
from support.running import python
from support.scoring import scored, value

import sayso
from sayso.io import limits
from sayso.metrics.consistency.summac import MOST_PAIRS_OF_UNITS
from sayso.metrics.overlap.pair_limits import MOST_PAIRS, MOST_PAIRS_IN_BITS

LAUGHS = '<!DOCTYPE r [<!ENTITY e0 "ha">{}]>'.format(
    "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
)
SHEET = "xl/worksheets/sheet1.xml"
ROW, UNPACKED = "over the limit of 32,000,000 characters", "unpacks to over 256,000,000 bytes"


def packed(start, piece, millions, end=""):
    """Gzip files can be joined, so this takes no time to make."""
    middle = gzip.compress(piece.encode() * 1_000_000) * millions
    return gzip.compress(start.encode()) + middle + gzip.compress(end.encode())


def workbook(old, new, *, start="", declared_size=None):
    book, saved, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["response"])
    book.active.append(["Yes"])
    book.save(saved)
    with zipfile.ZipFile(saved) as original, zipfile.ZipFile(edited, "w", 8) as copy:
        for name in original.namelist():
            text = original.read(name).decode()
            copy.writestr(name, start + text.replace(old, new) if name == SHEET else text)
        if declared_size:
            copy.getinfo(SHEET).file_size = declared_size
    return edited.getvalue()


def with_rows(rows):
    return workbook("</sheetData>", f"{rows}</sheetData>")


def repeated(text, rows):
    return pyarrow.DictionaryArray.from_arrays([0] * rows, [text])


def parquet(column):
    saved, table = io.BytesIO(), pyarrow.table({"response": column})
    pyarrow.parquet.write_table(table, saved, compression="zstd", store_schema=False)
    return saved.getvalue()


def long_pair(words):
    rows = [{"response": "a " * size, "reference": "a " * size} for size in (2, words)]
    return json.dumps(rows)


def nested(depth):
    return "[" * depth + '"a"' + "]" * depth


SCORE = "score {} -m length --no-cache"
REFUSED = {
    "line.csv.gz": (lambda: packed("response\n", "a", 40), f"line 2: the row is {ROW}"),
    "quote.csv.gz": (lambda: packed('id,response\n1,"', "a" * 32 + "\n", 1), f"line 2: .*{ROW}"),
    "row.jsonl.gz": (lambda: packed('{}\n{"response": "', "a", 40, '"}'), f"line 2: .*{ROW}"),
    "list.json.gz": (lambda: packed('[{"response": "', "a", 33, '"}]'), ROW),
    "object.json.gz": (lambda: packed('{"responses": ["', "a", 40, '"]}'), ROW),
    "bomb.csv.gz": (lambda: packed("response\n", "a\n", 1100), UNPACKED),
    "wide.csv": (lambda: "response" + ",a" * 1_000_000, "20,000 columns"),
    "keys.jsonl": (lambda: "".join(f'{{"k{n}": 1}}\n' for n in range(30_000)), "20,000 columns"),
    "deep.json": (lambda: f'{{"response": {nested(500)}}}', "limit of 100 levels"),
    "deeper.json": (lambda: nested(1_000_000), "limit of 100 levels"),
    "log.json": (
        lambda: json.dumps({"messages": [{"role": "bot", "content": "a"}] * 50_000}),
        "10,000 messages",
    ),
    "bomb.xlsx": (lambda: workbook("", "", declared_size=1_000_000_000), UNPACKED),
    "laughs.xlsx": (
        lambda: workbook("</sheetData>", "&e10;</sheetData>", start=LAUGHS),
        "not a readable xlsx",
    ),
    "far.xlsx": (lambda: with_rows('<row r="4000000000"><c><v>1</v></c></row>'), "1,048,576 rows"),
    "sparse.xlsx": (
        lambda: with_rows(
            '<row r="3"><c r="XFD3"><v>1</v></c></row>' + "<row><c><v>1</v></c></row>" * 4000
        ),
        "50,000,000 cells",
    ),
    "row.parquet": (lambda: parquet(repeated("a" * 33_000_000, 2000)), f"row 1: .*{ROW}"),
    "bomb.parquet": (lambda: parquet(pyarrow.nulls(260_000_000)), UNPACKED),
    "lines.txt.gz": (lambda: packed("", "a", 40), f"line 1: .*{ROW}"),
    "laughs.xml": (lambda: f"{LAUGHS}<r>&e10;</r>", "amplification.*Write the entities out"),
    "deep.xml": (lambda: '<EVAL ID="1">' * 50_000 + "</EVAL>" * 50_000, "limit of 100 levels"),
}
COMMANDS = {".txt": "score --responses {} -m length", ".xml": "rouge -n 1 -a {}"}
UNSCORED = {
    **dict.fromkeys(["rougeL", "rougeLsum", "coco-rougeL", "rouge155:variant=L"], "4,000,000,000"),
    **dict.fromkeys(["meteor", "rouge155:variant=W-1.2", "rouge155:variant=SU*"], "100,000,000"),
    "ter": "max_words=1000",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder, commands = tmp_path_factory.mktemp("limits"), {}
    for name, (content, _) in REFUSED.items():
        save(folder / name, content())
        commands[name] = COMMANDS.get(Path(name).suffixes[0], SCORE).format(name)
    save(folder / "pair.json", long_pair(70_000))
    commands |= {name: f"score pair.json -m {name} --no-cache --json" for name in UNSCORED}
    save(folder / "summary.txt", "a " * 70_000)
    save(folder / "list.txt", "summary.txt summary.txt")
    commands["perl"] = "rouge -n 1 -z SPL list.txt"
    merged = '</sheetData><mergeCells><mergeCell ref="B1:XFD1048576"/></mergeCells>'
    save(folder / "merged.xlsx", workbook("</sheetData>", merged))
    commands["merged"] = SCORE.format("merged.xlsx")
    given = json.dumps({name: command.split() for name, command in commands.items()})
    # Other allocators and further threads reserve memory that they never use.
    env = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    finished = python("-P", capped.__file__, input=given, cwd=folder, env=env)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_past_a_limit_is_refused_in_one_line(name, outcomes):
    status, printed = outcomes[name]
    assert status == 2, printed
    assert re.match(f"error: {name}.*{REFUSED[name][1]}", printed.splitlines()[-1])


@pytest.mark.parametrize("metric", UNSCORED)
def test_a_quadratic_metric_leaves_an_overlong_row_unscored_and_scores_the_rest(metric, outcomes):
    status, printed = outcomes[metric]
    result = json.loads(printed[printed.index("{") :])
    assert (status, result["results"][0]["n"], result["results"][0]["unscored"]) == (0, 1, 1)
    [reason] = result["metrics"][metric]["reasons"]
    assert UNSCORED[metric] in reason


def test_sayso_rouge_stops_at_an_overlong_summary(outcomes):
    status, printed = outcomes["perl"]
    assert (status, "4,000,000,000 pairs" in printed) == (2, True)


def test_a_merge_over_a_whole_sheet_costs_nothing(outcomes):
    assert outcomes["merged"][0] == 0


def test_marks_that_are_no_words_count_towards_ters_limit():
    [row] = scored("ter", [{"response": "! ? " * 2000, "reference": "? !"}])
    assert "max_words" in row["m.reason"]


def test_summac_declines_too_many_pairs(tiny):
    text = "The shop is open.\n" * 800
    [row] = scored(f"summac:model={tiny.nli}", [{"response": text, "source": text}])
    assert "500,000 pairs" in row["m.reason"]


def test_python_data_that_contains_itself():
    row = {"response": []}
    row["response"] += [row, row]
    with pytest.raises(sayso.SaysoError, match="100 levels"):
        responses([row])


@pytest.mark.parametrize(
    "cell", [nested(500), "['a', " + "1, " * 700_000 + "]"], ids=["deep", "long"]
)
def test_a_list_in_a_cell_past_a_limit(cell):
    with pytest.raises(sayso.SaysoError, match="row 1, column 'source'"):
        responses([{"response": "a", "source": cell}])


def test_the_limit_on_depth_is_exact():
    assert cells(save("in.jsonl", f'{{"x": {nested(99)}}}'))
    with pytest.raises(sayso.SaysoError, match="100 levels"):
        cells(save("in.jsonl", f'{{"x": {nested(100)}}}'))


@pytest.mark.parametrize("layout", ["list", "object", "csv"])
def test_the_limit_is_on_a_row_and_not_on_the_file_or_its_lines(layout, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_ROW", 100)
    rows = [{"response": "Yes\nand no"}] * 50
    texts = {"list": json.dumps(rows), "object": json.dumps({"data": rows})}
    assert cells(save("in", texts.get(layout, "response\n" + '"Yes\nand no"\n' * 50))) == rows


def test_an_object_that_holds_the_rows_has_a_limit_too(monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_HELD_WHOLE", 100)
    with pytest.raises(sayso.SaysoError, match="held in memory"):
        cells(save("in.json", json.dumps({"responses": ["Yes"] * 50})))


@pytest.mark.parametrize("metric", [name for name in UNSCORED if name != "ter"])
def test_a_source_of_50000_words_is_within_every_limit(metric):
    source = " ".join(f"w{number % 5000}" for number in range(50_000))
    assert value(f"{metric}:against=source", "w1 w2 w3 " * 10, source=source) is not None


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[1] / "docs/limits.md").read_text("utf-8")
    figures = [figure for figure in vars(limits).values() if isinstance(figure, int)]
    figures += [MOST_PAIRS, MOST_PAIRS_IN_BITS, MOST_PAIRS_OF_UNITS]
    assert [figure for figure in figures if not re.search(rf" {figure:,} ", page)] == []
