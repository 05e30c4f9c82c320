"""Checking claims against a narrow view of the source, and a wider one if that fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from sayso.metrics.consistency.claims import claims_of
from sayso.metrics.consistency.evidence import SourceIndex, Unit, index_of
from sayso.records import Record
from sayso.text.english import content_stems, recased
from sayso.text.sentences import Span
from sayso.text.tokens import ngrams, words

if TYPE_CHECKING:
    from sayso.models.nli import Judgement

Judge = Callable[[Sequence[tuple[str, str]]], Sequence["Judgement"]]

# Wider views cost more, and the extra sentences in them can mislead the model.
_SETTLED_ENTAILMENT = 0.9


class Verdict(NamedTuple):
    premise: str
    judgement: "Judgement"

    @property
    def margin(self) -> float:
        return self.judgement.entailment - self.judgement.contradiction


@dataclass
class Check:
    """One claim, and what has been found out about it."""

    span: Span
    text: str
    denied: bool
    evidence: Unit
    views: list[str]
    """Premises: the closest sentence, then the three that together cover the claim best."""
    new_words: int
    """How many of its content words the source lacks."""
    shared_pairs: float
    """The share of its pairs of adjacent words that the closest sentence has."""

    def oriented(self, judgement: "Judgement") -> "Judgement":
        """What contradicts a statement supports a "No" to it."""
        if not self.denied:
            return judgement
        return judgement._replace(
            entailment=judgement.contradiction, contradiction=judgement.entailment
        )


def _views(index: SourceIndex, claim: str) -> tuple[int, list[str]]:
    ranked = index.ranked(claim, 3)
    return ranked[0], [index.premise(ranked[:1], budget=45), index.premise(ranked, budget=100)]


def checks_of(record: Record) -> list[Check]:
    index = index_of(tuple(record.source))
    if not index.size:
        return []
    checks = []
    for span, text, denied in claims_of(record.response, "".join(record.context[-1:])):
        best, views = _views(index, text)
        pairs, known = ngrams(words(text), 2), set(ngrams(words(views[0]), 2))
        new_words = sum(stem not in index for stem in set(content_stems(text)))
        shared = (
            sum(pair in known for pair in pairs) / len(pairs) if pairs else float(not new_words)
        )
        checks.append(
            Check(
                span, recased(text, views[1]), denied, index.units[best], views, new_words, shared
            )
        )
    return checks


def verdicts(checks: Sequence[Check], judge: Judge, *, views: int) -> list[Verdict]:
    """Give each claim the most favourable verdict among its first few views."""
    best: dict[int, Verdict] = {}
    for view in range(views):
        unsettled = [
            at
            for at, check in enumerate(checks)
            if check.views[view] not in check.views[:view]
            and (at not in best or best[at].judgement.entailment < _SETTLED_ENTAILMENT)
        ]
        judged = judge([(checks[at].views[view], checks[at].text) for at in unsettled])
        for at, judgement in zip(unsettled, judged, strict=True):
            verdict = Verdict(checks[at].views[view], checks[at].oriented(judgement))
            if at not in best or verdict.margin > best[at].margin:
                best[at] = verdict
    return [best[at] for at in range(len(checks))]
