"""The rows whose scores come with explanations."""

from sayso.analysis.summary import Result
from sayso.scoring.scored import Scored


def explained_rows(scored: Scored) -> list[Result]:
    """List each row's claims, for each metric that has them. `row` counts output rows from 1."""
    columns = [measure.computed for measure in scored.measures if measure.computed]
    return [
        {
            "metric": column.label,
            "row": position + 1,
            "id": entry.record.id,
            "system": entry.record.system,
            "response": entry.record.response,
            "value": column.cells(position)[column.label],
            "reason": column.reason(position),
            "claims": column.explanations[position],
        }
        for position, entry in enumerate(scored.rows)
        for column in columns
        if column.explanations is not None
    ]
