"""The tagger's features: how each word of a claim matches the source, and in what company."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sayso.metrics.faithfulness.claims import Claim
from sayso.metrics.faithfulness.evidence import Evidence, Found, Vectors
from sayso.metrics.faithfulness.values import value_features
from sayso.metrics.faithfulness.words import Words, words_of

_MATCH = 0.6
"""The similarity from which a word counts as found."""
_CONDITIONS = frozenset({"if", "unless", "only", "except", "provided", "until", "when"})
_HEDGES = frozenset({"may", "might", "could", "some", "often", "usually", "likely", "allegedly"})
_ABSOLUTES = frozenset({"all", "always", "every", "any", "must", "only", "both", "each"})


def _shifted(matrix: Vectors, step: int) -> Vectors:
    """Move a matrix along its diagonal, so that each cell holds that of a neighbouring pair."""
    moved = np.zeros_like(matrix)
    if step > 0:
        moved[step:, step:] = matrix[:-step, :-step]
    else:
        moved[:step, :step] = matrix[-step:, -step:]
    return moved


def _share(values: NDArray[np.float32] | NDArray[np.bool_], among: NDArray[np.bool_]) -> float:
    return float(values[among].astype(float).mean()) if among.any() else 1.0


def _presence(claim: Words, evidence: Evidence, found: Found) -> list[ArrayLike]:
    """Whether the word is in the source at all, in the evidence, and in which phrases."""
    anywhere, near = found.by_unit.max(1), found.by_unit[:, found.ranked[:3]].max(1)
    best = found.by_unit[:, found.ranked[0]]
    same = (found.similarity == 1)[:, evidence.sequence]
    runs, starts = [], same
    for length in range(2, 6):
        starts = starts[:-1, :-1] & same[length - 1 :, length - 1 :]
        begun = starts.any(1).astype(float)
        runs.append(np.convolve(begun, np.ones(length)) > 0 if len(begun) else 0)
    return [
        *(anywhere, near, best, anywhere == 1, near == 1, best == 1),
        np.array([word in evidence.vocabulary for word in claim.lower]),
        np.log1p((found.by_unit == 1).sum(1)) / 3,
        *runs,
        *(
            _share(closeness, claim.is_content)
            for closeness in (anywhere, near, best, anywhere == 1)
        ),
        np.log1p((claim.is_content & (anywhere < 1)).sum()) / 2,
    ]


def _company(claim: Words, found: Found) -> list[ArrayLike]:
    """Whether a word shares a unit with the content words before and after it."""
    content = np.flatnonzero(claim.is_content)
    together = np.zeros((4, len(claim.lower)))
    for row, step in enumerate((1, 2)):
        both = np.minimum(found.by_unit[content[step:]], found.by_unit[content[:-step]]).max(1)
        together[2 * row, content[step:]] = together[2 * row + 1, content[:-step]] = both
    return list(together)


def _alignment(claim: Words, evidence: Evidence, found: Found) -> list[ArrayLike]:
    """Pair each word with a word of the evidence, and describe that word and the pairs' order."""
    units = [evidence.words[number] for number in found.ranked]
    places = np.concatenate(
        [np.arange(*evidence.starts[number : number + 2]) for number in found.ranked]
    )
    ranks = np.repeat(np.arange(len(units)), [len(unit.lower) for unit in units])
    is_content, is_capital, after, before, state = (
        np.concatenate([getattr(unit, name) for unit in units])
        for name in ("is_content", "is_capital", "after_negation", "before_negation", "field_state")
    )
    similarity = found.similarity[:, evidence.sequence[places]]
    clear = np.clip(similarity, 0, 1) ** 2
    left, right = (_shifted(clear, step) + _shifted(clear, 2 * step) / 2 for step in (1, -1))
    words = np.arange(len(claim.lower))
    partner = (similarity + 0.12 * (left + right) - 0.02 * ranks).argmax(1)
    # The place that the neighbours point to, where another word may stand in this one's stead.
    slot = (left + right).argmax(1)
    is_used = similarity[claim.is_content].max(0, initial=0) >= _MATCH
    strength = similarity[words, partner]
    is_matched = claim.is_content & (strength >= _MATCH)
    matched = np.flatnonzero(is_matched)
    order = np.zeros((4, len(words)))
    earlier, later = partner[matched[:-1]], partner[matched[1:]]
    same_unit, unused = ranks[earlier] == ranks[later], np.cumsum(is_content & ~is_used)
    order[:, matched[1:]] = (
        ~same_unit,
        same_unit & (later < earlier),
        same_unit * np.log1p(abs(later - earlier)) / 3,
        same_unit * np.log1p(abs(unused[later] - unused[earlier])) / 2,
    )
    is_negated = claim.after_negation | claim.before_negation
    differs = is_matched & (is_negated != (after | before)[partner])
    return [
        *(strength, left[words, partner], right[words, partner], ranks[partner] / 3),
        *(left[words, slot], right[words, slot], similarity[words, slot]),
        *((is_content & ~is_used)[slot], (is_capital & ~is_used)[slot]),
        *order,
        *(is_matched * after[partner], is_matched * before[partner], differs),
        *(is_matched & (state[partner] == kind) for kind in (1, 2, 3)),
        differs & (state[partner] > 0),
        differs.sum() / max(1, len(matched)),
        _share(is_used, is_content & (ranks == 0)),
    ]


