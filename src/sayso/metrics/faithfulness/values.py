"""How each number, date and time of a claim compares with those of its evidence."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from sayso.metrics.faithfulness.evidence import Evidence
from sayso.metrics.faithfulness.words import Words
from sayso.text.quantities import Quantity, quantities_in
from sayso.text.timetable import agreements

WIDTH = 17
_MOST_OPERANDS = 8


def _is_derived(own: Quantity, near: Sequence[Quantity], asked: Sequence[Quantity]) -> bool:
    """Whether it is a sum, a difference or a product of the quantities at hand."""
    operands = [*asked, *near][:_MOST_OPERANDS]
    alike = [operand.value for operand in operands if operand.kind == own.kind]
    results = [sum(alike)] * (len(alike) > 2)
    for first, second in combinations(operands, 2):
        if first.kind == second.kind == "time" and own.kind == "duration":
            results.append(60 * abs(first.value - second.value))
        elif first.kind == second.kind == own.kind:
            results += [first.value + second.value, abs(first.value - second.value)]
        elif own.kind in (first.kind, second.kind):
            base, factor = (first, second) if first.kind == own.kind else (second, first)
            share = factor.written / 100
            scaled = (share, 1 - share, 1 + share) if factor.kind == "share" else (factor.written,)
            results += [base.value * factor for factor in scaled]
    return any(math.isclose(own.value, result, rel_tol=1e-6) for result in results)


def _compared(
    own: Quantity, evidence: Evidence, ranked: Sequence[int], claim: Words, question: Words
) -> list[float]:
    best = evidence.words[ranked[0]].quantities
    near = [quantity for number in ranked for quantity in evidence.words[number].quantities]
    anywhere = [quantity for _, quantity in evidence.quantities]
    equal = [quantity for quantity in near if own.equals(quantity)]
    rivals = [
        quantity
        for quantity in best
        if quantity.kind == own.kind and not any(said.equals(quantity) for said in claim.quantities)
    ]
    inside = [
        own.bound * (quantity.value - own.value) >= 0
        for quantity in best
        if quantity.kind == own.kind
    ]
    is_bound = bool(own.bound and inside)
    return [
        1,
        own.kind in ("date", "time"),
        own.kind == "number" and own.value <= 3,
        any(map(own.equals, best)),
        bool(equal),
        not any(map(own.equals, anywhere)),
        any(map(own.rounds, near)),
        any(map(own.equals, question.quantities)),
        not equal and _is_derived(own, near, question.quantities),
        bool(rivals),
        not equal and any(abs(quantity.written) == abs(own.written) for quantity in near),
        bool(equal) and all(quantity.bound != own.bound for quantity in equal),
        bool(equal) and all(quantity.bound * own.bound < 0 for quantity in equal),
        is_bound and all(inside),
        is_bound and not all(inside),
    ]


def value_features(
    text: str, claim: Words, evidence: Evidence, ranked: Sequence[int], question: Words
) -> NDArray[np.float32]:
    features = np.zeros((len(claim.lower), WIDTH), np.float32)
    for own in claim.quantities:
        features[claim.within(own.span), :-2] = _compared(own, evidence, ranked, claim, question)
    for span, agrees in agreements(text, evidence.timetable):
        features[claim.within(span), -1 if agrees else -2] = 1
    return features


def in_the_premises_spelling(claim: str, premise: str) -> str:
    """Write each value as the premise does, since NLI models miss that 14:30 is 2:30 pm."""
    for own in reversed(quantities_in(claim)):
        same = [
            quantity
            for quantity in quantities_in(premise)
            if quantity.kind == own.kind and quantity.value == own.value
        ]
        if same and own.kind != "number" and own.span.of(claim) not in premise:
            claim = claim[: own.span.start] + same[0].span.of(premise) + claim[own.span.end :]
    return claim
