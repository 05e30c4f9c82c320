"""Runs the examples in the manual.

A block with `title=NAME` is saved as that file. In a `console` block, each command must print the
lines below it, among others, and succeed unless `echo $?` follows. A `pycon` block is a doctest.
"""

import doctest
import re
import shlex
from importlib.resources import files

import pytest
from support.manual import BLOCK, DOCS, ROOT
from support.reading import load_rows, save
from support.running import forget_plugins

from sayso.io.columns import ALIASES
from sayso.io.table import Table
from sayso.io.writers import write_table

WITHOUT_MODELS = [
    *("input.md", "scoring.md", "extending.md", "meta.md", "compare.md", "nlu-evaluate.md"),
    *("guides/validate-an-llm-judge.md", "guides/gate-a-release.md"),
]
GUIDES = sorted(f"guides/{page.name}" for page in DOCS.glob("guides/*.md"))
WITH_MODELS = [
    pytest.param(page, marks=pytest.mark.real_models)
    for page in GUIDES
    if page not in WITHOUT_MODELS
]
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+))?", re.MULTILINE)


def run_session(text, cli, monkeypatch):
    for command, expected, status in STEP.findall(text.replace("\\\n", "")):
        settings, _, arguments = command.partition("sayso ")
        with monkeypatch.context() as patch:
            forget_plugins(patch)
            for setting in settings.split():
                patch.setenv(*setting.split("="))
            finished = cli(*shlex.split(arguments, comments=True), status=int(status or 0))
        printed = " ".join((finished.out + finished.err).split())
        for line in expected.splitlines():
            assert " ".join(line.split()) in printed, command


@pytest.mark.parametrize("page", WITHOUT_MODELS + WITH_MODELS)
def test_the_examples_do_what_the_page_says(page, cli, monkeypatch):
    blocks = BLOCK.findall((DOCS / page).read_text("utf-8"))
    assert "console" in {language for language, _, _ in blocks}
    for language, title, text in blocks:
        if title:
            save(title, text)
        elif language == "console":
            run_session(text, cli, monkeypatch)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
            assert not doctest.DocTestRunner().run(example).failed


@pytest.mark.real_models
def test_the_readmes_commands_run(cli, monkeypatch):
    """On six rows of the packaged example, which is the fewest that a gate accepts."""
    example = load_rows(files("sayso") / "example/support_bots.jsonl")
    rows = [row for row in example if row["system"] == "careful"][:6]
    rated = [row | {"rating": at % 5, "judge": at % 3} for at, row in enumerate(rows)]
    for name in ("replies.csv", "old.csv", "new.csv"):
        write_table(save(name, ""), Table.of(name, rated))
    blocks = BLOCK.findall((ROOT / "README.md").read_text("utf-8"))
    shell = "".join(text for language, _, text in blocks if language == "sh")
    commands = re.findall(r"^sayso .*\n", shell.replace("\\\n", ""), re.MULTILINE)
    assert commands
    run_session("".join(f"$ {command}" for command in commands), cli, monkeypatch)
    for language, _, text in blocks:
        if language == "python":
            exec(text, {})


def test_every_column_name_is_documented():
    page = (DOCS / "input.md").read_text("utf-8")
    assert [name for name in " ".join(ALIASES.values()).split() if f"`{name}`" not in page] == []
