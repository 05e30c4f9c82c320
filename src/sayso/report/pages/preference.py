"""The reports of `prefer`, of `meta` on pairs, and of a dry run."""

from collections.abc import Mapping, Sequence
from typing import Any

from sayso.analysis.slices import slice_name
from sayso.notices import counted
from sayso.report.document import (
    DASH,
    Grid,
    Rate,
    Report,
    Section,
    independent_items,
    number,
    percent,
    with_interval,
)
from sayso.report.pages.legend import combined_legend, legend
from sayso.report.pages.slices import slice_cell, small_note
from sayso.scoring.measure import Measure

Figures = dict[str, Any]
_HOW = {"better": "better than", "worse": "worse than", "unclear": "not clearly different from"}
_STATISTICS = {
    "accuracy": "accuracy",
    "flipped": "flips with order",
    "position_bias": "position bias",
    "length_bias": "length bias",
}
_BIASES = {
    "position_bias": ("the response shown first", "the response shown second"),
    "length_bias": ("the longer response", "the shorter response"),
}


def _span(row: Figures) -> str:
    return f"{percent(row['value'])} ({percent(row['low'])} to {percent(row['high'])})"


def _grid(caption: str, headers: Sequence[str], rows: list[list[str]], notes: list[str]) -> Section:
    return Section(caption, [Grid(caption, headers, rows, notes).without_empty_columns()])


def dry_run_report(plans: Sequence[Figures]) -> Report:
    def cells(plan: Figures) -> list[str]:
        counts = (plan[key] for key in ("requests", "input_tokens", "output_tokens"))
        cost = DASH if plan["cost"] is None else f"{plan['cost']:.4g}"
        return [plan["metric"], *(DASH if n is None else f"{n:,.0f}" for n in counts), cost]

    requests = counted(sum(plan["requests"] for plan in plans), "request")
    costs = [plan["cost"] for plan in plans]
    price = "Give input_price and output_price to see the cost."
    if None not in costs:
        price = f"It would cost about {sum(costs):.4g}."
    notes = [
        "Cached and repeated rows are left out. Tokens are estimates: one for four bytes sent, and "
        "a short verdict. A reasoning model writes far more, so set max_cost too."
    ]
    headers = ["metric", "requests", "input tokens", "output tokens", "cost"]
    section = _grid("Planned calls", headers, list(map(cells, plans)), notes)
    return Report(
        "Dry run", [f"Nothing was sent. A run would send {requests}.", price], [section], {}
    )


def _win_verdict(row: Figures) -> list[str]:
    if not row["n"]:
        return [f"No pair of {row['old']} and {row['new']} could be judged."]
    unjudged = f" Without a verdict: {counted(row['unscored'], 'pair')}." * bool(row["unscored"])
    return [
        f"{row['new']} is {_HOW[row['verdict']]} {row['old']}: its win rate is {_span(row)} over "
        f"{counted(row['n'], 'pair')}.",
        f"The verdict flips with the order in {percent(row['flipped'])} of pairs.{unjudged}",
    ]


def prefer_report(results: Sequence[Figures], judged: Mapping[str, Sequence[Measure]]) -> Report:
    def cells(row: Figures) -> list[str]:
        counts = (f"{row[key]:,}" for key in ("wins", "ties", "losses"))
        names = row["old"], row["new"], slice_cell(row)
        return [*names, with_interval(row), *counts, with_interval(row, "flipped")]

    whole = [row for row in results if "slice" not in row]
    notes = [
        "Each pair is judged in both orders, and a tie counts as half a win. The 95% intervals "
        f"rest on {independent_items(whole)}.",
        *small_note(results),
    ]
    headers = ["old", "new", "slice", "win rate", "wins", "ties", "losses", "flips with order"]
    section = _grid("Win rates", headers, list(map(cells, results)), notes)
    rates = [
        Rate(
            row["value"], row["low"], row["high"], f"Win rate against {row['old']}", name=row["new"]
        )
        for row in whole
    ]
    verdict = [line for row in whole for line in _win_verdict(row)]
    return Report("Preferences", verdict, [section], combined_legend(judged), rates=rates)


def _agreement_verdict(row: Figures) -> str | None:
    if row["statistic"] == "accuracy" and row["n"]:
        return (
            f"{row['metric']} agrees with “{row['human']}”: accuracy {with_interval(row)} over "
            f"{counted(row['n'], 'pair')}."
        )
    if row["statistic"] in _BIASES and (row["low"] > 0 or row["high"] < 0):
        favourite = _BIASES[row["statistic"]][row["value"] < 0]
        return f"It picks {favourite} more often than people do, by {number(abs(row['value']))}."
    return None


def pair_agreement_report(
    results: Sequence[Figures], measures: Sequence[Measure], items_from: str | None
) -> Report:
    lines: dict[tuple[str, ...], dict[str, Figures]] = {}
    for row in results:
        key = row["metric"], row["human"], slice_name(row)
        lines.setdefault(key, {})[row["statistic"]] = row
    several = len({row["human"] for row in results}) > 1
    rows = [
        [metric, human * several, slice_cell(found["accuracy"]), f"{found['accuracy']['n']:,}"]
        + [with_interval(found[name]) if name in found else "" for name in _STATISTICS]
        for (metric, human, _), found in lines.items()
        if found["accuracy"]["n"]
    ]
    whole = [row for row in results if "slice" not in row]
    basis = [{**row, "items_from": items_from} for row in whole if row["statistic"] == "accuracy"]
    notes = [
        "Accuracy is the mean over both orders, on the pairs where people chose a side; a tie is "
        "half right. A bias is how much more often than people the judge picks the response shown "
        f"first, or the longer one. The 95% intervals rest on {independent_items(basis)}.",
        *small_note(results),
    ]
    headers = ["metric", "human", "slice", "pairs", *_STATISTICS.values()]
    verdict = list(filter(None, map(_agreement_verdict, whole)))
    return Report(
        "Agreement on pairs",
        verdict or ["No pair has both a verdict and a side that people chose."],
        [_grid("Verdicts against people's", headers, rows, notes)],
        legend(measures),
    )
