"""What `score`'s report says."""

import html
import re
from pathlib import Path

import pytest
from support.reports import Stated, stated_rows

import sayso
from sayso.report.document import percent


def page_of(rows, metrics=Stated, **options):
    sayso.score(rows, metrics, resamples=20, **options).save_html("page.html")
    return Path("page.html").read_text("utf-8")


def words_of(page):
    body = re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])
    return " ".join(html.unescape(body).split())


def given(*values):
    return [row | {"system": None, "given": value} for row, value in zip(stated_rows(), values)]  # noqa: B905


def test_it_opens_with_the_rate_then_slices_then_rows_then_statistics():
    words = words_of(page_of(given(*[0.1] * 7, None, *[0.9] * 42), slice="language"))
    # 7 of 50 has the exact interval 5.8 to 26.7%.
    parts = [
        "14% of responses are flagged by stated (likely 6% to 27%). Unscored rows: 1.",
        "7 of 50 rows, 1 unscored",
        "by language en few rows",
        "question When does shop 0 open? response Shop 0 opens at nine problem contradicted: nine",
        "note from stated Graded 0.1.",
        "Scores by system",
        "Signature: stated",
    ]
    places = [words.index(part) for part in parts]
    assert places == sorted(places)


def test_with_nothing_scored_no_rate_of_zero_is_given():
    words = words_of(page_of(given(None, None)))
    assert "no row was scored: no checkable claim" in words
    assert not re.search(r"\b0%", words)


def test_marks_need_no_explain_and_add_no_column():
    result = sayso.score(given(0.1), Stated)
    assert "stated.explanation" not in result.rows[0]
    assert "explanations" not in result.to_dict()
    assert 'opens at <mark class="bad">nine</mark>' in page_of(given(0.1))


def test_one_figure_gets_no_plot_on_the_page_but_still_its_file():
    rows = [row | {"reference": "opens at six"} for row in given(*[0.1] * 12)]
    result = sayso.compare(rows, rows, metrics="rouge1", resamples=20)
    result.save_html("page.html")
    assert "<img" not in Path("page.html").read_text("utf-8")
    assert len(result.save_plots("plots", format="svg")) == 1


def test_long_rows_are_cut_with_a_word_and_the_page_stays_small():
    rows = [{"response": f"{index} " + '"' * 30_000} for index in range(100, 250)]
    page = page_of(rows, "length")
    assert len(page.encode()) < 10_000_000
    assert "[10,004 more characters]" in page
    assert f"holds {page.count('<article>')} of the 150 rows" in page


def test_many_systems_show_their_worst_and_say_so():
    rows = [
        {"system": f"s{index}", "response": "a " * index + "b", "reference": "b"}
        for index in range(20)
    ]
    cards = words_of(page_of(rows, "rouge1")).partition("Average rouge1")[2].partition(" Rows ")[0]
    assert re.findall(r"\bs(\d+)", cards) == [str(index) for index in range(19, 7, -1)]
    assert "the 12 lowest of 20" in cards


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1e-5, "<0.1%"), (0.004, "0.4%"), (0.14, "14%"), (0.996, "99.6%"), (1, "100%")],
)
def test_a_rare_failure_is_not_rounded_away(share, text):
    assert percent(share) == text


def test_the_terminal_gives_the_notes_on_the_worst_rows():
    shown = repr(sayso.score(given(0.9, 0.2, 0.8, 0.1), Stated)).partition("Notes on")[2]
    assert re.findall(r"stated +(\d) .* Graded ([\d.]+)\.", shown) == [
        *(("4", "0.1"), ("2", "0.2"), ("3", "0.8"))
    ]
