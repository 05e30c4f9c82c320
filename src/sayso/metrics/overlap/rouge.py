"""ROUGE-1, -2, -L and -Lsum: rouge-score's numbers on ASCII text, and words in any script."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar

import numpy as np

from sayso.metrics.base import Score
from sayso.metrics.overlap.pair_limits import MOST_PAIRS_IN_BITS, apart_from_too_long
from sayso.metrics.overlap.rouge_batches import (
    Rows,
    Split,
    read_rows,
    rows_of,
    shared_between_metrics,
    split_text,
)
from sayso.metrics.reference import ReferenceMetric
from sayso.records import Record, quick_constructor
from sayso.text.matching import Matcher, Numbers, Sentences
from sayso.text.perl_tokens import ascii_words
from sayso.text.porter import porter_stem
from sayso.text.sentences import splitter_name
from sayso.text.tokens import words

_SHORTEST_STEMMED = 4
_score = quick_constructor(Score)
_WORDLESS = "the reference has no letters or digits, so the score is 0"


def _stem(word: str) -> str:
    return porter_stem(word) if len(word) >= _SHORTEST_STEMMED and word.isascii() else word


def _words(text: str) -> list[str]:
    return ascii_words(text.encode()) if text.isascii() else words(text)


@shared_between_metrics
def _matcher(rows: Rows, how: tuple[bool, str | None]) -> Matcher:
    stem, split = how

    def read(text: str) -> Sentences:
        return list(map(_words, split_text(text, split) if split else [text]))

    return Matcher(*read_rows(rows, read), _stem if stem else None)


class _Rouge(ReferenceMetric):
    parts = ("precision", "recall")
    citation = "Lin, Text Summarization Branches Out, 2004"
    fidelity = "exact"
    fidelity_note = (
        "Equals rouge-score on ASCII text, with the best of several references. Other letters, "
        "which rouge-score drops, are kept."
    )
    n: ClassVar[int] = 1
    most_pairs: ClassVar[int | None] = None

    stem: Annotated[bool, "Reduce English words to their Porter stems."] = False

    def _splitting(self) -> str | None:
        """N-grams run on over newlines. Splitting there only lets rougeLsum share the work."""
        return "newline"

    def _hits(self, matcher: Matcher) -> Numbers:
        return matcher.ngram_hits(self.n)

    def score(self, records: Sequence[Record]) -> Sequence[Score]:
        matcher = _matcher(rows_of(self, records), (self.stem, self._splitting()))
        if self.most_pairs and max(pairs := matcher.token_pairs()) > self.most_pairs:
            return apart_from_too_long(self.score, records, pairs, self.most_pairs)
        hits, firsts = self._hits(matcher), matcher.first_pairs
        precision, recall = (
            hits / np.maximum(sizes - self.n + 1, 1)
            for sizes in (matcher.response_sizes, matcher.reference_sizes)
        )
        # Rounding decides between equally good references, so this is rouge-score's arithmetic.
        f = 2 * precision * recall / np.where(hits, precision + recall, 1)
        tops = np.flatnonzero(f == np.maximum.reduceat(f, firsts).repeat(matcher.pairs_in_row))
        best = tops[np.searchsorted(tops, firsts)]
        lengths = np.add.reduceat(matcher.reference_sizes, firsts)
        columns = (column.tolist() for column in (f[best], precision[best], recall[best], lengths))
        return [
            _score(value, {"precision": p, "recall": r}, warning=None if length else _WORDLESS)
            for value, p, r, length in zip(*columns, strict=True)
        ]


class Rouge1(_Rouge):
    name = "rouge1"
    description = "F-score of the words shared with the best reference."
    typical = "0.3 to 0.5 for news summaries; 0.1 to 0.3 for open chat."


class Rouge2(_Rouge):
    name = "rouge2"
    description = "F-score of the word pairs shared with the best reference."
    typical = "0.1 to 0.25 for news summaries; mostly 0 for open chat, and for any single word."
    n = 2


class RougeL(_Rouge):
    name = "rougeL"
    description = "F-score of the longest word sequence shared, in order, with the best reference."
    typical = "0.2 to 0.4 for news summaries; 0.1 to 0.2 for open chat."
    most_pairs = MOST_PAIRS_IN_BITS

    def _splitting(self) -> str | None:
        return None

    def _hits(self, matcher: Matcher) -> Numbers:
        return matcher.lcs_lengths()


class RougeLsum(_Rouge):
    name = "rougeLsum"
    description = "rougeL sentence by sentence, so that the order of sentences does not matter."
    typical = "0.3 to 0.45 for news summaries."
    most_pairs = MOST_PAIRS_IN_BITS

    split: Split = "auto"

    def signature_details(self) -> Mapping[str, object]:
        return {} if self.split == "newline" else {"splitter": splitter_name()}

    def _splitting(self) -> str | None:
        return self.split

    def _hits(self, matcher: Matcher) -> Numbers:
        return matcher.union_lcs_hits()
