"""Rows of TRUE's sets, for calibration alone.

Calibrated only on the corpora that it learned from, the tagger is trusted too much elsewhere.
"""

from collections.abc import Iterator

import numpy as np

from sayso.datasets.catalogue import DATASETS
from sayso.metrics.faithfulness.presets import CALIBRATION_SETS
from sayso.metrics.faithfulness.units import FIELDS_READ
from sayso.scoring.rows import HELD_OUT_ROWS, sample_of
from sayso.text.tokens import words
from sayso.training.faithfulness.rows import LabelledRow, group_of
from sayso.training.rated_sets import entries_of

_ROWS_A_SET = 120
_SHARES_ROWS = "aggrefact-sample"


def outside_rows() -> Iterator[LabelledRow]:
    """None is in `bench --sample 200`, or in the other set that accuracy is reported on."""
    reported = {
        tuple(words(entry.record.response)) for entry in entries_of(_SHARES_ROWS, FIELDS_READ)
    }
    for name in CALIBRATION_SETS:
        entries, human = list(entries_of(name, FIELDS_READ)), DATASETS.get(name).human
        wider, sampled = (
            sample_of(len(entries), size) for size in (HELD_OUT_ROWS + _ROWS_A_SET, HELD_OUT_ROWS)
        )
        for entry in (entries[index] for index in np.setdiff1d(wider, sampled)):
            record = entry.record
            if tuple(words(record.response)) not in reported:
                is_supported = int(entry.row.cells[human]) == 1
                yield LabelledRow(record, is_supported, (), name, group_of(record.source))
