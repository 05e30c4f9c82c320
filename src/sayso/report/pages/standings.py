"""A comparison of many systems, with a line for each system rather than a table for each pair."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from sayso.analysis.summary import Result
from sayso.report.document import (
    Grid,
    Section,
    independent_items,
    is_undefined,
    number,
    p_value,
    with_interval,
)


def _against_one(metric: str, rows: Sequence[Result], notes: list[str]) -> Grid:
    body = [
        [
            *(row["new"], number(row["new_value"]), with_interval(row, "difference")),
            *(p_value(row["p_adjusted"]), row["verdict"], number(row["detectable"])),
            f"{row['n']:,}",
        ]
        for row in rows
    ]
    headers = ["system", "value", "difference", "Holm p", "verdict", "detectable", "pairs"]
    why = dict.fromkeys(row["warning"] for row in rows if "warning" in row)
    notes = notes + [f"For some unclear verdicts {text}." for text in why]
    caption = f"{metric}: each system against {rows[0]['old']}"
    return Grid(caption, headers, body, notes, optional=["value", "detectable"])


def _all_pairs(metric: str, rows: Sequence[Result], notes: list[str]) -> Grid:
    values: defaultdict[str, list[float]] = defaultdict(list)
    wins, losses = Counter[str](), Counter[str]()
    for row in rows:
        for side in ("old", "new"):
            values[row[side]] += (
                [] if is_undefined(row[f"{side}_value"]) else [row[f"{side}_value"]]
            )
        if row["verdict"] != "unclear":
            better, worse = ("new", "old") if row["verdict"] == "better" else ("old", "new")
            wins[row[better]] += 1
            losses[row[worse]] += 1
    means = {name: fmean(own) for name, own in values.items() if own}
    ranked = sorted(means, key=means.__getitem__, reverse=rows[0]["higher_is_better"] is not False)
    body = [
        [name, number(means.get(name)), str(wins[name]), str(losses[name])]
        for name in (*ranked, *(name for name in values if name not in means))
    ]
    notes = [
        *notes,
        "--baseline NAME shows the differences from one system, and --json every pair.",
    ]
    headers = ["system", "value", "clearly better than", "clearly worse than"]
    return Grid(f"{metric}: each system against the {len(values) - 1} others", headers, body, notes)


def many_systems_section(results: Sequence[Result]) -> Section:
    grid = _all_pairs if len({row["old"] for row in results}) > 1 else _against_one
    grids = []
    for metric in dict.fromkeys(row["metric"] for row in results):
        rows = [row for row in results if row["metric"] == metric]
        notes = [f"The tests rest on {independent_items(rows)}."]
        notes += ["Lower is better."] * (rows[0]["higher_is_better"] is False)
        notes += dict.fromkeys(f"Unclear where {row['reason']}." for row in rows if "reason" in row)
        grids.append(grid(metric, rows, notes))
    return Section("Systems", grids)
