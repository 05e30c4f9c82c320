"""Matching a batch of responses against their references: the counting behind every ROUGE.

Tokens become integers once, and all further work is on arrays that span the whole batch.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sayso.text.bit_rows import WORD, Words, growth_bits, packed, set_bits, subsequence_bits

Tokens = Sequence[str]
Sentences = Sequence[Tokens]
Numbers = NDArray[np.intp]

_UNSHARED = -1
_WORDS_AT_ONCE = 1 << 18


def flattened(sentences: Iterable[Tokens]) -> list[str]:
    return list(chain.from_iterable(sentences))


def _numbers(values: Iterable[int]) -> Numbers:
    return np.fromiter(values, np.intp)


def _starts(sizes: Numbers) -> Numbers:
    return np.asarray(sizes.cumsum() - sizes)


def _owners(sizes: Numbers) -> Numbers:
    return np.arange(len(sizes)).repeat(sizes)


def _ranges(starts: Numbers, sizes: Numbers) -> Numbers:
    """Join the ranges that begin at `starts`."""
    return np.asarray(np.arange(sizes.sum()) + (starts - _starts(sizes)).repeat(sizes))


def _numbered(keys: Numbers) -> tuple[Numbers, Numbers]:
    """Do `np.unique` with its inverse. Sorting values is several times as fast as `argsort`."""
    shift = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + shift > 62:
        distinct, inverse = np.unique(keys, return_inverse=True)
        return distinct, inverse
    tagged = np.sort(keys << shift | np.arange(len(keys)))
    ordered, inverse = tagged >> shift, np.empty_like(keys)
    is_new = np.diff(ordered, prepend=-1) > 0
    inverse[tagged & ((1 << shift) - 1)] = is_new.cumsum() - 1
    return ordered[is_new], inverse


class _Side:
    """Some texts, end to end. Each array says what a token or a sentence belongs to."""

    codes: Numbers

    def __init__(self, texts: Sequence[Sentences]) -> None:
        self.sentence_sizes = _numbers(map(len, chain.from_iterable(texts)))
        self.sentence_text = _owners(_numbers(map(len, texts)))
        self.text = self.sentence_text.repeat(self.sentence_sizes)
        self.sizes = np.bincount(self.text, minlength=len(texts))


class _BitLayout(NamedTuple):
    """Each set of references as a row of words, with a bit for each token."""

    widths: Numbers
    tokens: Words
    token_at_bit: Numbers
    matches: Words
    """For each code, a row of words with the bits of its tokens. Then one of zeros."""
    match_starts: Numbers


class Matcher:
    """Counts are by pair: each row's references in order, and then the next row's.

    Rows that are given the very same list of references share the work on it. Tokens match if
    they have the same `stem`.
    """

    def __init__(
        self,
        responses: Sequence[Sentences],
        references: Sequence[Sequence[Sentences]],
        stem: Callable[[str], str] | None = None,
    ):
        members: dict[int, list[int]] = {}
        for row, texts in enumerate(references):
            members.setdefault(id(texts), []).append(row)
        sets = [references[rows[0]] for rows in members.values()]
        order = list(chain.from_iterable(members.values()))
        theirs, ours = list(chain.from_iterable(sets)), [responses[row] for row in order]
        self._theirs, self._ours = _Side(theirs), _Side(ours)
        self._set_of_response = _owners(_numbers(map(len, members.values())))
        self._set_sizes = _numbers(map(len, sets))
        self._set_of_code = self._encode(theirs, ours, stem)

        response_of_row = np.argsort(_numbers(order))
        row_sets = self._set_of_response[response_of_row]
        self.pairs_in_row = self._set_sizes[row_sets]
        self.first_pairs = _starts(self.pairs_in_row)
        first_references = _starts(self._set_sizes)[row_sets]
        self._response_of_pair = response_of_row.repeat(self.pairs_in_row)
        # A response's pair with a reference is this plus the number of the reference.
        self._pair_base = (self.first_pairs - first_references)[order]
        self.response_sizes = self._ours.sizes[self._response_of_pair]
        self.reference_sizes = self._theirs.sizes[_ranges(first_references, self.pairs_in_row)]

    def _encode(
        self,
        theirs: Sequence[Sentences],
        ours: Sequence[Sentences],
        stem: Callable[[str], str] | None,
    ) -> Numbers:
        """Give a code to each token that both sides of a set have, and return each code's set.

        A code stands for one token in one set, so equal codes need no further check.
        """
        first_places: dict[str, int] = {}
        tokens = chain.from_iterable(chain.from_iterable(chain(theirs, ours)))
        places = _numbers(map(first_places.setdefault, tokens, count()))
        if stem:
            firsts = first_places.values()
            stems: dict[str, int] = {}
            of_stem = np.empty(len(places), np.intp)
            of_stem[_numbers(firsts)] = _numbers(
                map(stems.setdefault, map(stem, first_places), firsts)
            )
            places = of_stem[places]
        split, size = len(self._theirs.text), max(len(places), 1)
        sets = _owners(self._set_sizes)[self._theirs.text], self._set_of_response[self._ours.text]
        keys, key_numbers = _numbered(np.concatenate(sets) * size + places)
        is_on_side = np.zeros((2, len(keys)), bool)
        is_on_side[0, key_numbers[:split]] = is_on_side[1, key_numbers[split:]] = True
        shared = is_on_side.all(axis=0)
        codes = np.where(shared, shared.cumsum() - 1, _UNSHARED)[key_numbers]
        self._theirs.codes, self._ours.codes = codes[:split], codes[split:]
        return np.asarray(keys[shared] // size)

    def token_pairs(self) -> list[int]:
        """For each row, multiply the response's length by that of all its references."""
        products = self.response_sizes * self.reference_sizes
        return list(np.add.reduceat(products, self.first_pairs).tolist())

    def _by_pair(self, pairs: Numbers, hits: Numbers | None = None) -> Numbers:
        return np.bincount(pairs, hits, len(self._response_of_pair)).astype(np.intp)

    def _ngrams(self, n: int) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """Yield, for each side, its n-grams of shared tokens in order: code, text and count."""
        texts = len(self._theirs.sizes) + len(self._ours.sizes)
        codes = np.concatenate([self._theirs.codes, self._ours.codes, [_UNSHARED]])
        text = np.concatenate([self._theirs.text, self._ours.text + len(self._theirs.sizes), [-1]])
        ends = np.flatnonzero(codes != _UNSHARED)
        grams = codes[ends]
        for _ in range(min(n - 1, self._ours.sizes.max(initial=0))):
            goes_on = (codes[ends + 1] != _UNSHARED) & (text[ends + 1] == text[ends])
            ends = ends[goes_on] + 1
            longer = grams[goes_on] * len(self._set_of_code) + codes[ends]
            grams = _numbered(longer)[1]
        keys, counts = np.unique(grams * texts + text[ends], return_counts=True)
        grams, text = np.divmod(keys, texts)
        is_ours = text >= len(self._theirs.sizes)
        yield grams[~is_ours], text[~is_ours], counts[~is_ours]
        yield grams[is_ours], text[is_ours] - len(self._theirs.sizes), counts[is_ours]

    def ngram_hits(self, n: int) -> Numbers:
        """Count shared n-grams, each at most as often as both texts have it.

        An n-gram may cross the end of a sentence.
        """
        (their_grams, reference, theirs), (our_grams, response, ours) = self._ngrams(n)
        first, last = (np.searchsorted(their_grams, our_grams, side) for side in ("left", "right"))
        met, meetings = _ranges(first, last - first), last - first
        pairs = self._pair_base[response].repeat(meetings) + reference[met]
        return self._by_pair(pairs, np.minimum(ours.repeat(meetings), theirs[met]))

    @cached_property
    def _layout(self) -> _BitLayout:
        theirs = self._theirs
        sentence_set = _owners(self._set_sizes)[theirs.sentence_text]
        spans = theirs.sentence_sizes + 1  # A guard goes before each sentence.
        lengths = np.bincount(sentence_set, spans, len(self._set_sizes)).astype(np.intp)
        widths = lengths // WORD + 1
        in_set = _ranges(_starts(spans) + 1 - _starts(lengths)[sentence_set], spans - 1)
        bits = in_set + WORD * _starts(widths)[sentence_set].repeat(spans - 1)
        token_at_bit = np.full(WORD * widths.sum(), -1)
        token_at_bit[bits] = np.arange(len(bits))
        row_widths = np.append(widths[self._set_of_code], widths.max(initial=0))
        matches, starts = np.zeros(row_widths.sum(), np.uint64), _starts(row_widths)
        shared = theirs.codes != _UNSHARED
        word, bit = np.divmod(in_set[shared], WORD)
        np.add.at(
            matches, starts[theirs.codes[shared]] + word, np.uint64(1) << bit.astype(np.uint64)
        )
        return _BitLayout(widths, packed(token_at_bit >= 0), token_at_bit, matches, starts)

    def _steps(self, firsts: Numbers, sizes: Numbers, widths: Numbers) -> Iterator[Words]:
        """Yield the matches of the first tokens of some sentences, longest first, and so on."""
        layout, ends = self._layout, widths.cumsum()
        within = _ranges(np.zeros_like(widths), widths)
        for step, active in enumerate(np.searchsorted(-sizes, -np.arange(sizes[0])).tolist()):
            rows = layout.match_starts[self._ours.codes[firsts[:active] + step]]
            yield layout.matches[rows.repeat(widths[:active]) + within[: ends[active - 1]]]

    def _marks(self, mark: Callable[[Words, Iterable[Words]], Words]) -> tuple[Numbers, Numbers]:
        """Unite the marks of each response's sentences. Return their pairs and their tokens."""
        layout, ours = self._layout, self._ours
        widths = layout.widths[self._set_of_response]
        word_in_layout = _ranges(_starts(layout.widths)[self._set_of_response], widths)
        union, first_words = np.zeros(widths.sum(), np.uint64), _starts(widths)
        sizes, firsts = ours.sentence_sizes, _starts(ours.sentence_sizes)
        order = np.argsort(-sizes)
        work = (sizes * widths[ours.sentence_text])[order].cumsum() // _WORDS_AT_ONCE
        for some in filter(len, np.split(order, np.flatnonzero(np.diff(work)) + 1)):
            response = ours.sentence_text[some]
            words = _ranges(first_words[response], widths[response])
            steps = self._steps(firsts[some], sizes[some], widths[response])
            np.bitwise_or.at(union, words, mark(layout.tokens[word_in_layout[words]], steps))
        word, bit = np.divmod(set_bits(union), WORD)
        tokens = layout.token_at_bit[word_in_layout[word] * WORD + bit]
        return self._pair_base.repeat(widths)[word] + self._theirs.text[tokens], tokens

    def lcs_lengths(self) -> Numbers:
        """Measure longest common subsequences, where each text is given as one sentence."""
        return self._by_pair(self._marks(growth_bits)[0])

    def union_lcs_hits(self) -> Numbers:
        """Count the hits of summary-level ROUGE-L. A token of the response pays for one."""
        pairs, tokens = self._marks(subsequence_bits)
        ours, size = self._ours, len(self._set_of_code)
        keys, marked = np.unique(pairs * size + self._theirs.codes[tokens], return_counts=True)
        pairs, codes = np.divmod(keys, size)
        ours_by_code = (ours.text * size + ours.codes)[ours.codes != _UNSHARED]
        held, budgets = np.unique(ours_by_code, return_counts=True)
        slots = np.searchsorted(held, self._response_of_pair[pairs] * size + codes)
        return self._by_pair(pairs, np.minimum(marked, budgets[slots]))
