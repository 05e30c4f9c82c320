"""The report of `check`."""

from collections.abc import Sequence

from sayso.analysis.gate.verdict import GateVerdict
from sayso.analysis.slices import slice_name
from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report.document import (
    DASH,
    Grid,
    Report,
    Section,
    is_undefined,
    number,
    p_value,
    shortened,
)
from sayso.report.pages.legend import combined_legend
from sayso.report.pages.slices import slice_cell, small_note
from sayso.report.pages.trend import trend_sections
from sayso.scoring.scored import Scored

_MOST_SENTENCES = 10
_OUTCOMES = {False: "FAILED", True: "passed", None: "not judged"}
_COUNTED = {"max_flagged": "flagged", "max_unscored": "unscored"}


def _counts(row: Result) -> str | None:
    """Say what a test takes the share of, if it is not about a mean."""
    return _COUNTED.get(row["test"]) or row.get("loss_in", "mean").replace("mean", "") or None


def _written(row: Result, value: float | None) -> str:
    if value is None or is_undefined(value):
        return DASH
    is_share = _counts(row) or row["test"] == "max_missing"
    return f"{100 * value + 0.0:.3g}%" if is_share else number(value)


def _figure(row: Result, key: str = "value") -> str:
    if "count" in row:
        return f"{row['count']:,} of {row['n']:,}"
    ends = f" [{_written(row, row['low'])}, {_written(row, row['high'])}]"
    return _written(row, row[key]) + ("" if is_undefined(row["low"]) else ends)


def _subject(row: Result) -> str:
    if row["test"] in ("max_missing", "must_pass"):
        return f"{row['metric']}: must-pass rows that fail" if row["metric"] else "missing rows"
    share = f": share {_counts(row)}" if _counts(row) else ""
    return f"{row['metric']}{share}" + " (corrected)" * ("labelled" in row)


def _limit(row: Result) -> str:
    if row["test"] == "must_pass":
        return "none"
    limit = f"{100 * row['limit']:g}%" if _written(row, 1).endswith("%") else f"{row['limit']:g}"
    if row["test"] == "loss":
        return "no clear loss" + f" over {limit}" * bool(row["limit"])
    return f"at {'least' if row['test'] == 'min' else 'most'} {limit}"


def _finding(row: Result, where: str) -> str:
    metric, counts = row["metric"], _counts(row)
    if "count" in row:
        first = f" ({', '.join(row['examples'])}{', ...' * (row['count'] > len(row['examples']))})"
        rows = f"{row['count']:,} of {counted(row['n'], 'must-pass row' if metric else 'row')}"
        said = (
            f"{metric} fails {rows}" if metric else f"The new version lacks {rows} of the old one"
        )
        return said + first * bool(row["count"])
    what = f"The share of rows {counts} by {metric}" if counts else str(metric)
    what += ", corrected by people's labels," * ("labelled" in row)
    if row["test"] == "loss":
        change = f"from {_written(row, row['old_value'])} to {_written(row, row['new_value'])}"
        clarity = "no clear change" if row["verdict"] == "unclear" else f"clearly {row['verdict']}"
        return f"{what} went {change}{where}, which is {clarity}"
    return f"{what} is {_figure(row)}{where}"


def with_words(row: Result) -> Result:
    """Give a test a name that stays the same from run to run, and a sentence on its outcome."""
    where = f" where {slice_name(row)}" if "slice" in row else ""
    name = f"{_subject(row)}{where}: {_limit(row)}"
    if "reason" in row:
        outcome = "was not judged" if row["passed"] is None else "is not met"
        return row | {"name": name, "message": f"“{name}” {outcome}, since {row['reason']}."}
    is_plain = row["test"] == "must_pass" or (row["test"] == "loss" and not row["limit"])
    allowed = (
        ""
        if is_plain
        else f" The rule is {_limit(row)}"
        + (", for the whole interval." if row.get("use_interval") else ".")
    )
    return row | {"name": name, "message": f"{_finding(row, where)}.{allowed}"}


