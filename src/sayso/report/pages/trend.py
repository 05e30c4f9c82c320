"""Several versions in one table, and a plot for each metric."""

from collections.abc import Sequence

from sayso.analysis.summary import Result
from sayso.report import plots
from sayso.report.document import Grid, Section, side_figure, with_interval


def _series(trend: Sequence[Result]) -> dict[str, list[Result]]:
    series: dict[str, list[Result]] = {}
    for row in trend:
        series.setdefault(row["metric"], []).append(row)
        if "flagged" in row:
            share = side_figure(row, "flagged")
            series.setdefault(f"{row['metric']}, share flagged", []).append(share)
    return series


def trend_sections(trend: Sequence[Result]) -> list[Section]:
    if not trend:
        return []
    series, sizes = _series(trend), {row["version"]: row["n"] + row["unscored"] for row in trend}
    cells = [{row["version"]: with_interval(row) for row in rows} for rows in series.values()]
    body = [
        [version, *(column.get(version, "") for column in cells), f"{size:,}"]
        for version, size in sizes.items()
    ]
    note = "Each figure has its own 95% interval. Whether a change is real is for the tests to say."
    grid = Grid("Trend", ["version", *series, "rows"], body, [note])
    drawn = [plots.trend(f"{name} by version", rows, axis=name) for name, rows in series.items()]
    return [Section("Trend", [grid], drawn)]
