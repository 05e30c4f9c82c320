"""Each version's figures, in order."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.analysis.contests import version_names
from sayso.analysis.summary import Result, summarise
from sayso.notices import silenced
from sayso.scoring.scored import Scored
from sayso.stats.resampling import Resampling

_FEWEST_VERSIONS = 3


def trend_of(versions: Sequence[Scored], resampling: Resampling) -> list[Result]:
    """Two versions are a comparison, and give no trend."""
    if len(versions) < _FEWEST_VERSIONS:
        return []
    results = []
    for name, scored in zip(
        version_names([version.rows for version in versions]), versions, strict=True
    ):
        is_one = len(scored.layout.system_names) == 1
        measures = [measure for measure in scored.measures if is_one or not measure.per_system]
        with silenced():
            rows = summarise(replace(scored, measures=measures).pooled(), resampling)
        results += [{"version": name, **row} for row in rows]
    return results
