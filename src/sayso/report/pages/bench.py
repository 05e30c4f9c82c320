"""The report of `bench`."""

from collections.abc import Mapping

from sayso.analysis.agreement import Agreement
from sayso.analysis.bench import Benchmark, BenchRun, is_peer
from sayso.analysis.meta import BASELINE
from sayso.analysis.summary import Result
from sayso.datasets.published import CITATION
from sayso.report import plots
from sayso.report.document import DASH, Grid, Report, Section, joined, number, with_interval
from sayso.report.pages.agreement import agreement_sections, verdict
from sayso.report.pages.agreement_tables import statistic_name
from sayso.report.pages.legend import combined_legend
from sayso.stats.correlation import chance_level

_MOST_SETS_IN_FULL = 3
_STORED = (
    "A score marked (stored) is another tool's, as published for each row. It was not run here."
)


def _name(run: BenchRun) -> str:
    return run.dataset.name + (" (excerpt)" if run.dataset.excerpt else "")


def _title(run: BenchRun, agreement: Agreement) -> str:
    return f"{_name(run)}, {agreement.study.rating.name}"


def _has_published(agreement: Agreement) -> bool:
    return any("published" in row for row in agreement.results)


def _by_set(caption: str, cells: Mapping[str, Mapping[str, str]], notes: list[str]) -> Grid:
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    rows = [[name, *(row.get(column, DASH) for column in columns)] for name, row in cells.items()]
    return Grid(caption, ["data set", *columns], rows, notes)


def _headline_grid(benchmark: Benchmark) -> Grid:
    cells: dict[str, dict[str, str]] = {}
    used = {agreement.headline["row"] for run in benchmark.runs for agreement in run.agreements}
    for run in benchmark.runs:
        for agreement in run.agreements:
            statistic = agreement.headline["row"]
            rows = [*agreement.results, *run.inapplicable]
            name = _title(run, agreement) if len(run.agreements) > 1 else _name(run)
            cells[name] = ({"statistic": statistic_name(statistic)} if len(used) > 1 else {}) | {
                row["metric"]: number(row["value"])
                for row in rows
                if (row["level"], row["statistic"]) == ("row", statistic) and not is_peer(row)
            }
    notes = dict.fromkeys(
        f"{row['metric']} {row['reason']}." for run in benchmark.runs for row in run.inapplicable
    )
    caption = f"{joined(sorted(map(statistic_name, used)), 'or')} on each set, row level"
    return _by_set(caption, cells, [*notes, "Intervals are in the HTML report and the JSON."])


def _peer_grids(benchmark: Benchmark) -> list[Grid]:
    rows = [
        [
            _name(run),
            row["metric"],
            statistic_name(row["statistic"]),
            with_interval(row),
            f"{row['n']:,}",
        ]
        for run in benchmark.runs
        for agreement in run.agreements
        if any(map(is_peer, agreement.results))
        for row in agreement.ranking("row")
        if not row.get("baseline")
    ]
    headers = ["data set", "metric", "statistic", "value", "rows"]
    return [Grid("Beside other tools, on the same rows", headers, rows, [_STORED])] if rows else []


def _cost_grids(benchmark: Benchmark) -> list[Grid]:
    cells = {
        _name(run): {
            label: number(1000 * cost["seconds_per_row"]) for label, cost in run.costs.items()
        }
        for run in benchmark.runs
        if run.costs
    }
    note = "Elapsed time on this machine, with any loading of models."
    return [_by_set("Milliseconds per row", cells, [note])] if cells else []


def _grouped_means(benchmark: Benchmark) -> dict[str, list[Result]]:
    """Group the means that can be set side by side, the highest first."""
    groups: dict[str, list[Result]] = {}
    named = len(benchmark.runs[0].agreements) > 1
    for row in benchmark.means:
        sets = "the sets" if row["suite"] == "all" else f"the {row['suite']} suite"
        rating = f" with {row['human']}" if named else ""
        title = f"{statistic_name(row['statistic'])}{rating} over {sets}"
        groups.setdefault(title, []).append(row)
    return {title: sorted(rows, key=lambda row: -row["value"]) for title, rows in groups.items()}


