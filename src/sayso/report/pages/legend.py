"""What a reader needs to know about a metric before trusting its number."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from sayso.analysis.measures import Measure

_DIRECTIONS = {True: "higher is better", False: "lower is better", None: "neither end is better"}


def scale(described: Mapping[str, Any]) -> str:
    direction = _DIRECTIONS[described["higher_is_better"]]
    low, high = (
        bound if bound is not None and math.isfinite(bound) else None
        for bound in described.get("range", (None, None))
    )
    if low is None:
        return direction if high is None else f"up to {high:.3g}, {direction}"
    return (
        f"from {low:.3g}, {direction}" if high is None else f"{low:.3g} to {high:.3g}, {direction}"
    )


def _lines(described: Mapping[str, Any]) -> list[str]:
    lines = [f"Scale: {scale(described)}. {described.get('typical', '')}".strip()]
    if "fidelity" in described:
        lines.append(f"Fidelity: {described['fidelity']}. {described['fidelity_note']}".strip())
    reasons = "; ".join(f"{reason}: {rows:,}" for reason, rows in described["reasons"].items())
    lines.append(
        f"Rows: {described['scored']:,} scored, {described['unscored']:,} unscored"
        f"{reasons and f' ({reasons})'}, {described['cut']:,} cut."
    )
    return [*lines, f"Signature: {described['signature'] or 'none; read from a column'}"]


def legend(measures: Iterable[Measure]) -> dict[str, list[str]]:
    return {measure.label: _lines(measure.describe()) for measure in measures}


def combined_legend(groups: Mapping[str, Iterable[Measure]]) -> dict[str, list[str]]:
    """Describe each metric once, and name the input wherever a line differs between them."""
    by_label: dict[str, dict[str, list[str]]] = {}
    for name, measures in groups.items():
        for label, lines in legend(measures).items():
            by_label.setdefault(label, {})[name] = lines
    combined = {}
    for label, own in by_label.items():
        shared = [line for line in next(iter(own.values())) if all(line in o for o in own.values())]
        rest = [f"{line} ({name})" for name in own for line in own[name] if line not in shared]
        combined[label] = shared + rest
    return combined
