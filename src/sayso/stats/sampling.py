"""Choosing rows to label, each with a known probability."""

from collections.abc import Sequence

import numpy as np

from sayso.stats.arrays import ROUNDING_NOISE, Codes, Flags, Floats, dense_codes, unit_scale

# How much unequal probabilities may add to the variance, should the guess behind them be useless.
BLIND_RISK, INFORMED_RISK = 0.05, 0.15
_LEAST_DOUBT = 0.01


def guessed_labels(scores: Floats) -> Floats:
    """Guess each row's label from 0 to 1 before any is known: half by its score, half by all."""
    is_scored = np.isfinite(scores)
    guess = np.full(len(scores), 0.5)
    if is_scored.any() and np.ptp(known := unit_scale(scores[is_scored])) > 0:
        places = (known - known.min()) / np.ptp(known)
        guess[is_scored] = (places + places.mean()) / 2
    return guess


def priorities(expected: Floats, risk: float) -> Floats:
    """Favour the rows whose labels are most in doubt (Neyman's allocation), within the risk."""
    expected = np.clip(expected, _LEAST_DOUBT, 1 - _LEAST_DOUBT)
    doubt = np.sqrt(expected * (1 - expected))
    doubt /= doubt.mean()
    for share in np.linspace(1, 0, 21):
        mixed = 1 + share * (doubt - 1)
        if np.mean(1 / mixed) <= 1 + risk:
            break
    return np.asarray(mixed)


def inclusion_probabilities(priority: Floats, size: float) -> Floats:
    """Scale priorities to add up to `size`, with none above 1."""
    if size >= len(priority):
        return np.ones(len(priority))
    certain = np.zeros(len(priority), bool)
    while True:
        rest = (size - certain.sum()) / priority[~certain].sum()
        probabilities = np.where(certain, 1, priority * rest)
        if probabilities.max() <= 1:
            return probabilities
        certain |= probabilities > 1


def with_small_slices_raised(priority: Floats, slices: Sequence[Codes], size: int) -> Floats:
    """Give each value of each slice about half of an equal share of the labels, or more."""
    for codes in slices:
        codes, count = dense_codes(codes)
        expected = np.bincount(codes, inclusion_probabilities(priority, size))
        least = np.minimum(size / count / 2, np.bincount(codes))
        raised = np.zeros(count, bool)
        while True:
            rest = (size - least[raised].sum()) / expected[~raised].sum()
            wanted = np.where(raised, least, expected * rest)
            if not (short := wanted < least - ROUNDING_NOISE).any():
                break
            raised |= short
        priority = priority * (wanted / expected)[codes]
    return priority


def _crossings(reached: Floats, steps: Floats, start: Floats | float) -> Flags:
    """Systematic sampling: flag the steps that pass a whole number."""
    return np.asarray(np.floor(reached + start) > np.floor(reached - steps + start))


def _thinned(probabilities: Floats, groups: Codes, generator: np.random.Generator) -> Floats:
    """Move each group's probability to as few of its rows as can hold it, chosen at random.

    Each row's expected probability stays as it was.
    """
    groups, count = dense_codes(groups)
    mass = np.bincount(groups, probabilities)
    factor = np.ceil(mass - 1e-9).clip(1) / mass
    steps = probabilities * factor[groups]
    is_full = np.bincount(groups, steps > 1 + 1e-9)[groups] > 0
    steps[is_full] = 1
    order = np.argsort(groups + generator.random(len(groups)))
    kept = np.empty(len(groups), bool)
    kept[order] = _crossings(
        np.cumsum(steps[order]), steps[order], generator.random(count)[groups[order]]
    )
    return np.where(is_full, probabilities, kept / factor[groups])


def draw(
    probabilities: Floats,
    scores: Floats,
    clusters: Codes,
    strata: Codes,
    generator: np.random.Generator,
) -> Codes:
    """Draw rows with these probabilities, in random order.

    They are spread over as many items as possible, and evenly over the strata and the scores.
    """
    steps = _thinned(probabilities, clusters * (int(strata.max()) + 1) + strata, generator)
    rows = generator.permutation(np.flatnonzero(steps))
    rows = rows[np.lexsort((scores[rows], strata[rows]))]
    chosen = rows[_crossings(np.cumsum(steps[rows]), steps[rows], generator.random())]
    return generator.permutation(chosen)


def draw_whole_items(
    priority: Floats, size: int, scores: Floats, items: Codes, generator: np.random.Generator
) -> tuple[Codes, Floats]:
    """Draw whole items that hold about `size` rows. Return those rows and their probabilities."""
    items, count = dense_codes(items)
    rows = np.bincount(items)
    wanted = max(1, round(size * count / len(items)))
    probabilities = inclusion_probabilities(np.bincount(items, priority) / rows, wanted)
    means, alone = np.bincount(items, np.nan_to_num(scores)) / rows, np.arange(count)
    chosen = draw(probabilities, means, alone, 0 * alone, generator)
    places = np.full(count, -1)
    places[chosen] = np.arange(len(chosen))
    # An item's rows stay together, so a rater who stops early leaves whole items.
    found = generator.permutation(np.flatnonzero(places[items] >= 0))
    found = found[np.argsort(places[items[found]], kind="stable")]
    return found, probabilities[items[found]]


def topped_up(earlier: Floats, added: Floats, rows: int) -> tuple[Floats, Floats]:
    """Revise the probabilities of a sample, and of more rows drawn from those that it left.

    Either sample gives an unbiased total, the second once the first's rows are counted as known,
    even if their labels guided it (Des Raj). One over the results are the weights of an average of
    the two. Two simple random samples come out as one.
    """
    share = rows * len(added) / ((len(earlier) + len(added)) * (rows - len(earlier)))
    return 1 / ((1 - share) / earlier + share), added / share
