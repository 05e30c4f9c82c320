"""What the reports say."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn import metrics as sklearn
from support.reports import rated_rows

import sayso
from sayso.report.document import Grid, Highlighted, Report, Section, number
from sayso.report.html import notebook_fragment, report_page


def meta(metrics, human="quality", rows=None, **options):
    return sayso.meta(rows or rated_rows(90), metrics, human=human, **options)


def changed(**columns):
    return [row | {name: make(row) for name, make in columns.items()} for row in rated_rows(90)]


@pytest.mark.parametrize(
    ("metrics", "columns", "said"),
    [
        ("judge,noise", {}, ["judge agrees best with “quality”", "clearly ahead of the rest"]),
        ("noise", {}, ["No metric clearly agrees with “quality”"]),
        ("judge,twin", {"twin": lambda row: row["judge"]}, ["not clearly ahead of twin"]),
        ("flat", {"flat": lambda row: 1, "response": lambda row: "a"}, ["is undefined"]),
        ("faults", {"faults": lambda row: -row["judge"]}, ["No metric", "--lower-is-better"]),
        ("judge", {"response": lambda row: "a " * row["quality"]}, ["length alone reaches"]),
    ],
)
def test_the_verdict_claims_what_the_tests_support(metrics, columns, said):
    [sentence] = meta(metrics, rows=changed(**columns))._report.verdict
    assert [part for part in said if part not in sentence] == []


def test_the_comparisons_verdict_names_each_direction():
    old = rated_rows()
    new = [row | {"judge": row["judge"] + 0.1, "noise": row["noise"] - 0.2} for row in old]
    text = repr(sayso.compare(old, new, metrics="judge,noise,quality", by="id"))
    assert "worse than old on noise, but better than old on judge. Unclear: quality." in text
    assert "The row that lost most" in text


def test_a_threshold_is_printed_so_that_it_can_be_used():
    text = repr(meta("judge", "good", thresholds=0.99961, resamples=20))
    assert "> 0.99961" in text


def lines_of(result, caption):
    plots = (plot for section in result._report.sections for plot in section.plots)
    axes = Figure().subplots()
    next(plot for plot in plots if plot.caption.endswith(caption)).draw(axes)
    return [np.array(line.get_data(), float) for line in axes.lines]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_curves_are_scikit_learns(sign):
    rows = changed(judge=lambda row: sign * round(row["judge"], 1))
    result = meta("judge", "good", rows, lower_is_better="judge" * (sign < 0), resamples=20)
    labels, scores = (np.array([row[key] for row in rows]) for key in ("good", "judge"))
    x, y = lines_of(result, "ROC curves")[1]
    assert sklearn.auc(x, y) == pytest.approx(sklearn.roc_auc_score(labels, sign * scores))
    for name, truth, oriented in (("positive", labels, scores), ("negative", 1 - labels, -scores)):
        precision, recall, _ = sklearn.precision_recall_curve(truth, sign * oriented)
        drawn = {tuple(point) for point in lines_of(result, f"{name} class")[0].T.round(9)}
        assert set(zip(recall.round(9)[:-1], precision.round(9), strict=False)) <= drawn
    _, _, (thresholds, recalls), *_ = lines_of(result, "thresholds for judge")
    expected = [
        sklearn.recall_score(labels, sign * scores > sign * threshold) for threshold in thresholds
    ]
    assert recalls == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "metric", "human"),
    [
        (rated_rows(1), "judge", "quality"),
        (changed(good=lambda row: 1)[:6], "judge", "good"),
        (changed(judge=lambda row: None)[:6], "judge", "good"),
        (rated_rows(9), "distinct", "good"),
        ([{"judge": index, "quality": index % 3} for index in range(9)], "judge", "quality"),
    ],
)
def test_thin_data_still_makes_a_report(rows, metric, human):
    result = meta(metric, human, rows, resamples=20)
    result.save_html("page.html")
    result.save_table("table.tex")
    for text in (repr(result), result._repr_html_(), Path("table.tex").read_text("utf-8")):
        assert metric in text
        assert not {"nan", "None", "inf"} & set(text.replace("[", " ").replace(",", " ").split())


@pytest.mark.parametrize("render", [report_page, notebook_fragment])
def test_highlights_are_marked_and_escaped(render):
    cell = Highlighted("<a> & <b> c", [(0, 3, "good"), (6, 9, "bad")])
    page = render(Report("", [], [Section("", [Grid("", ["text"], [[cell]])])], {}))
    marked = '<mark class="good">&lt;a&gt;</mark> &amp; <mark class="bad">&lt;b&gt;</mark> c</td>'
    assert marked in page


def test_notebooks_get_escaped_tables():
    result = sayso.score([{"response": "<i>hi</i>", "system": "<u>"}], "length")
    assert "&lt;u&gt;" in result._repr_html_()
    assert "&lt;i&gt;hi" in result.rows._repr_html_()


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, "–"), (-0.0, "0.000"), (-1e-17, "0.000"), (2e-4, "0.0002"), (3e-7, "3.0e-07")],
)
def test_a_small_number_is_not_shown_as_zero(value, text):
    assert number(value) == text
