"""The reports of `meta` and `bench`."""

from collections.abc import Sequence

from sayso.analysis.agreement import Agreement
from sayso.analysis.bench import Benchmark
from sayso.analysis.meta import Assessment
from sayso.analysis.summary import Result
from sayso.datasets.published import CITATION
from sayso.notices import counted
from sayso.report.document import Grid, Report, Section, joined, with_interval
from sayso.report.pages.agreement_plots import detail_plots, interval_plots
from sayso.report.pages.agreement_tables import agreement_grids, detail_grids, statistic_name
from sayso.report.pages.legend import combined_legend, legend
from sayso.stats.correlation import chance_level
from sayso.stats.resampling import SIGNIFICANCE


def verdict(agreement: Agreement, subject: str) -> str:
    """Name the best metric, and claim no more for it than the tests support."""
    level = next((name for name in ("row", "system") if _contenders(agreement, name)), "row")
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
        return f"{sentence} It is not clearly ahead of {joined(close)}."
    return f"{sentence} It is clearly ahead of the rest." if gaps else sentence


def _contenders(agreement: Agreement, level: str) -> list[Result]:
    return [row for row in agreement.ranking(level) if not row.get("baseline")]


def _sections(
    agreement: Agreement, title: str, inapplicable: Sequence[Result] = ()
) -> list[Section]:
    grids = agreement_grids(agreement, title, inapplicable)
    return [
        Section(title, grids, interval_plots(agreement, title)),
        Section(f"{title}: a closer look", detail_grids(agreement), detail_plots(agreement)),
    ]


def meta_report(assessment: Assessment) -> Report:
    verdicts, sections = [], []
    for agreement in assessment.agreements:
        name = agreement.study.rating.name
        verdicts.append(verdict(agreement, f"“{name}”"))
        sections += _sections(agreement, f"Agreement with {name}")
    if assessment.unrated:
        verdicts.append(f"Left out as unrated: {counted(assessment.unrated, 'row')}.")
    title = f"sayso meta: {assessment.workload.table.name}"
    return Report(title, verdicts, sections, legend(assessment.measures))


def bench_report(benchmark: Benchmark) -> Report:
    verdicts, sections = [], []
    if benchmark.means:
        rows = [
            [
                m["suite"],
                m["metric"],
                m["human"],
                statistic_name(m["statistic"]),
                with_interval(m),
                m["sets"],
            ]
            for m in benchmark.means
        ]
        headers = ["suite", "metric", "ratings", "statistic", "mean", "sets"]
        notes = [f"Skipped: {joined(list(benchmark.skipped))}."] if benchmark.skipped else []
        sections.append(
            Section("Means", [Grid("Mean over data sets, row level", headers, rows, notes)])
        )
    for run in benchmark.runs:
        name = run.dataset.name + (" (excerpt)" if run.dataset.excerpt else "")
        for agreement in run.agreements:
            rating = agreement.study.rating.name
            verdicts.append(verdict(agreement, f"“{rating}” on {name}"))
            inapplicable = [row for row in run.inapplicable if row["human"] == rating]
            sections += _sections(agreement, f"{name}, {rating}", inapplicable)
    described = combined_legend({run.dataset.name: run.measures for run in benchmark.runs})
    found = [row for run in benchmark.runs for one in run.agreements for row in one.results]
    described["Sources"] = [f"{run.dataset.name}: {run.dataset.citation}" for run in benchmark.runs]
    if any("published" in row for row in found):
        described["Sources"].append(f"Published figures: {CITATION}")
    return Report("sayso bench", verdicts, sections, described)
