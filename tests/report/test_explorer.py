"""A person's whole job on `score`'s page, in Chromium: filter, search, sort and save."""

import csv
import re
from pathlib import Path

import pytest
from support.browser import PHONE, browsing, downloaded
from support.reports import Stated, stated_rows

import sayso

TEXTS = [
    *('=HYPERLINK("http://a.example","x")', "+1-1", "-2+3", "@SUM(A1)"),
    *('He said "no", twice;\n\nthen <b>left</b> &amp; </script>', "Grüße, 日本語 🙂", "-5"),
]


@pytest.fixture
def open_report(missing):
    with browsing(missing) as open_page:

        def run(rows, metrics=Stated, size=PHONE, **options):
            sayso.score(rows, metrics, resamples=20, cache=False, **options).save_html("page.html")
            return open_page("page.html", size)

        yield run


def listed(page):
    keys = page.locator("article .key:nth-child(2) span")
    return keys.all_text_contents()


def saved_rows(page):
    with downloaded(page, "Save as CSV").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def ids(rows):
    return [row["id"] for row in rows]


def test_filter_search_sort_and_save(open_report):
    rows = stated_rows()
    ranked = sorted((row for row in rows if row["given"] is not None), key=lambda r: r["given"])
    unscored = [row for row in rows if row["given"] is None]
    page = open_report(rows, slice="language")
    assert page.inner_text("#holding") == "This page holds all 60 rows."
    assert listed(page) == ids(ranked[:25])
    for _ in range(2):
        page.get_by_role("button", name="Show more").click()
    assert listed(page) == ids(ranked + unscored)
    assert page.locator("#more").is_hidden()

    page.select_option("#show", label="Flagged by stated")
    page.get_by_label("language").select_option(label="de")
    wanted = [row for row in ranked if row["given"] <= 0.5 and row["language"] == "de"]
    assert listed(page) == ids(wanted)
    assert page.inner_text("#count") == f"{len(wanted)} of 60 rows"
    page.select_option("#sort", label="stated, best first")
    assert listed(page) == ids(wanted[::-1])

    saved = saved_rows(page)
    assert [(row["id"], float(row["stated"])) for row in saved] == [
        (row["id"], row["given"]) for row in wanted[::-1]
    ]
    number = int(wanted[0]["id"][1:])
    assert {
        name: saved[-1][name] for name in ("row", "question", "problem", "closest evidence")
    } == {
        "row": str(number + 1),
        "question": f"When does shop {number} open?",
        "problem": "contradicted: nine",
        "closest evidence": f"Shop {number} opens at six.",
    }

    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Search").fill("PÁRKING r41")
    assert listed(page) == ["r41"]
    page.get_by_label("Search").fill("evidence.*")
    assert (listed(page), page.inner_text("#count")) == ([], "No row matches.")
    assert page.locator("#save").is_disabled()

    page.get_by_label("Search").fill("")
    page.select_option("#show", "unscored")
    page.select_option("#sort", label="As in the file")
    assert listed(page) == ids(unscored)
    assert "no checkable claim" in page.locator("article").first.inner_text()


def test_each_cards_count_lists_that_many_rows(open_report):
    tags = ([], ["billing"], ["billing", "a, b"], ["a, b"])
    rows = [row | {"tags": tags[index // 2 % 4]} for index, row in enumerate(stated_rows())]
    page = open_report(rows, slice="tags")
    links = page.locator(".card a").all()
    assert len(links) == 2 + 2 * 3
    for link in links:
        link.click()
        assert page.inner_text("#count").split()[0] == link.inner_text().split()[0] != "0"


def test_the_saved_file_keeps_text_as_text_and_runs_no_formula(open_report):
    rows = [{"id": text, "response": text, "reference": "a", "=x": text} for text in TEXTS]
    page = open_report(rows, "length", slice="=x")
    page.select_option("#sort", label="As in the file")
    saved = saved_rows(page)
    expected = [f"'{text}" for text in TEXTS[:4]] + TEXTS[4:]
    assert [row["response"] for row in saved] == [row["id"] for row in saved] == expected
    assert "'=x" in saved[0]


def test_a_term_is_explained_where_it_stands(open_report):
    page = open_report(stated_rows())
    meaning = page.get_by_text("The range that probably holds")
    assert meaning.is_hidden()
    page.get_by_role("button", name="likely").first.click()
    assert meaning.is_visible()


def test_without_its_script_the_page_still_lists_every_row(missing):
    sayso.score(stated_rows(), Stated, resamples=20).save_html("page.html")
    # A changed script no longer matches the page's policy, so the browser refuses to run it.
    markup = Path("page.html").read_text("utf-8").replace("<script>", "<script> ")
    Path("page.html").write_text(markup, "utf-8")
    with browsing(missing) as open_page:
        page = open_page("page.html")
        assert (page.locator("article:visible").count(), page.is_visible("form")) == (60, False)


def test_100_000_rows_make_a_small_page_that_says_which_it_holds(open_report):
    passage = 'A "quoted" <passage> & more, in 日本語. ' * 20
    rows = [
        {
            "id": f"r{index}",
            "response": f"Reply {index}",
            "source": passage,
            "given": index * 7 % 100_000,
        }
        for index in range(100_000)
    ]

    class Given(sayso.Metric):
        name, uses = "stated", ("given",)

        def score(self, records):
            return [float(record.columns["given"]) for record in records]

    page = open_report(rows, Given)
    assert Path("page.html").stat().st_size < 10_000_000
    said = re.match(
        r"This page holds (\S+) of the 100,000 rows: (\S+) of the worst by stated, and (\S+) ",
        page.inner_text("#holding"),
    )
    held, worst, random = (int(count.replace(",", "")) for count in said.groups())
    scores = [float(row["stated"]) for row in saved_rows(page)]
    assert len(scores) == held == worst + random > 3_000
    assert scores[:worst] == list(range(worst))
    assert scores[-1] > 90_000


def test_a_causes_count_lists_its_rows(open_report):
    calls = [["search"], [], ["book"], ["search"]]
    rows = [
        {"id": f"r{index}", "response": "Done.", "tool_calls": made, "expected_tools": ["search"]}
        for index, made in enumerate(calls)
    ]
    page = open_report(rows, "tool-calls")
    page.locator(".rate", has_text="Wrong tool").get_by_text("2 of 4 rows").click()
    assert listed(page) == ["r1", "r2"]
    assert [row["likely cause"] for row in saved_rows(page)] == ["wrong tool"] * 2
