"""BLEU, chrF and TER, computed by sacrebleu from counts that add up over rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from importlib.metadata import version
from typing import Annotated, Any, Literal

from sayso.metrics.base import Score
from sayso.metrics.reference import ReferenceMetric, unspaced_warning
from sayso.text.tokens import count_words


class _SacreMetric(ReferenceMetric):
    fidelity = "exact"
    fidelity_note = "sacrebleu's figure divided by 100. A system's value is the corpus score."
    scores_empty = True

    def _scorer(self, sacrebleu: Any, *, per_row: bool) -> Any:
        raise NotImplementedError

    def _warning(self, response: str) -> str | None:
        return None

    @cached_property
    def _scorers(self) -> tuple[Any, Any]:
        import sacrebleu

        return self._scorer(sacrebleu, per_row=True), self._scorer(sacrebleu, per_row=False)

    def signature_details(self) -> Mapping[str, object]:
        return {"sacrebleu": version("sacrebleu")}

    # sacrebleu has no public way to get the counts. The tests compare with its public one.
    @cached_property
    def _read_references(self) -> Callable[[tuple[str, ...]], Any]:
        """Rows that share their references arrive together, so a few are worth remembering."""
        read = self._scorers[0]._cache_references
        return lru_cache(maxsize=8)(lambda texts: read([[text] for text in texts])[0])

    def compare(self, response: str, references: Sequence[str]) -> Score:
        scorer = self._scorers[0]
        counts = scorer._compute_segment_statistics(
            scorer._preprocess_segment(response), self._read_references(tuple(references))
        )
        value = scorer._compute_score_from_stats(list(counts)).score / 100
        return Score(value, statistics=counts, warning=self._warning(response))

    def corpus_score(self, statistics: Sequence[float]) -> float:
        return float(self._scorers[1]._compute_score_from_stats(list(statistics)).score / 100)


class Bleu(_SacreMetric):
    name = "bleu"
    description = "Precision of word 1- to 4-grams, with a penalty for short responses."
    typical = "About 0.03 a row for open chat, and rarely above 0.15; 1 for a copy."
    citation = "Papineni et al., ACL 2002; Post, WMT 2018"

    tokenize: Annotated[Literal["13a", "intl", "zh", "char", "none"], "sacrebleu's tokenizer."] = (
        "13a"
    )
    lowercase: Annotated[bool, "Ignore letter case."] = False

    def _scorer(self, sacrebleu: Any, *, per_row: bool) -> Any:
        # Without effective order, any response under four words would score 0.
        return sacrebleu.BLEU(
            tokenize=self.tokenize, lowercase=self.lowercase, effective_order=per_row, force=True
        )

    def _warning(self, response: str) -> str | None:
        if self.tokenize in ("zh", "char"):
            return None
        return unspaced_warning(response, "use bleu:tokenize=zh or bleu:tokenize=char")


class Chrf(_SacreMetric):
    name = "chrf"
    description = "F-score of character 1- to 6-grams, weighted towards recall."
    typical = "Unrelated English sentences share letters, and score 0.1 to 0.2."
    citation = "Popović, WMT 2015"

    word_order: Annotated[Literal[0, 1, 2], "Also count word n-grams; 2 gives chrF++."] = 0
    lowercase: Annotated[bool, "Ignore letter case."] = False

    def _scorer(self, sacrebleu: Any, *, per_row: bool) -> Any:
        return sacrebleu.CHRF(word_order=self.word_order, lowercase=self.lowercase)


class Ter(_SacreMetric):
    name = "ter"
    description = "Word edits needed to reach a reference, per reference word."
    range = (0.0, float("inf"))
    higher_is_better = False
    typical = "0 for a copy; 1 for an empty response; above 1 for a long, unrelated one."
    citation = "Snover et al., AMTA 2006"

    normalized: Annotated[bool, "Split off punctuation, and Chinese or Japanese characters."] = (
        False
    )
    case_sensitive: Annotated[bool, "Count a change of letter case as an edit."] = False
    max_words: Annotated[
        int, "Leave longer texts unscored: 1,000 words take about half a minute."
    ] = 1000

    def _is_too_long(self, text: str) -> bool:
        """Marks that stand alone are no words, but cost as much to search."""
        return len(text) > self.max_words and (
            count_words(text) > self.max_words
            or len(self._scorers[0].tokenizer(text).split()) > 2 * self.max_words
        )

    def compare(self, response: str, references: Sequence[str]) -> Score:
        if any(map(self._is_too_long, (response, *references))):
            return Score(None, reason=f"longer than max_words={self.max_words}")
        return super().compare(response, references)

    def _scorer(self, sacrebleu: Any, *, per_row: bool) -> Any:
        return sacrebleu.TER(
            normalized=self.normalized,
            asian_support=self.normalized,
            case_sensitive=self.case_sensitive,
        )

    def _warning(self, response: str) -> str | None:
        return None if self.normalized else unspaced_warning(response, "use ter:normalized=true")
