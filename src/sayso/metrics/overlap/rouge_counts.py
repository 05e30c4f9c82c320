"""ROUGE-1.5.5's counts for each variant, and how it turns them into scores."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Self

from sayso.errors import InputError
from sayso.text.lcs import weighted_lcs_positions
from sayso.text.matching import References, Tokens, flattened
from sayso.text.perl_tokens import Text
from sayso.text.skip_bigrams import skip_bigram_count, skip_bigram_hits

DECIMALS = 5
# Lengths are raised to this power twice, and more would overflow.
_HEAVIEST_WEIGHT = 5
_VARIANT = re.compile(
    r"(?P<n>[1-9]\d{0,3})|L|W-(?P<weight>\d+\.?\d*|\.\d+)|SU?(?P<gap>\d{1,9}|\*)", re.ASCII
)


class Counts(NamedTuple):
    hits: float
    reference: float
    summary: float
    merit: float = 0.0
    """What the best reference is chosen by."""


class Figures(NamedTuple):
    recall: float
    precision: float
    f: float


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _f_measure(recall: float, precision: float, alpha: float) -> float:
    return _share(precision * recall, (1 - alpha) * precision + alpha * recall)


def pooled(counts: Sequence[Counts], *, best: bool = False) -> Counts:
    """Add up the references' counts, or take those of the first with the highest recall."""
    if best:
        return max(counts, key=attrgetter("merit"))
    hits = reference = summary = 0.0
    for one in counts:  # In order, since `sum` rounds differently from Python 3.12 on.
        hits, reference, summary = hits + one[0], reference + one[1], summary + one[2]
    return Counts(hits, reference, summary)


@dataclass(frozen=True)
class Variant:
    name: str
    """As Perl prints it after "ROUGE-": 2, L, W-1.2, S4 or SU*."""
    n: int = 0
    weight: float = 1.0
    gap: int | None = None

    @classmethod
    def named(cls, text: str) -> Self:
        name = text.upper().removeprefix("ROUGE-")
        match = _VARIANT.fullmatch(name)
        if not match:
            raise InputError(
                f"{text!r} is not a variant of ROUGE. Write it as 1, 2, L, W-1.2, S4, SU4 or SU*."
            )
        weight = float(match["weight"] or 1)
        if not 0 < weight <= _HEAVIEST_WEIGHT:
            raise InputError(
                f"ROUGE-W's weight must be above 0 and at most {_HEAVIEST_WEIGHT}, not "
                f"{match['weight']}. The usual one is 1.2."
            )
        gap = None if match["gap"] in (None, "*") else int(match["gap"])
        return cls(name, int(match["n"] or 0), weight, gap)

    @property
    def aligns_sentences(self) -> bool:
        return self.name[0] in "LW"

    def figures(self, counts: Counts, alpha: float = 0.5) -> Figures:
        """F comes from the rounded recall and precision."""
        recall = round(_share(counts.hits, counts.reference) ** (1 / self.weight), DECIMALS)
        precision = round(_share(counts.hits, counts.summary) ** (1 / self.weight), DECIMALS)
        return Figures(recall, precision, round(_f_measure(recall, precision, alpha), DECIMALS))


def _with_merit(variant: Variant, hits: int, reference: int, summary: int) -> Counts:
    recall = _share(hits, reference)
    merit = recall if variant.aligns_sentences else round(recall, DECIMALS)
    return Counts(hits, reference, summary, merit)


def _shared(first: Tokens, second: Tokens) -> Counter[str]:
    return Counter(first) & Counter(second)


def _skip_counts(variant: Variant, our_text: Text, their_text: Text) -> Counts:
    summary, reference = our_text.tokens, their_text.tokens
    hits = skip_bigram_hits(reference, summary, variant.gap)
    theirs, ours = (skip_bigram_count(len(side), variant.gap) for side in (reference, summary))
    if variant.name.startswith("SU"):
        # Perl leaves each text's last token out of the unigrams.
        reference, summary = reference[:-1], summary[:-1]
        hits += _shared(reference, summary).total()
        theirs, ours = theirs + len(reference), ours + len(summary)
    return _with_merit(variant, hits, theirs, ours)


def _weighted_counts(variant: Variant, summary: Text, reference: Text) -> Counts:
    weight, budget = variant.weight, _shared(summary.tokens, reference.tokens)
    hits = base = 0.0
    for sentence in reference.sentences:
        base += len(sentence) ** weight
        marks = {
            at
            for ours in summary.sentences
            for at in weighted_lcs_positions(sentence, ours, weight)
        }
        run = 0
        for at in sorted(marks):
            # A mark without budget does not end a run: the run joins the next one, or is lost.
            if budget[sentence[at]]:
                budget[sentence[at]] -= 1
                run += 1
                if at + 1 not in marks:
                    hits, run = hits + run**weight, 0
    # Perl weights the reference twice, so that even a copy of it has a recall below 1.
    merit = _share(hits, base) ** (1 / weight)
    return Counts(hits, base**weight, len(summary.tokens) ** weight, merit)


class ReferenceSet:
    """The references of one topic, indexed once for all the summaries that they judge."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self.texts = texts
        self.cut = any(text.cut for text in texts)
        self._sizes = [len(text.tokens) for text in texts]
        self._by_sentence = References(text.sentences for text in texts)
        # Only a byte limit can make the sentences hold other tokens than the flat view.
        self._views_agree = all(flattened(text.sentences) == text.tokens for text in texts)
        self._flat = (
            self._by_sentence if self._views_agree else References([one.tokens] for one in texts)
        )

    def _union_lcs_hits(self, summary: Text) -> list[int]:
        if self._views_agree:
            return self._by_sentence.union_lcs_hits(summary.sentences, summary.tokens)
        return [
            References([text.sentences]).union_lcs_hits(
                summary.sentences, list(_shared(summary.tokens, text.tokens).elements())
            )[0]
            for text in self.texts
        ]

    def counts(self, variant: Variant, summary: Text, *, best: bool = False) -> Counts:
        """Add up the references' counts, or take those of the one with the highest recall."""
        ours = len(summary.tokens)
        if variant.n:
            hits, shortfall = self._flat.ngram_hits(summary.tokens, variant.n), variant.n - 1
            sizes = [size - shortfall if size > shortfall else 0 for size in self._sizes]
            ours = max(ours - shortfall, 0)
        elif variant.name == "L":
            hits, sizes = self._union_lcs_hits(summary), self._by_sentence.sizes
        else:
            count = _weighted_counts if variant.aligns_sentences else _skip_counts
            return pooled([count(variant, summary, text) for text in self.texts], best=best)
        if not best:
            return Counts(sum(hits), sum(sizes), ours * len(sizes))
        each = [_with_merit(variant, *pair, ours) for pair in zip(hits, sizes, strict=True)]
        return pooled(each, best=True)
