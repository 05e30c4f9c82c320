"""BLEU-4 and ROUGE-L as the COCO caption toolkit computes them, and dialogue papers report them.

Neither lower-cases nor tokenises, so punctuation stays attached to its word.
"""

import math
from collections import Counter
from collections.abc import Sequence

from sayso.metrics.base import Score
from sayso.metrics.overlap.pair_limits import MOST_PAIRS_IN_BITS, too_long
from sayso.metrics.reference import ReferenceMetric, unspaced_warning
from sayso.text.lcs import lcs_length
from sayso.text.tokens import ngrams

_CITATION = "Chen et al., Microsoft COCO Captions, 2015"
# The toolkit's only smoothing. It leaves most scores tiny but distinct, and ranks depend on that.
_ADDED_ABOVE, _ADDED_BELOW = 1e-15, 1e-9
_RECALL_WEIGHT = 1.2**2


class CocoBleu(ReferenceMetric):
    name = "coco-bleu"
    description = "BLEU-4 of one response, almost unsmoothed, on words split at spaces."
    typical = "Near 0 (1e-12 to 1e-5) unless four words in a row match."
    parts = ("bleu1", "bleu2", "bleu3")
    citation = _CITATION
    fidelity = "exact"

    def compare(self, response: str, references: Sequence[str]) -> Score:
        ours, theirs = response.split(), [reference.split() for reference in references]
        closest = min(map(len, theirs), key=lambda size: (abs(size - len(ours)), size))
        ratio = (len(ours) + _ADDED_ABOVE) / (closest + _ADDED_BELOW)
        brevity = math.exp(1 - 1 / ratio) if ratio < 1 else 1.0
        product, by_order = 1.0, []
        for n in (1, 2, 3, 4):
            counts, allowed = Counter(ngrams(ours, n)), Counter[tuple[str, ...]]()
            for reference in theirs:
                allowed |= Counter(ngrams(reference, n))
            product *= ((counts & allowed).total() + _ADDED_ABOVE) / (counts.total() + _ADDED_BELOW)
            by_order.append(product ** (1 / n) * brevity)
        return Score(
            by_order.pop(),
            dict(zip(self.parts, by_order, strict=True)),
            warning=unspaced_warning(response, "use bleu:tokenize=zh or chrf"),
        )


class CocoRougeL(ReferenceMetric):
    name = "coco-rougeL"
    description = "ROUGE-L weighted towards recall, on words split at single spaces."
    typical = "0.1 to 0.2 for most open chat."
    citation = _CITATION
    fidelity = "exact"

    def compare(self, response: str, references: Sequence[str]) -> Score:
        ours = response.split(" ")
        texts = [reference.split(" ") for reference in references]
        if len(ours) * sum(map(len, texts)) > MOST_PAIRS_IN_BITS:
            return too_long(MOST_PAIRS_IN_BITS)
        shared = [(lcs_length(theirs, ours), len(theirs)) for theirs in texts]
        precision = max(hits / len(ours) for hits, _ in shared)
        recall = max(hits / size for hits, size in shared)
        weighted = recall + _RECALL_WEIGHT * precision
        value = (1 + _RECALL_WEIGHT) * precision * recall / weighted if weighted else 0.0
        return Score(value, warning=unspaced_warning(response, "use rougeL"))
