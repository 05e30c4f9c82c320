"""The rows that programs make, for what no public set teaches."""

from collections.abc import Iterator, Sequence

from sayso.records import Record
from sayso.training.faithfulness.data_to_text import described_records
from sayso.training.faithfulness.perturbations import perturbed_rows
from sayso.training.faithfulness.rows import Error, LabelledRow, group_of
from sayso.training.faithfulness.written import written_rows

_DESCRIBED_RECORDS = 4000
_PERTURBED = 4000


def _data_to_text(count: int, seed: int) -> Iterator[LabelledRow]:
    for described in described_records(count, seed):
        record = Record(described.response, described.question or (), described.source)
        errors = tuple(Error(*error) for error in described.errors)
        yield LabelledRow(
            record, not errors, errors, "data-to-text", group_of(described.source), True
        )


def synthetic_rows(
    labelled: Sequence[LabelledRow], *, most: int | None, seed: int, english: bool
) -> list[LabelledRow]:
    """`most` limits each kind. The perturbations start from the `labelled` rows."""
    written = sorted(written_rows(seed, english), key=lambda row: row.group)
    corpora = dict.fromkeys(row.corpus for row in written)
    return [
        *(row for name in corpora for row in [row for row in written if row.corpus == name][:most]),
        *_data_to_text(most or _DESCRIBED_RECORDS, seed),
        *perturbed_rows(labelled, most or _PERTURBED, seed),
    ]
