import io
import re

import pytest
from rich.cells import cell_len
from rich.console import Console
from support.reports import rated_rows, rows_with_text, saved

from sayso.report.document import Grid
from sayso.report.terminal import print_grid

COMMANDS = {
    "score": "score rows.jsonl -m rougeL:stem=true,bleu",
    "meta": "meta rows.jsonl -m judge,rougeL:stem=true:against=references --human good,quality",
    "compare": "compare rows.jsonl -m rougeL,bleu",
    "demo": "demo -m rougeL --html page.html",
}


def printed(grid, width):
    text = io.StringIO()
    print_grid(Console(file=text, width=width), grid)
    return text.getvalue()


@pytest.mark.parametrize(
    "command",
    [*(f"{command} --resamples 20" for command in COMMANDS.values()), "metrics", "data list"],
)
def test_output_fits_80_columns_with_whole_intervals(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sayso.report.html.render", lambda plot, image_format: b"")
    saved(rated_rows())
    _, tables = cli(*command.split()).out.split("─", 1)
    for line in tables.splitlines():
        assert cell_len(line) <= 80 or line.lstrip().startswith("Signature")
        assert line.count("[") == line.count("]")


def test_minor_columns_give_way_and_are_named():
    figure = "0.100 [0.050, 0.200]"
    grid = Grid("Caption", ["metric", "a", "b", "c"], [["m", *[figure] * 3]], optional=["c", "b"])
    wide, narrow = printed(grid, 80), printed(grid, 60)
    assert (wide.count(figure), "wider" in wide) == (3, False)
    assert narrow.splitlines()[1].split() == ["metric", "a", "c"]
    assert "A wider window also shows b." in narrow


@pytest.mark.parametrize("width", [10, 40, 80, 200])
def test_no_width_loses_a_character(width):
    row = ["名前" * 12, "-0.123 [-0.456, 0.789]", "one two three four five " * 5, "x" * 100]
    text = printed(Grid("", ["", "", "", ""], [row]), width)
    assert row[1] in text
    assert sorted(re.sub(r"[\s─:]", "", text)) == sorted("".join(row).replace(" ", ""))


def test_a_log_has_one_line_for_each_row(cli, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    out = cli("meta", saved(rated_rows()), "-m", "judge", "--human", "quality").out
    assert re.search(r"^1 +judge +(\d\.\d+ \[.*?\] +){4}<0.001 +36$", out, re.M)


@pytest.mark.parametrize("command", ["score -m rougeL", "compare -m rougeL", "meta --human good"])
def test_text_cannot_drive_the_terminal(cli, command):
    text = "[bold]:smile:\x1b[2J\u202e"
    name, *options = command.split()
    options += ["-m", text] if name == "meta" else []
    finished = cli(name, saved(rows_with_text(text)), *options, "--resamples", 20)
    assert r"[bold]:smile:\x1b[2J\u202e" in finished.out
    assert not {"\x1b", "\u202e"} & set(finished.out + finished.err)
