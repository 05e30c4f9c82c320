"""The report of a DialoGLUE submission, in the leaderboard's percentages."""

from collections.abc import Sequence

from sayso.nlu.scoring.leaderboard import AVERAGE, Row
from sayso.nlu.tasks import TASKS
from sayso.report import plots
from sayso.report.document import DASH, Grid, Report, Section, is_undefined

_MEANINGS = {
    "accuracy": "The share of utterances with the right intent.",
    "slot_f1": "The mean over slots of an F1 that counts utterances, against a gold that tags "
    "whole words by their spelling.",
    "exact_match": "The share of utterances with the right intent and every WordPiece's tag right.",
    "joint_goal_accuracy": "The share of submitted turns with all 30 slots right, by the gold "
    "that the submission itself carries.",
    "span_f1": "F1 over all spans, against the data set's own. The slot and both characters at "
    "the ends must be right.",
    "strict_joint_goal_accuracy": "By the gold derived from the data set, on the turns covered. "
    "An empty informed value is wrong.",
    "annotated_joint_goal_accuracy": "The same, by the states as annotated, in which a slot can "
    "be cleared again.",
    "coverage": "The share of the test set's turns that the submission holds.",
}


def _percent(value: float) -> str:
    return DASH if is_undefined(value) else f"{100 * value:.2f}"


def _with_interval(row: Row) -> str:
    bounds = (
        "" if is_undefined(row["low"]) else f" [{_percent(row['low'])}, {_percent(row['high'])}]"
    )
    return _percent(row["value"]) + bounds


def _grid(caption: str, rows: Sequence[Row]) -> Grid:
    body = [
        [
            *(row["dataset"], row["statistic"], _with_interval(row)),
            f"{row['n']:,}" if row["n"] and row["dataset"] != AVERAGE else "",
            " / ".join(map(_percent, row.get("runs", ()))),
        ]
        for row in rows
    ]
    notes = [f"{row['dataset']}: {row['reason']}" for row in rows if "reason" in row]
    notes += [
        f"On {row['dataset']}, the leaderboard's own gold has a span_f1 of only "
        f"{_percent(row['leaderboard_gold'])}."
        for row in rows
        if "leaderboard_gold" in row
    ]
    if any("runs" in row for row in rows):
        notes.append("Intervals allow for the choice of test rows, not of training seeds.")
    headers = ["task", "statistic", "score (%)", "n", "runs"]
    return Grid(caption, headers, body, notes, optional=["runs"]).without_empty_columns()


def submission_report(name: str, rows: Sequence[Row]) -> Report:
    official = [row for row in rows if row["leaderboard"]]
    if official[-1]["dataset"] == AVERAGE:
        verdict = [f"The DialoGLUE average is {_with_interval(official[-1])}."]
    else:
        verdict = [f"Scored {len(official)} of the {len(TASKS)} tasks, so there is no average."]
    verdict += [
        f"MultiWOZ is scored on only {_percent(row['value'])}% of its test turns."
        for row in rows
        if row["statistic"] == "coverage" and row["value"] < 1
    ]
    scaled = [
        (row["dataset"], {key: 100 * row[key] for key in ("value", "low", "high")})
        for row in official
    ]
    sections = [
        Section(
            "The leaderboard's figures",
            [_grid("As the leaderboard computes them", official)],
            plots.intervals("Scores by task", scaled, axis="score (%)"),
        )
    ]
    if strict := [row for row in rows if not row["leaderboard"]]:
        sections.append(Section("Strict figures", [_grid("Without its quirks", strict)]))
    used = {row["statistic"] for row in rows}
    legend = {statistic: [text] for statistic, text in _MEANINGS.items() if statistic in used}
    return Report(f"sayso nlu evaluate: {name}", verdict, sections, legend)
