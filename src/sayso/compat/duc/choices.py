"""Which references judge a summary of a given length."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle

from sayso.compat.duc.files import Summary
from sayso.errors import InputError, did_you_mean
from sayso.notices import notice

_FIXED = {"smallest": 0, "second-smallest": 1, "second-largest": -2, "largest": -1}
COMPARISONS = (
    *("same-length", "all-lengths", *_FIXED, "one-smaller", "one-larger"),
    *("one-per-length", "one-per-author"),
)


@dataclass(frozen=True)
class ReferenceChoice:
    name: str
    """As in the study's file names."""
    references: Sequence[Summary]
    lengths_for: Callable[[int], Sequence[int]]
    """From a summary's length to its references'. There are none beyond the end of the scale."""


def by_topic(summaries: Iterable[Summary]) -> dict[str, list[Summary]]:
    topics = defaultdict(list)
    for summary in summaries:
        topics[summary.topic].append(summary)
    return dict(topics)


def _subset(references: Sequence[Summary], *, per_author: bool, seed: int) -> list[Summary]:
    """Pair each topic's authors with its lengths, both shuffled. No topic affects another."""
    chosen = []
    for topic, own in by_topic(references).items():

        def lot(value: object, topic: str = topic) -> bytes:
            return hashlib.sha256(repr((seed, topic, value)).encode()).digest()

        authors = sorted({reference.author for reference in own}, key=lot)
        lengths = sorted({reference.length for reference in own}, key=lot)
        if per_author and len(authors) > len(lengths):
            raise InputError(
                f"one-per-author needs as many lengths as authors, but {topic} has "
                f"{len(authors)} authors and {len(lengths)} lengths."
            )
        pairs = set(zip(authors if per_author else cycle(authors), lengths, strict=False))
        picked = [reference for reference in own if (reference.author, reference.length) in pairs]
        if absent := pairs - {(reference.author, reference.length) for reference in picked}:
            author, length = min(absent)
            notice(f"{topic} has no {length}-word reference by {author}, so its subset is smaller.")
        chosen += picked
    return chosen


def _comparison(
    kind: str, references: Sequence[Summary], lengths: Sequence[int], seed: int
) -> ReferenceChoice:
    held = sorted({reference.length for reference in references})
    if kind == "same-length":
        return ReferenceChoice("sameLen", references, lambda length: [length])
    if kind == "all-lengths":
        return ReferenceChoice("diffLens", references, lambda _: held)
    if kind in _FIXED:
        if len(lengths) < 2 and kind.startswith("second"):
            raise InputError(f"{kind} needs summaries of two lengths or more.")
        fixed = lengths[_FIXED[kind]]
        return ReferenceChoice(f"to{fixed:03}", references, lambda _: [fixed])
    if kind == "one-smaller":
        return ReferenceChoice(
            "toOneShorter", references, lambda of: [n for n in lengths if n < of][-1:]
        )
    if kind == "one-larger":
        return ReferenceChoice(
            "toOneLonger", references, lambda of: [n for n in lengths if n > of][:1]
        )
    subset = _subset(references, per_author=kind == "one-per-author", seed=seed)
    size = f"_{max(map(len, by_topic(subset).values()), default=0)}"
    return ReferenceChoice(
        f"diffLensSingle{size * (kind == 'one-per-author')}", subset, lambda _: held
    )


def comparisons(
    kinds: Sequence[str], references: Sequence[Summary], lengths: Sequence[int], seed: int
) -> list[ReferenceChoice]:
    """Build the named comparisons or, if none is named, all that the folders allow."""
    found = {}
    for kind in kinds or COMPARISONS:
        if kind not in COMPARISONS:
            raise InputError(
                f"There is no comparison {kind!r}.{did_you_mean(kind, COMPARISONS)} Choose from "
                f"{', '.join(COMPARISONS)}."
            )
        try:
            comparison = _comparison(kind, references, lengths, seed)
        except InputError as error:
            if kinds:
                raise
            notice(f"Left out: {error}")
        else:
            found[comparison.name] = comparison
    return list(found.values())
