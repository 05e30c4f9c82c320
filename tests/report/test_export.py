import csv
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from PIL import Image
from support.reports import rated_rows, rows_with_text, saved

import sayso
from sayso.report import export
from sayso.report.document import Grid, Report, Section


def table_file(name, text):
    grid = Grid(text, ["name", text], [[text, "-0.1 [-0.2, 0.3]"]], [f"{text}: a note."])
    export.save_table(Path(name), Report("", [], [Section("", [grid])], {}), [])
    return Path(name).read_text("utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "a|b \\| c\\",
        "*x* _y_ `z` ~~w~~ $v$",
        "<b>&amp;</b> <http://a.example>",
        "![a](b.png) [c][d]",
        *("# one", "- one", "+ one", "1. one", "2) one", "> one"),
    ],
)
def test_markdown_shows_text_as_typed(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table_file("t.md", text))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline[1:] for child in children} == {"text"}
    shown = ["".join(child.content for child in children) for children in inline]
    assert shown == [text, "name", text, text, "-0.1 [-0.2, 0.3]", f"{text}: a note."]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("50% & $5 #1 a_b", r"50\% \& \$5 \#1 a\_b"),
        ("^^41 ~", r"\textasciicircum{}\textasciicircum{}41 \textasciitilde{}"),
        ("[1cm] *", "{[}1cm] {*}"),
        ("a---b ''c !`", r"a-{}-{}-b '{}'c !\textasciigrave{}"),
        ("one\n\ntwo\x00", r"one two\textbackslash{}x00"),
    ],
)
def test_latex_shows_text_as_typed(text, escaped):
    written = table_file("t.tex", text)
    assert f"\n{escaped} & -0.1 {{[}}-0.2, 0.3] \\\\\n" in written
    assert f"\\caption{{{escaped}. {escaped}: a note.}}" in written


@pytest.mark.parametrize(("name", "delimiter"), [("t.csv", ","), ("t.tsv", "\t")])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "-2+3", "+1-1", "-1e3-e1"])
def test_csv_has_every_result_in_full_and_no_formula(name, delimiter, text):
    result = sayso.meta(rows_with_text(text), [text], human="quality", resamples=20)
    result.save_table(name)
    rows = list(csv.DictReader(Path(name).read_text().splitlines(), delimiter=delimiter))
    assert {row["metric"] for row in rows} == {f"'{text}", "length"}
    assert [float(row["value"]) for row in rows] == [row["value"] for row in result.results]
    assert min(float(row["low"]) for row in rows) < 0  # A negative number stays a number.


def test_plots_and_tables_are_saved_beside_json(cli):
    command = ("meta", saved(rated_rows()), "-m", "judge", "--human", "good", "--resamples", 20)
    assert cli(*command, "--plots", "plots", "--table", "t.md", "--json").results
    paths = sorted(Path("plots").iterdir())
    assert [re.sub(r"\d+-agreement-with-good-", "", path.stem) for path in paths] == [
        *("row-level", "item-level", "system-level", "roc-curves"),
        *("precision-and-recall-positive-class", "precision-and-recall-negative-class"),
        *("thresholds-for-judge", "ratings-against-judge", "ratings-against-length"),
    ]
    for path in paths:
        with Image.open(path) as image:
            assert (image.format, image.convert("L").getextrema()) == ("PNG", (0, 255))
    assert "| 1 | judge | " in Path("t.md").read_text("utf-8")


@pytest.mark.parametrize("text", [r"$\oops$<b>&", "_hidden", "../../up", "日本語"])
def test_plots_show_text_as_typed(text):
    result = sayso.meta(
        rows_with_text(text), [text], human="good", resamples=20, map={"system": ""}
    )
    # The first is an interval plot, and the third has a legend.
    result._report.sections[1].plots[1:] = []
    paths = result.save_plots("plots", format="svg")
    assert {path.parent for path in paths} == {Path("plots")}
    for path in paths:
        assert text in ElementTree.parse(path).getroot().itertext()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--table", "t.docx"], ".md or .tex"),
        (["--plots", "p", "--plot-format", "gif"], "png or svg"),
        (["--html", "rows.jsonl"], "input"),
        (["--html", "t.md", "--table", "t.md"], "same name"),
    ],
)
def test_a_bad_destination_is_refused_before_the_work(cli, options, cause):
    error = cli("score", saved(rated_rows()), "-m", "rougeL", *options, status=2).err
    assert cause in error
    assert "Mapping" not in error