def _failures_first(rows: Sequence[Result]) -> list[Result]:
    return sorted(rows, key=lambda row: (row["passed"] is not False, "slice" in row))


def _notes(rows: Sequence[Result]) -> list[str]:
    reasons = (row["message"] for row in rows if row["passed"] is None and "slice" not in row)
    return [*reasons, *small_note(rows)]


def _limits_grid(rows: Sequence[Result]) -> Grid:
    body = [
        [
            *(_OUTCOMES[row["passed"]], _subject(row), slice_cell(row)),
            *(_figure(row), _limit(row), f"{row['n']:,}"),
        ]
        for row in _failures_first(rows)
    ]
    headers = ["result", "what", "slice", "value", "limit", "rows"]
    return Grid("Limits", headers, body, _notes(rows), optional=["rows"])


def _changes_grid(rows: Sequence[Result]) -> Grid:
    body = [
        [
            *(_OUTCOMES[row["passed"]], _subject(row), slice_cell(row)),
            *(_written(row, row[side]) for side in ("old_value", "new_value")),
            *(_figure(row, "difference"), row["verdict"], p_value(row["p_adjusted"])),
            *(_written(row, row["detectable"]), f"{row['n']:,}"),
        ]
        for row in _failures_first(rows)
    ]
    headers = ["result", "what", "slice", "old", "new", "difference", "verdict", "Holm p"]
    headers += ["detectable", "pairs"]
    note = (
        "A pass means that no loss was shown. A loss smaller than the detectable one is easily "
        "missed. The verdicts are corrected for the number of tests."
    )
    optional = ["old", "new", "detectable", "pairs", "Holm p"]
    return Grid("What moved", headers, body, [note, *_notes(rows)], optional=optional)


def _worst_grids(rows: Sequence[Result]) -> list[Grid]:
    def cells(row: Result, *texts: str, limit: int) -> list[str]:
        name = (row["id"] or row["place"]) + " (must pass)" * row["must_pass"]
        scores = number(row["old_value"]), number(row["new_value"])
        return [row["metric"], name, *scores, *(shortened(row[text], limit) for text in texts)]

    headers = ["metric", "row", "old", "new"]
    brief = [cells(row, "response", limit=70) for row in rows if row["rule_failed"]]
    full = [cells(row, "last_turn", "old_response", "response", limit=300) for row in rows]
    texts = ["question", "old response", "new response"]
    return [
        Grid("The worst rows", [*headers, "new response"], brief, terminal_only=True),
        Grid("The worst rows", [*headers, *texts], full, page_only=True),
    ]


def gate_report(
    verdict: GateVerdict, versions: Sequence[Scored], trend: Sequence[Result]
) -> Report:
    results, failures = verdict.results, _failures_first(verdict.failures)
    judged = sum(row["passed"] is not None for row in results)
    said = [row["message"] for row in failures[:_MOST_SENTENCES]]
    said += [f"And {len(failures) - len(said):,} more."] * (len(failures) > len(said))
    count = f"{len(failures) or judged:,} of {counted(judged, 'test')}"
    said.append(f"{count} {'failed' if failures else 'passed'}.")
    if unjudged := len(results) - judged:
        said[-1] += f" Another {unjudged:,} could not be judged."
    grids = {
        "Tests": [
            _changes_grid([row for row in results if row["test"] == "loss"]),
            _limits_grid([row for row in results if row["test"] != "loss"]),
        ],
        "Rows": _worst_grids(verdict.worst_rows),
    }
    sections = [
        Section(title, [grid.without_empty_columns() for grid in own if grid.rows])
        for title, own in grids.items()
    ]
    names = [version.rows.table.name for version in versions]
    return Report(
        f"sayso check: {' against '.join(names[::-1][:2])}",
        [f"The gate {'failed' if failures else 'passed'}.", *said],
        [
            section
            for section in (sections[0], *trend_sections(trend), sections[1])
            if section.grids
        ],
        combined_legend(dict(zip(names, (version.measures for version in versions), strict=True))),
    )
