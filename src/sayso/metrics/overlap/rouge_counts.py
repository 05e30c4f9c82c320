"""ROUGE-1.5.5's counts for each variant, and how it turns them into scores."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from sayso.errors import InputError
from sayso.metrics.overlap.pair_limits import MOST_PAIRS, MOST_PAIRS_IN_BITS
from sayso.text.lcs import weighted_lcs_positions
from sayso.text.matching import Matcher, Tokens
from sayso.text.perl_tokens import Text
from sayso.text.skip_bigrams import skip_bigram_count, skip_bigram_hits

DECIMALS = 5
# Lengths are raised to this power twice, and more would overflow.
_HEAVIEST_WEIGHT = 5
_VARIANT = re.compile(
    r"(?P<n>[1-9]\d{0,3})|L|W-(?P<weight>\d+(?:\.\d*)?|\.\d+)|SU?(?P<gap>\d{1,9}|\*)", re.ASCII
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
    for each in counts:  # In order, since `sum` rounds differently from Python 3.12 on.
        hits, reference, summary = hits + each[0], reference + each[1], summary + each[2]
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

    @property
    def most_pairs(self) -> int | None:
        return None if self.n else MOST_PAIRS_IN_BITS if self.name == "L" else MOST_PAIRS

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


def _runs(summary: Text, reference: Text, weight: float) -> Iterator[tuple[int, bool]]:
    """Yield the length of each run of hits, and whether it was ended and not just left behind."""
    budget = _shared(summary.tokens, reference.tokens)
    for sentence in reference.aligned:
        marks = {
            index
            for ours in summary.aligned
            for index in weighted_lcs_positions(sentence, ours, weight)
        }
        run = 0
        for index in sorted(marks):
            # A mark without budget does not end a run, which then joins the next one.
            if budget[sentence[index]]:
                budget[sentence[index]] -= 1
                run += 1
                if index + 1 not in marks:
                    yield run, True
                    run = 0
        yield run, False


def _lcs_counts(variant: Variant, summary: Text, reference: Text) -> Counts:
    hits = sum(run for run, _ in _runs(summary, reference, 1))
    return _with_merit(variant, hits, sum(map(len, reference.aligned)), len(summary.tokens))


def _weighted_counts(variant: Variant, summary: Text, reference: Text) -> Counts:
    weight, hits, base = variant.weight, 0.0, 0.0
    for run, ended in _runs(summary, reference, weight):
        hits += run**weight if ended else 0
    for sentence in reference.aligned:
        base += len(sentence) ** weight
    # Perl weights the reference twice, so that even a copy of it has a recall below 1.
    merit = _share(hits, base) ** (1 / weight)
    return Counts(hits, base**weight, len(summary.tokens) ** weight, merit)


class Batch:
    """Summaries, each with its references. Those given the very same list share the work on it."""

    def __init__(self, summaries: Sequence[Text], references: Sequence[Sequence[Text]]) -> None:
        self.summaries, self.references = summaries, references
        sets = {id(texts): texts for texts in references}
        plain = {key: [text.sentences for text in texts] for key, texts in sets.items()}
        self._matcher = Matcher(
            [summary.sentences for summary in summaries],
            [plain[id(reference)] for reference in references],
        )
        self._overruns = any(
            text.aligned is not text.sentences for text in chain(summaries, *sets.values())
        )

    def token_pairs(self) -> list[int]:
        return self._matcher.token_pairs()

    def _one_by_one(self, variant: Variant, best: bool) -> list[Counts]:
        count = {"L": _lcs_counts, "W": _weighted_counts, "S": _skip_counts}[variant.name[0]]
        return [
            pooled([count(variant, summary, text) for text in texts], best=best)
            for summary, texts in zip(self.summaries, self.references, strict=True)
        ]

    def counts(self, variant: Variant, *, best: bool = False) -> list[Counts]:
        """For each summary, add up its references' counts, or take those with the best recall."""
        matcher = self._matcher
        if variant.most_pairs and max(self.token_pairs(), default=0) > variant.most_pairs:
            longest = matcher.response_sizes.max()
            raise InputError(
                f"ROUGE-{variant.name}: a summary and its references are over the limit of "
                f"{variant.most_pairs:,} pairs of tokens. The longest summary has {longest:,} "
                "words. Cut the texts (-l), or leave this variant out."
            )
        if not variant.n and (variant.name != "L" or self._overruns):
            return self._one_by_one(variant, best)
        hits = matcher.ngram_hits(variant.n) if variant.n else matcher.union_lcs_hits()
        sizes = np.array([matcher.reference_sizes, matcher.response_sizes]) - max(variant.n - 1, 0)
        table = np.vstack([hits, sizes.clip(min=0)]).T
        if not best:
            return [Counts(*row) for row in np.add.reduceat(table, matcher.first_pairs).tolist()]
        each = (_with_merit(variant, *row) for row in table.tolist())
        return [pooled(list(islice(each, size)), best=True) for size in matcher.pairs_in_row]
