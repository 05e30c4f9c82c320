"""The rows whose scores come with explanations."""

from collections.abc import Sequence

from sayso.analysis.measures import Measure
from sayso.analysis.summary import Result
from sayso.scoring.workload import Workload


def explained_rows(workload: Workload, measures: Sequence[Measure]) -> list[Result]:
    """List each row's claims, for each metric that has them. `row` counts output rows from 1."""
    columns = [measure.computed for measure in measures if measure.computed]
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
        for position, entry in enumerate(workload)
        for column in columns
        if column.explanations is not None
    ]
