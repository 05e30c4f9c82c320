"""Which measures agree with people, and whether the gaps between them are real."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from sayso.analysis.ceiling import rater_agreement
from sayso.analysis.levels.base import Level, Study
from sayso.analysis.levels.item import ItemLevel
from sayso.analysis.levels.row import RowLevel
from sayso.analysis.levels.system import ENOUGH_SYSTEMS, FEWEST_SYSTEMS, SystemLevel
from sayso.analysis.ratings import Rating
from sayso.analysis.summary import Result, warn_if_few_items
from sayso.analysis.thresholds import label_results
from sayso.io.entries import Entry
from sayso.notices import notice
from sayso.scoring.measure import Measure
from sayso.scoring.rows import InputRows
from sayso.scoring.scored import Scored
from sayso.stats.arrays import ROUNDING_NOISE, Floats
from sayso.stats.correlation import chance_level
from sayso.stats.resampling import SIGNIFICANCE, Resampling
from sayso.stats.significance import corrected_away, holm, rank_groups

_DISAGREEMENTS_SHOWN = 5
_SOURCE_SHOWN = 400
_TWO_METHODS = "the interval is a bootstrap's, and the verdict follows the swap test"


@dataclass
class Agreement:
    """Everything found about one rating."""

    study: Study
    measures: Sequence[Measure]
    headline: dict[str, str] = field(default_factory=dict)
    """For each level that applies, the statistic that measures are ranked by."""
    results: list[Result] = field(default_factory=list)
    comparisons: list[Result] = field(default_factory=list)
    ceiling: list[Result] = field(default_factory=list)
    disagreements: list[Result] = field(default_factory=list)

    def ranking(self, level: str) -> list[Result]:
        """Return the defined headline figures at a level, best first."""
        wanted = (level, self.headline.get(level))
        rows = [row for row in self.results if (row["level"], row["statistic"]) == wanted]
        return sorted((r for r in rows if not math.isnan(r["value"])), key=lambda r: -r["value"])


def _levels(study: Study, measures: Sequence[Measure]) -> list[Level]:
    levels: list[Level] = [RowLevel(study, measures)]
    if ItemLevel.applies(study):
        levels.append(ItemLevel(study, measures))
    systems = SystemLevel(study)
    if systems.size >= FEWEST_SYSTEMS:
        levels.append(systems)
        if systems.size < ENOUGH_SYSTEMS:
            notice(
                f"With fewer than {ENOUGH_SYSTEMS} systems, system-level intervals are unreliable."
            )
    elif systems.size > 1 or any(measure.per_system for measure in measures):
        notice(f"The system level is left out: it needs {FEWEST_SYSTEMS} systems or more.")
    return levels


def assess(
    scored: Scored,
    rating: Rating,
    resampling: Resampling,
    *,
    statistic: str = "spearman",
    thresholds: Mapping[str, float] | None = None,
) -> Agreement:
    study, measures = Study(rating, scored.layout, resampling), list(scored.measures)
    found = agreement_in(study, measures, statistic, thresholds or {})
    found.disagreements = _disagreements(scored.rows, study, measures)
    return found


def agreement_in(
    study: Study,
    measures: Sequence[Measure],
    statistic: str,
    thresholds: Mapping[str, float],
    slices: int = 1,
) -> Agreement:
    """Compute every figure and test, corrected for being repeated in several `slices`."""
    rating = study.rating
    warn_if_few_items(study.clusters(study.rows()).sizes)
    found = Agreement(study, measures, ceiling=rater_agreement(study, measures, statistic))
    for level in _levels(study, measures):
        found.headline[level.name] = statistic if statistic in level.statistics else "roc_auc"
        directed = []
        for measure in measures:
            if measure.per_system and level.name != "system":
                continue
            measure, rows = _at_its_best(level, measure, found.headline[level.name])
            directed.append(measure)
            if rating.is_binary and level.name == "row":
                rows += label_results(study, measure, thresholds.get(measure.label))
            basis = study.basis(measure)
            found.results += [_labelled(row, measure, rating, level) | basis for row in rows]
        _rank(found, level, directed, slices)
        if level.name == "row":
            by_label = {measure.label: measure for measure in directed}
            found.measures = [by_label.get(measure.label, measure) for measure in measures]
    for measure in measures:
        if measure.higher_is_better is False:
            notice(f"{measure.label}: lower is better, so it is negated. Positive means agreement.")
    return found


def _at_its_best(level: Level, measure: Measure, statistic: str) -> tuple[Measure, list[Result]]:
    """Try the baseline in its better direction: a metric must also beat "shorter is better"."""
    rows = level.results(measure)
    [value] = [row["value"] for row in rows if row["statistic"] == statistic]
    is_free = measure.is_baseline and measure.higher_is_better is None
    if not (is_free and value < chance_level(statistic) - ROUNDING_NOISE):
        return measure, rows
    notice(f"Where shorter responses are rated higher, the {measure.label} baseline is negated.")
    measure = replace(measure, higher_is_better=False)
    return measure, level.results(measure)


def _labelled(row: Result, measure: Measure, rating: Rating, level: Level) -> Result:
    names = {"metric": measure.label, "origin": measure.origin, "human": rating.name}
    flags = {"negated": measure.higher_is_better is False, "baseline": measure.is_baseline}
    return {**names, "level": level.name, **row, **{flag: True for flag in flags if flags[flag]}}


def _rank(found: Agreement, level: Level, measures: Sequence[Measure], slices: int) -> None:
    """Test every pair on the headline statistic, and group the measures that no test separates."""
    statistic, ranking = found.headline[level.name], found.ranking(level.name)
    by_label = {measure.label: measure for measure in measures}
    best_first = [row["metric"] for row in ranking]
    gaps = {
        (first, second): level.gap(by_label[first], by_label[second], statistic)
        for first, second in combinations(best_first, 2)
    }
    adjusted = np.minimum(
        np.multiply(holm([gap["p"] for gap in gaps.values()]), slices), 1
    ).tolist()
    for ((first, second), gap), p in zip(gaps.items(), adjusted, strict=True):
        gap |= {"dropped": level.size - gap["n"], "p_adjusted": p, "significant": p < SIGNIFICANCE}
        if not math.isnan(gap["low"]) and gap["significant"] == (gap["low"] <= 0 <= gap["high"]):
            is_corrected = gap["p"] < SIGNIFICANCE <= p
            gap["warning"] = corrected_away(len(gaps) * slices) if is_corrected else _TWO_METHODS
        names = {"metric": first, "other": second, "human": found.study.rating.name}
        found.comparisons.append({**names, "level": level.name, "statistic": statistic, **gap})
    ranks = rank_groups(
        best_first, lambda a, b: gaps[a, b]["significant"] and gaps[a, b]["difference"] > 0
    )
    for row in ranking:
        row["rank"] = ranks[row["metric"]]


def texts_of(entry: Entry) -> Result:
    record = entry.record
    source = " ".join(record.source)
    return {
        "place": entry.row.place,
        "id": record.id,
        "system": record.system,
        "last_turn": str(record.context[-1]) if record.context else None,
        "source": source[:_SOURCE_SHOWN] + "…" * (len(source) > _SOURCE_SHOWN) or None,
        "response": record.response,
    }


def _misplacement(scores: Floats, ratings: Floats) -> Floats:
    """Measure how far each row's rank by score lies outside the ranks that its rating spans."""
    (lowest, highest), (first, last) = (
        [np.searchsorted(np.sort(values), values, side) for side in ("left", "right")]
        for values in (scores, ratings)
    )
    middle = (lowest + highest) / 2
    return np.asarray(np.maximum(first - middle, middle - last))


def _disagreements(data: InputRows, study: Study, measures: Sequence[Measure]) -> list[Result]:
    """Find the rows that a measure and the raters rank furthest apart."""
    picked = []
    for measure in measures:
        rows = study.rows(measure)
        if len(rows) and not measure.is_baseline and not measure.per_system:
            apart = _misplacement(measure.oriented[rows], study.rating.values[rows])
            furthest = np.argsort(-apart, kind="stable")[:_DISAGREEMENTS_SHOWN]
            picked += [(measure, int(rows[index])) for index in furthest if apart[index] > 0]
    entries = data.entries_at([row for _, row in picked])
    return [
        {"metric": measure.label, "human": study.rating.name}
        | {"score": measure.values[row], "rating": study.rating.values[row]}
        | texts_of(entries[row])
        for measure, row in picked
    ]
