"""Runs the examples in the manual.

A block with `title=NAME` is saved as that file. In a `console` block, each command must succeed and
print the lines below it, among others. A `pycon` block is a doctest.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from support.reading import save
from support.running import forget_plugins

from sayso.io.columns import ALIASES

DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_session(text, cli, monkeypatch):
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, *expected = step.splitlines()
        settings, _, arguments = command.partition("sayso ")
        with monkeypatch.context() as patch:
            forget_plugins(patch)
            for setting in settings.split():
                patch.setenv(*setting.split("="))
            finished = cli(*shlex.split(arguments))
        printed = " ".join((finished.out + finished.err).split())
        for line in expected:
            assert line in printed, command


@pytest.mark.parametrize(
    "page", ["input.md", "scoring.md", "extending.md", "meta.md", "compare.md"]
)
def test_the_examples_do_what_the_page_says(page, cli, monkeypatch):
    blocks = BLOCK.findall((DOCS / page).read_text("utf-8"))
    assert {"console", "pycon"} <= {language for language, _, _ in blocks}
    for language, title, text in blocks:
        if title:
            save(title, text)
        elif language == "console":
            run_session(text, cli, monkeypatch)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
            assert not doctest.DocTestRunner().run(example).failed


def test_every_column_name_is_documented():
    page = (DOCS / "input.md").read_text("utf-8")
    assert [name for name in " ".join(ALIASES.values()).split() if f"`{name}`" not in page] == []
