import os

from support.manual import DOCS

from sayso.report.document import Grid, Report, Section
from sayso.report.glossary import TERMS
from sayso.report.html import report_page


def test_the_manuals_glossary_is_the_reports_own():
    """`SAYSO_PIN=1` rewrites the page."""
    entries = "".join(f"- **{term}:** {meaning}\n" for term, meaning in TERMS.items())
    expected = f"# Glossary\n\nReports explain these terms in the same words.\n\n{entries}"
    if os.environ.get("SAYSO_PIN"):
        (DOCS / "glossary.md").write_text(expected, "utf-8")
    assert (DOCS / "glossary.md").read_text("utf-8") == expected


def test_a_verdicts_statistic_is_explained_right_below_it():
    grid = Grid("Caption", ["metric"], [["judge"]])
    page = report_page(Report("", ["ROC AUC is 0.9."], [Section("Next", [grid])], {}))
    opening = page.partition("<body>")[2].partition("Next")[0]
    assert [term for term, meaning in TERMS.items() if meaning in opening] == ["ROC AUC"]