def _mean_verdict(title: str, rows: list[Result]) -> str:
    """A mean over fewer sets may leave out the hard ones, so it cannot win."""
    most = max(row["n"] for row in rows if row["metric"] != BASELINE or len(rows) == 1)
    rivals = [row for row in rows if row["n"] == most]
    best = rivals[0]
    which = "the highest" if len(rivals) > 1 else "a"
    figure = f"{with_interval(best)} ({best['sets']} sets)"
    return f"{best['metric']} has {which} mean {title}: {figure}."


def _overview(benchmark: Benchmark) -> Section:
    section = Section("Overview")
    for title, rows in _grouped_means(benchmark).items():
        body = [[row["metric"], with_interval(row), row["sets"]] for row in rows]
        uneven = len({row["n"] for row in rows}) > 1
        notes = ["Means over different sets do not compare."] if uneven else []
        section.grids.append(Grid(f"Mean {title}", ["metric", "mean", "sets"], body, notes))
        statistic = rows[0]["statistic"]
        section.plots += plots.intervals(
            f"Mean {title}",
            [(f"{row['metric']} ({row['n']})" if uneven else row["metric"], row) for row in rows],
            axis=statistic_name(statistic),
            line=chance_level(statistic),
        )
    section.grids.append(_headline_grid(benchmark))
    return section


def _set_sections(run: BenchRun, agreement: Agreement, *, brief: bool) -> list[Section]:
    rating = agreement.study.rating.name
    inapplicable = [row for row in run.inapplicable if row["human"] == rating]
    main, closer = agreement_sections(agreement, _title(run, agreement), inapplicable)
    if brief:  # Beside the overview, the terminal gets only the row level's published figures.
        main.leave_to_page(keep=1 if _has_published(agreement) else 0)
        main.opening, closer.folded = verdict(agreement, f"“{rating}”"), True
    return [main, closer]


def bench_report(benchmark: Benchmark) -> Report:
    studied = [(run, agreement) for run in benchmark.runs for agreement in run.agreements]
    # The overview is of the row level, where a system-level metric has no figure.
    by_row = not any(
        measure.per_system for run in benchmark.runs for measure in run.scored.measures
    )
    brief = len(benchmark.runs) > _MOST_SETS_IN_FULL and bool(benchmark.means) and by_row
    verdicts = (
        [_mean_verdict(*group) for group in _grouped_means(benchmark).items()]
        if brief
        else [
            verdict(agreement, f"“{agreement.study.rating.name}” on {_name(run)}")
            for run, agreement in studied
        ]
    )
    if fitted := list(dict.fromkeys(label for run in benchmark.runs for label in run.fitted)):
        verdicts.append(f"Some of these rows were used for fitting {joined(fitted)}.")
    if benchmark.skipped:
        verdicts.append(f"Skipped, for want of their files: {joined(list(benchmark.skipped))}.")
    sections = [_overview(benchmark)] if benchmark.means else []
    sections += [section for pair in studied for section in _set_sections(*pair, brief=brief)]
    sections[0].grids += (_peer_grids(benchmark) if brief else []) + _cost_grids(benchmark)
    described = combined_legend({run.dataset.name: run.scored.measures for run in benchmark.runs})
    sources = [f"{_name(r)}: {r.dataset.citation}" for r in benchmark.runs if r.dataset.citation]
    if any(_has_published(agreement) for _, agreement in studied):
        sources.append(f"Published figures: {CITATION}")
    if any(is_peer(row) for _, agreement in studied for row in agreement.results):
        sources.append(_STORED)
    return Report(
        "sayso bench", verdicts, sections, described | ({"Sources": sources} if sources else {})
    )
