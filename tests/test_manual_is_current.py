"""The manual names only what exists, and all that it should."""

import re
import runpy
import shlex
from itertools import pairwise

import pytest
from support import surface
from support.manual import BLOCK, DOCS, ROOT

from sayso.metrics.catalogue import METRICS
from sayso.metrics.signature import is_built_in
from sayso.scoring.selection import choose, listed

PAGES = sorted([ROOT / "README.md", ROOT / "CONTRIBUTING.md", *DOCS.rglob("*.md")])
COMMANDS = dict(surface.commands())
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]|²", "", title).lower().replace(" ", "-") for title in titles}


def test_the_reference_is_what_its_script_writes():
    script = runpy.run_path(ROOT / "scripts/build_reference.py")
    current = script["PAGE"].read_text("utf-8") == script["page"]()
    assert current, "Run: python scripts/build_reference.py"


def test_the_index_lists_every_page():
    linked = {DOCS / path for path, _ in LINK.findall(prose(DOCS / "README.md"))}
    assert set(DOCS.rglob("*.md")) - linked == {DOCS / "README.md"}


def test_every_metric_has_its_blind_spots_stated():
    section = prose(DOCS / "limits.md").partition("## What each metric cannot see")[2]
    names = [metric.name for metric in METRICS.all() if is_built_in(metric)]
    assert [name for name in names if f"`{name}`" not in section] == []


@each_page
def test_links_lead_somewhere(page):
    targets = [
        (page.parent / (path or page.name), part) for path, part in LINK.findall(prose(page))
    ]
    assert [
        (path.name, part)
        for path, part in targets
        if not path.exists() or (part and part not in anchors(path))
    ] == []


@each_page
def test_commands_have_the_flags_and_options_that_a_page_gives_them(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    lines = re.findall(
        r"^(?:\$ )?(sayso .*)", "".join(block[2] for block in BLOCK.findall(text)), re.M
    )
    for line in lines + re.findall(r"`(sayso [a-z][^`]*)`", prose(page)):
        words = shlex.split(line, comments=True)
        name = next((head for size in (3, 2) if (head := " ".join(words[:size])) in COMMANDS), None)
        assert name, line
        flags = {"--help", *(flag for param in COMMANDS[name].params for flag in param.opts)}
        used = {word.partition("=")[0] for word in words if re.match(r"--?[a-zA-Z]", word)}
        assert used <= flags, line
        given = [after for flag, after in pairwise(words) if flag == "-m"]
        for metric in listed(given if name != "sayso rouge" else []):
            if metric.partition(":")[0] in METRICS:
                choose(metric, allow_part=True)
