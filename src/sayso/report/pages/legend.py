"""What a reader needs to know about a metric before trusting its number."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sayso.notices import counted
from sayso.report.document import joined
from sayso.scoring.measure import Measure

Described = Mapping[str, Any]
_COUNTS = ("scored", "unscored", "cut")
_DIRECTIONS = {True: "higher is better", False: "lower is better", None: "neither end is better"}


def scale(described: Described) -> str:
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


def _coverage(described: Sequence[Described]) -> str:
    scored, unscored, cut = (sum(entry[key] for entry in described) for key in _COUNTS)
    why = sum((Counter(entry["reasons"]) for entry in described), Counter[str]())
    reasons = "; ".join(f"{reason}: {rows:,}" for reason, rows in why.items())
    return f"{scored:,} scored, {unscored:,} unscored{reasons and f' ({reasons})'}, {cut:,} cut."


def _calls(described: Sequence[Described]) -> list[str]:
    """Say what a metric that calls out consumed in this run."""
    if not described:
        return []
    usage = sum((Counter(entry["usage"]) for entry in described), Counter[str]())
    costs = [entry["cost"] for entry in described if entry["cost"] is not None]
    said = [f"{counted(sum(entry['failed'] for entry in described), 'row')} failed"]
    said += [f"{name} {total:,.10g}" for name, total in usage.items()]
    said += [f"cost {sum(costs):.4g}"] if costs else []
    return [f"Calls in this run: {', '.join(said)}."]


def _lines(by_input: Mapping[str, Described]) -> list[str]:
    first = next(iter(by_input.values()))
    lines = [f"Scale: {scale(first)}. {first.get('typical', '')}".strip()]
    if "fidelity" in first:
        lines.append(f"Fidelity: {first['fidelity']}. {first['fidelity_note']}".strip())
    several = len(by_input) > 1
    lines.append(f"Rows{' in all' * several}: {_coverage(list(by_input.values()))}")
    lines += _calls([entry for entry in by_input.values() if "failed" in entry])
    signatures: dict[str, list[str]] = {}
    for name, entry in by_input.items():
        signatures.setdefault(entry["signature"] or "none; read from a column", []).append(name)
        if several and (entry["unscored"] or entry["cut"]):
            lines.append(f"Rows of {name}: {_coverage([entry])}")
    for signature, names in signatures.items():
        whose = f" for {joined(names)}" if len(signatures) > 1 else ""
        lines.append(f"Signature{whose}: {signature}")
    return lines


def legend(measures: Iterable[Measure]) -> dict[str, list[str]]:
    return combined_legend({"": measures})


def combined_legend(groups: Mapping[str, Iterable[Measure]]) -> dict[str, list[str]]:
    """Describe each metric once, and name the input wherever that makes a difference."""
    by_label: dict[str, dict[str, Described]] = {}
    for name, measures in groups.items():
        for measure in measures:
            by_label.setdefault(measure.label, {})[name] = measure.describe()
    return {label: _lines(by_input) for label, by_input in by_label.items()}