def _fields(claim: Words, evidence: Evidence, found: Found) -> list[ArrayLike]:
    """Whether a key that the claim names comes with its value, and a value with its key."""
    columns = np.zeros((4, len(claim.lower)))
    for rank, unit in enumerate(found.ranked[:3]):
        given = evidence.words[unit]
        own = evidence.sequence[evidence.starts[unit] : evidence.starts[unit + 1]]
        similarity = found.similarity[:, own] * claim.is_word[:, None] * given.is_word
        for quantity in claim.quantities if given.fields else ():
            for other in (
                other
                for other in given.quantities
                if quantity.equals(other) or quantity.rounds(other)
            ):
                similarity[np.ix_(claim.within(quantity.span), given.within(other.span))] = 1
        similarity = np.clip((similarity - 0.3) / 0.7, 0, 1) * 0.8**rank
        for key, value in given.fields:
            as_key, as_value = (
                similarity[:, key].max(1) * claim.is_content,
                similarity[:, value].max(1),
            )
            named, stated = as_key.max(), as_value.max()
            pairs = [as_key * stated, as_key * (1 - stated), as_value * named, as_value]
            columns = np.maximum(columns, pairs)
    return list(columns)


def _flags(claim: Claim, words: Words, evidence: Evidence, found: Found) -> list[ArrayLike]:
    """How near each word is to a key that is true, false or null, if no other word is nearer."""
    states = evidence.field_states
    true, false, null = (
        np.clip(
            found.similarity[:, evidence.sequence[states == kind]].max(1, initial=0) - 0.3, 0, 1
        )
        * words.is_content
        / 0.7
        for kind in (1, 2, 3)
    )
    is_denied = words.after_negation | words.before_negation | claim.is_denied
    agrees, conflicts = np.where(is_denied, false, true), np.where(is_denied, true, false)
    elsewhere = found.similarity[:, evidence.sequence[states == 0]].max(1, initial=0) * states.any()
    clear = np.maximum(conflicts - agrees, 0), np.maximum(null - np.maximum(true, false), 0)
    return [true, false, null, agrees, conflicts, *clear, elsewhere]


def _own(claim: Claim, words: Words, question: Words) -> list[ArrayLike]:
    count, asked = len(words.lower), set(question.stems)
    colon = words.lower.index(":") if ":" in words.lower[:7] else 0
    return [
        *(words.is_word, words.is_content, words.is_capital & (np.arange(count) > 0)),
        *(words.is_negation, words.after_negation | claim.is_denied, words.before_negation),
        np.array([stem in asked for stem in words.stems]) & words.is_content,
        np.arange(count) < colon,
        np.log(count) / 4,
        claim.answers_question,
        claim.is_denied,
    ]


def _setting(
    claim: Claim, words: Words, before: Words, evidence: Evidence, found: Found
) -> list[ArrayLike]:
    """What the closest unit has that the claim lacks, and the other way round."""
    best = evidence.words[found.ranked[0]]
    said, given = set(words.lower), set(best.lower)
    topic = {stem for stem, kept in zip(before.stems, before.is_content, strict=True) if kept}
    return [
        best.is_negation.any() != (words.is_negation.any() or claim.is_denied),
        *(bool(terms & given and not terms & said) for terms in (_CONDITIONS, _HEDGES)),
        np.array([word in _ABSOLUTES and word not in given for word in words.lower]),
        len(topic.intersection(best.stems)) / max(1, len(topic)),
        evidence.units[found.ranked[0]].is_structured,
        sum(found.gains[1:]),
        np.log(min(evidence.starts[-1], 1000)) / 7,
    ]


def response_features(claims: Sequence[Claim], evidence: Evidence) -> Vectors:
    """A row for each claim: its place, and how much is new in the claims around it."""
    shares = []
    for claim in claims:
        words = words_of(claim.text.text, evidence.english)
        shares.append(
            1 - _share(np.array([stem in evidence.stems for stem in words.stems]), words.is_content)
        )
    count, new = len(claims), np.array([0, *shares, 0])
    places = np.arange(count)
    columns = [
        *(
            places / count,
            (places == count - 1) & (count > 1),
            np.full(count, np.log(min(count, 12)) / 2),
        ),
        *(new[:-2], new[2:], (new.sum() - new[1:-1]) / max(1, count - 1)),
    ]
    return np.array(columns, np.float32).T


def features_of(
    claim: Claim, evidence: Evidence, found: Found, question: str, in_response: Vectors
) -> Vectors:
    words, asked, before = (
        words_of(text, evidence.english) for text in (claim.text.text, question, claim.before)
    )
    columns = [
        *in_response,
        *_own(claim, words, asked),
        *_presence(words, evidence, found),
        *_company(words, found),
        *_alignment(words, evidence, found),
        *_fields(words, evidence, found),
        *_flags(claim, words, evidence, found),
        *_setting(claim, words, before, evidence, found),
    ]
    table = np.empty((len(columns), len(words.lower)), np.float32)
    for row, column in zip(table, columns, strict=True):
        row[:] = column
    values = value_features(claim.text.text, words, evidence, found.ranked, asked)
    return np.concatenate([table.T, values], axis=1)
