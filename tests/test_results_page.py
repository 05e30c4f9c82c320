"""docs/results.md shows what the benchmarks stored, and the README quotes it truly."""

import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Not the digits of a name, as in Banking77 or ROUGE-1.5.5, and not "95% interval".
NUMBER = re.compile(r"(?<![\w.,-])-?(?>\d+(?:[,.]\d+)*)(?!\w|% interval)%?")


@pytest.fixture
def generator(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("results_page")


def test_the_page_is_current(generator):
    remedy = "Run: python benchmarks/run_all.py --page"
    assert generator.PAGE.read_text("utf-8") == generator.page(), remedy


def test_every_stored_result_is_on_the_page(generator):
    described = {path.stem for path in (ROOT / "benchmarks/tables").glob("[!_]*.py")}
    assert set(generator.stored()) == described


def unfounded(bullet, page):
    """List the numbers that stand in no section of the page to which the text links."""
    sections = {
        re.sub(r"[^\w -]", "", text.partition("\n")[0].lower()).replace(" ", "-"): text
        for text in page.split("\n## ")[1:]
    }
    linked = " ".join(sections[name] for name in re.findall(r"results\.md#([\w-]+)", bullet))
    prose = re.sub(r"\]\(.*?\)|`.*?`", "", bullet)
    return [figure for figure in NUMBER.findall(prose) if figure not in NUMBER.findall(linked)]


def test_a_figure_counts_only_whole_and_in_the_linked_section():
    page = "# R\n## One set\n|0.861 [0.8, 0.9]|92.9%|\n## Other\n0.5"
    bullet = "0.861, 0.86, 92.9% and 0.5 on HWU64, 95% intervals. [See](docs/results.md#one-set)"
    assert unfounded(bullet, page) == ["0.86", "0.5"]


def test_the_readmes_figures_stand_on_the_page(generator):
    figures = (ROOT / "README.md").read_text("utf-8").split("\n## Figures\n")[1].split("\n## ")[0]
    bullets = figures.split("\n- ")[1:]
    assert any(map(NUMBER.search, bullets))
    page = generator.page()
    assert {bullet[:30]: found for bullet in bullets if (found := unfounded(bullet, page))} == {}
