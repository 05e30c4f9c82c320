"""The tables of --slice."""

from collections.abc import Sequence

from sayso.analysis.slices import SMALL_SLICE, slice_name
from sayso.analysis.summary import Result
from sayso.report.document import Grid, joined, number, p_value, with_interval

_MOST_NAMED = 5


def slice_cell(row: Result) -> str:
    return slice_name(row) + " (small)" * bool(row.get("small_slice"))


def small_note(rows: Sequence[Result]) -> list[str]:
    note = f"A small slice has under {SMALL_SLICE} independent items, so its figures are rough."
    return [note] if any(row.get("small_slice") for row in rows) else []


def some_of(names: Sequence[str]) -> str:
    more = [f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)
    return joined([*names[:_MOST_NAMED], *more])


def _score_verdict(rows: Sequence[Result]) -> str:
    clear = [row for row in rows if row["verdict"] != "unclear"]
    named = [
        f"{row['metric']}{' of ' + row['system'] if row['system'] else ''} is {row['verdict']} "
        f"where {slice_name(row)}"
        for row in [row for row in clear if row["verdict"] == "worse"] or clear
    ]
    if not named:
        return "No slice clearly differs from the other rows."
    return f"Compared with the other rows, {some_of(named)}."


def score_slices(rows: Sequence[Result]) -> tuple[str, Grid]:
    metrics = list(dict.fromkeys(row["metric"] for row in rows))
    body = [
        [
            *(row["metric"], row["system"] or "", slice_cell(row), with_interval(row)),
            with_interval(row, "flagged") if "flagged" in row else "",
            *(f"{row['n']:,}", number(row["rest"]), p_value(row["p_adjusted"]), row["verdict"]),
        ]
        for row in sorted(rows, key=lambda row: metrics.index(row["metric"]))
    ]
    headers = ["metric", "system", "slice", "value", "flagged", "scored", "rest", "Holm p"]
    notes = [
        "The verdict compares the mean of a slice's rows with that of the rest, and is corrected "
        "for the number of slices.",
        *small_note(rows),
    ]
    grid = Grid("Scores by slice", [*headers, "verdict"], body, notes, optional=["rest", "Holm p"])
    return _score_verdict(rows), grid.without_empty_columns()


def comparison_slices(rows: Sequence[Result]) -> Grid:
    body = [
        [
            *(row["metric"], slice_cell(row), number(row["old_value"]), number(row["new_value"])),
            *(with_interval(row, "difference"), p_value(row["p_adjusted"]), row["verdict"]),
            f"{row['n']:,}",
        ]
        for row in rows
    ]
    headers = ["metric", "slice", "old", "new", "difference", "Holm p", "verdict", "pairs"]
    notes = ["The verdicts are corrected for all the tests, in both tables.", *small_note(rows)]
    return Grid("By slice", headers, body, notes, optional=["old", "new"])
