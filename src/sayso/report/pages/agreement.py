"""The report of `meta`, whose sections `bench` also uses."""

from collections.abc import Sequence

from sayso.analysis.agreement import Agreement
from sayso.analysis.meta import Assessment
from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report.document import (
    CLOSER_LOOK,
    Grid,
    Report,
    Section,
    joined,
    number,
    p_value,
    with_interval,
)
from sayso.report.pages.agreement_plots import detail_plots, interval_plots
from sayso.report.pages.agreement_tables import agreement_grids, detail_grids, statistic_name
from sayso.report.pages.legend import legend
from sayso.report.pages.slices import slice_cell, small_note
from sayso.stats.correlation import chance_level
from sayso.stats.resampling import SIGNIFICANCE


def verdict(agreement: Agreement, subject: str) -> str:
    level = next((name for name in ("row", "system") if _contenders(agreement, name)), "row")
    return " ".join([_best(agreement, level, subject), *_surprises(agreement, level)])


def _surprises(agreement: Agreement, level: str) -> list[str]:
    """Say what the best figure hides: a better baseline, or a scale that is upside down."""
    contenders, statistic = _contenders(agreement, level), agreement.headline.get(level, "")
    found = []
    if contenders and (top := agreement.ranking(level)[0])["value"] > contenders[0]["value"]:
        figure = f"{statistic_name(statistic)} {number(top['value'])}"
        found.append(f"The response's {top['metric']} alone reaches {figure}.")
    opposite = [
        row["metric"]
        for row in contenders
        if row["origin"] == "column"
        and not row.get("negated")
        and row["high"] < chance_level(statistic)
    ]
    if opposite:
        found.append(f"The ratings fall with a rise in {joined(opposite)}; see --lower-is-better.")
    return found


def _best(agreement: Agreement, level: str, subject: str) -> str:
    """Name the best metric, and claim no more for it than the tests support."""
    ranking = _contenders(agreement, level) or agreement.ranking(level)
    if not ranking:
        reasons = [row["reason"] for row in agreement.results if "reason" in row]
        return f"Agreement with {subject} is undefined: {next(iter(reasons), 'too few systems')}."
    best, statistic = ranking[0], agreement.headline[level]
    figure = f"{statistic_name(statistic)} {with_interval(best)} over {counted(best['n'], level)}"
    # The best of several is likelier to look good by luck.
    if not (best["p"] * len(ranking) < SIGNIFICANCE and best["value"] > chance_level(statistic)):
        return (
            f"No metric clearly agrees with {subject}. The nearest is {best['metric']}: {figure}."
        )
    sentence = f"{best['metric']} agrees {'best ' * (len(ranking) > 1)}with {subject}: {figure}."
    gaps = [gap for gap in agreement.comparisons if gap["level"] == level]
    close = [
        gap["other"] if gap["metric"] == best["metric"] else gap["metric"]
        for gap in gaps
        if gap["other"] == best["metric"]
        or (gap["metric"] == best["metric"] and not (gap["significant"] and gap["difference"] > 0))
    ]
    if close:
        return f"{sentence} It is not clearly ahead of {joined(close, 'or')}."
    others = gaps[0]["other"] if len(gaps) == 1 else "the rest"
    return f"{sentence} It is clearly ahead of {others}." if gaps else sentence


def _contenders(agreement: Agreement, level: str) -> list[Result]:
    return [row for row in agreement.ranking(level) if not row.get("baseline")]


def agreement_sections(
    agreement: Agreement, title: str, inapplicable: Sequence[Result] = ()
) -> list[Section]:
    grids = agreement_grids(agreement, title, inapplicable)
    return [
        Section(title, grids, interval_plots(agreement, title)),
        Section(title + CLOSER_LOOK, detail_grids(agreement), detail_plots(agreement, title)),
    ]


def _by_slice(agreement: Agreement, results: Sequence[Result]) -> list[Result]:
    wanted = agreement.study.rating.name, "row", agreement.headline["row"]
    return [row for row in results if (row["human"], row["level"], row["statistic"]) == wanted]


def _slice_grid(rating: str, rows: Sequence[Result]) -> Grid:
    body = [
        [
            *(slice_cell(row), row["metric"], with_interval(row)),
            *(p_value(row.get("p_adjusted")), f"{row['n']:,}"),
        ]
        for row in rows
    ]
    headers = ["slice", "metric", statistic_name(rows[0]["statistic"]), "Holm p", "rows"]
    notes = ["Holm p tests against chance, corrected for the number of slices.", *small_note(rows)]
    return Grid(f"Agreement with {rating}, by slice", headers, body, notes)


def meta_report(assessment: Assessment, unrated: int) -> Report:
    verdicts, sections = [], []
    for agreement in assessment.agreements:
        name = agreement.study.rating.name
        verdicts.append(verdict(agreement, f"“{name}”"))
        sections += agreement_sections(agreement, f"Agreement with {name}")
        if rows := _by_slice(agreement, assessment.by_slice["results"]):
            sections[-2].grids.append(_slice_grid(name, rows))
    if unrated:
        verdicts.append(f"Left out as unrated: {counted(unrated, 'row')}.")
    title = f"sayso meta: {assessment.scored.rows.table.name}"
    return Report(title, verdicts, sections, legend(assessment.scored.measures))
