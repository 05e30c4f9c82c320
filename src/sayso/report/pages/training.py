"""The report of `train`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sayso.report.document import Grid, Report, Section, number, with_interval


def training_report(card: Mapping[str, Any], folder: Path) -> Report:
    unit = "rows" if "rows" in card else "conversations"
    results = Grid(
        f"On {unit} that it was not fitted on",
        ["task", "statistic", "value", "chance", "n"],
        [
            [
                row["task"],
                row["statistic"],
                with_interval(row),
                number(row["chance"]),
                f"{row['n']:,}",
            ]
            for row in card["results"]
        ],
    )
    corpora = Grid(
        "Corpora",
        ["corpus", unit, "removed as rated", "licence"],
        [
            [
                corpus["name"],
                f"{corpus['dialogues']:,}",
                f"{corpus['removed']:,}",
                corpus["licence"],
            ]
            for corpus in card["corpora"]
        ],
    )
    preset = card["options"].get("preset", "default")
    option = f":preset={preset}" * (preset != "default")
    return Report(
        f"sayso train: {card['metric']}",
        [f"Score with the new weights as -m {card['metric']}{option}:weights={folder}"],
        [Section("Training", [results, corpora])],
        {},
    )
