"""Each slice's scores, and whether they really differ from those of the other rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sayso.analysis.slices import Slice, by_slice
from sayso.analysis.summary import Result, summarise
from sayso.notices import notice
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Codes
from sayso.stats.contrast import contrast_p
from sayso.stats.resampling import SIGNIFICANCE, Resampling
from sayso.stats.significance import holm


def summarise_slices(
    scored: Scored, slices: Sequence[Slice], resampling: Resampling
) -> list[Result]:
    """Test the mean of a slice's rows against that of the same system's other rows."""
    if not slices:
        return []
    scored, layout = replace(scored, measures=list(scored.measures)), scored.layout
    measures = {measure.label: measure for measure in scored.measures}
    if whole := [label for label, measure in measures.items() if measure.per_system]:
        notice(f"Slices leave out {', '.join(whole)}: a system-level score is for all the rows.")

    def within(rows: Codes) -> list[Result]:
        inside = np.zeros(len(scored), bool)
        inside[rows] = True
        results = summarise(scored.take(rows), resampling)
        for row in results:
            values = measures[row["metric"]].values
            own = (layout.systems == layout.system_names.index(row["system"])) & ~np.isnan(values)
            values, is_in = values[own], inside[own]
            has_both = is_in.any() and not is_in.all()
            row["rest"] = values[~is_in].mean() if has_both else math.nan
            row["difference"] = values[is_in].mean() - row["rest"] if has_both else math.nan
            row["p"] = contrast_p(values, is_in, layout.clusters[own]) if has_both else math.nan
        return results

    results = by_slice(slices, within)
    for row, p in zip(results, holm([row["p"] for row in results]), strict=True):
        direction = measures[row["metric"]].higher_is_better
        words = ("lower", "higher") if direction is None else ("worse", "better")
        is_up = (row["difference"] > 0) != (direction is False)
        row |= {"p_adjusted": p, "verdict": words[bool(is_up)] if p < SIGNIFICANCE else "unclear"}
    return results
