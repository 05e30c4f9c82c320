"""The reports of `sayso refsets curve` and `sayso refsets correlate`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from sayso.analysis.refsets.curve import Curves
from sayso.analysis.refsets.subsets import SubsetScores
from sayso.report import plots
from sayso.report.document import (
    Grid,
    Plot,
    Report,
    Section,
    is_undefined,
    number,
    with_interval,
)
from sayso.report.pages.legend import legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rows = Sequence[Mapping[str, Any]]

_MOST_OF_THE_GAIN = 0.9
_LEVELS = {"row": "rows pooled", "item": "within items", "system": "between systems"}
_COMBINED = {
    "best": "the best single reference's score",
    "mean": "the mean over single references",
    "pooled": "computed from the references' pooled counts",
    "rescored": "computed afresh",
}


def _caption(point: Mapping[str, Any]) -> str:
    return (
        f"{point['metric']} against {point['human']}, {_LEVELS[point['level']]} "
        f"({point['statistic']}, n = {point['n']:,})"
    )


def _verdict(points: Rows) -> str:
    first, last = points[0], points[-1]
    if is_undefined(last["gain"]):
        return f"{_caption(first)}: undefined, since the scores or the ratings are all the same."
    span = (
        f"{_caption(first)}: {number(first['value'])} with one reference and "
        f"{number(last['value'])} with {last['references']}, a gain of "
        f"{with_interval(last, 'gain')}."
    )
    if last["gain_high"] < 0:
        return f"{span} More references make it worse."
    if not last["gain_low"] > 0:
        return f"{span} That is no clear gain."
    enough = next(point for point in points if point["gain"] >= _MOST_OF_THE_GAIN * last["gain"])
    return f"{span} {enough['references']} references give {_MOST_OF_THE_GAIN:.0%} of it."


def _curve_plot(points: Rows) -> Plot:
    def draw(axes: "Axes") -> None:
        sizes, values, lows, highs = (
            [point[key] for point in points] for key in ("references", "value", "low", "high")
        )
        [line] = axes.plot(sizes, values, "o-")
        axes.fill_between(sizes, lows, highs, color=line.get_color(), alpha=0.18, linewidth=0)
        axes.set(xlabel="References", ylabel=f"{points[0]['statistic']}, with its 95% interval")
        axes.locator_params(axis="x", integer=True, min_n_ticks=2)
        axes.grid(axis="y", alpha=0.25)

    return Plot(_caption(points[0]), draw)


def _curve_grid(points: Rows) -> Grid:
    rows = [
        [
            str(point["references"]),
            with_interval(point),
            with_interval(point, "gain") if point["references"] > 1 else "",
            f"{number(point['worst_subset'])} to {number(point['best_subset'])}",
        ]
        for point in points
    ]
    headers = ["references", "agreement", "gain over one", "worst to best subset"]
    return Grid(_caption(points[0]), headers, rows)


def _combination(scores: SubsetScores) -> str:
    own = "the metric's own rule" if scores.is_own_rule else "not the metric's own rule"
    return (
        f"A subset's score is {_COMBINED[scores.combined]}, which is {own}. The rows counted above "
        "are response-reference pairs."
    )


def curve_report(curves: Curves) -> Report:
    lines = [list(g) for _, g in groupby(curves.results, itemgetter("human", "metric", "level"))]
    sections: dict[str, Section] = {}
    for points in lines:
        title = f"{points[0]['metric']} against {points[0]['human']}"
        section = sections.setdefault(title, Section(title))
        section.grids.append(_curve_grid(points))
        section.plots += [] if is_undefined(points[-1]["value"]) else [_curve_plot(points)]
    described = legend(curve.pairs for curve in curves.scores)
    for curve in curves.scores:
        described[curve.pairs.label].append(_combination(curve))
    title = f"The number of references: {curves.workload.rows.table.name}"
    return Report(title, list(map(_verdict, lines)), list(sections.values()), described)


def _by_length(caption: str, rows: Rows, key: str, notes: Sequence[str]) -> Grid:
    lines: defaultdict[str, dict[int | None, str]] = defaultdict(dict)
    for row in rows:
        lines[f"{row['comparison']} {row['metric'] or ''}"][row["length"]] = with_interval(row, key)
    lengths = list(dict.fromkeys(row["length"] for row in rows))
    headers = ["references", *(f"{length} words" if length else "mean" for length in lengths)]
    cells = [[name.strip(), *(own.get(n, "") for n in lengths)] for name, own in lines.items()]
    return Grid(caption, headers, cells, notes)


def study_report(results: Rows, gaps: Rows, *, pairwise: bool) -> Report:
    """Show the study's headline, Pearson's r of recall. Its files hold the rest."""
    results, gaps = (
        [row for row in rows if (row["measure"], row["statistic"]) == ("recall", "pearson")]
        for rows in (results, gaps)
    )
    level = "pairs of systems" if pairwise else "systems"
    counts = ", ".join(map(str, sorted({row["n"] for row in results if row["n"]})))
    shown = [row for row in results if row["metric"] in ("R1", "R2")]
    caption = f"Pearson's r of ROUGE recall with people, over {level}"
    grid = _by_length(caption, shown, "value", [f"Systems in a cell: {counts}."])
    sections = [Section("Correlations", [grid])]
    if means := [row for row in gaps if row["metric"] is None]:
        caption = "Difference from the standard setting, averaged over R1, R2, RL and RSU"
        note = "As in the study, a length with no score counts as no difference in the mean."
        overall = [(row["comparison"], row) for row in means if row["length"] is None]
        drawn = plots.intervals(caption, overall, axis="Change in r", key="difference", line=0)
        grid = _by_length(caption, means, "difference", [note])
        sections.append(Section("Differences", [grid], drawn))
    return Report("Reference subsets", [], sections, {})
