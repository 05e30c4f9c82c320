"""ROUGE as the Perl script ROUGE-1.5.5 computes it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Annotated, Literal

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.overlap import rouge_batches as batches
from sayso.metrics.overlap.pair_limits import apart_from_too_long
from sayso.metrics.overlap.rouge_counts import Batch, Counts, Figures, Variant, pooled
from sayso.metrics.overlap.rouge_stop_list import stop_words
from sayso.metrics.reference import ReferenceMetric
from sayso.records import Record
from sayso.text.perl_tokens import Text, Tokeniser, loses_letters
from sayso.text.sentences import splitter_name

_LOST_LETTERS = (
    "ROUGE-1.5.5 drops letters outside ASCII, so the score ignores them; rouge1, rouge2 and "
    "rougeLsum keep them"
)


@batches.shared_between_metrics
def _prepared(
    rows: batches.Rows, how: tuple[Tokeniser, str]
) -> tuple[Batch, list[tuple[bool, str | None]]]:
    """Read a batch, and say of each row whether it was cut and what doubt there is about it."""
    tokeniser, split = how

    def read(text: str) -> Text:
        pieces = batches.split_text(text, split)
        return tokeniser.read([piece.encode("utf-8", "surrogatepass") for piece in pieces])

    batch, remarks = Batch(*batches.read_rows(rows, read)), []
    any_lossy = cache(lambda texts: any(map(loses_letters, texts)))
    for (response, texts), ours, theirs in zip(
        rows, batch.summaries, batch.references, strict=True
    ):
        warning = None
        if loses_letters(response) or any_lossy(texts):
            warning = _LOST_LETTERS
        elif not any(any(text.sentences) for text in theirs):
            warning = "the reference has no words that count, so the score is 0"
        limited = tokeniser.word_limit or tokeniser.byte_limit
        remarks.append((bool(limited) and any(text.cut for text in (ours, *theirs)), warning))
    return batch, remarks


class Rouge155(ReferenceMetric):
    name = "rouge155"
    description = "ROUGE-N, L, W, S or SU as the Perl script ROUGE-1.5.5 computes it."
    typical = "For ROUGE-1, 0.3 to 0.45 on news summaries."
    parts = ("precision", "recall")
    scores_empty = True
    citation = "Lin, Text Summarization Branches Out, 2004"
    fidelity = "exact"
    fidelity_note = (
        "Equals the Perl script row by row, and so drops letters outside ASCII. A system's value "
        "is the plain mean; `sayso rouge` prints Perl's bootstrap average."
    )
    licence = "The table of irregular words is from WordNet 2.0, under Princeton's licence."

    variant: Annotated[str, "1, 2 or any n; L; W-1.2; S4, SU4, or S* and SU* for any gap."] = "1"
    stem: Annotated[bool, "Reduce words to their stems (Perl's -m)."] = False
    exceptions: Annotated[
        Literal["wordnet", "none"],
        "The stemmer's irregular words. none copies an installation with an empty table.",
    ] = "wordnet"
    remove_stop_words: Annotated[bool, "Drop the words on ROUGE's stop list (-s)."] = False
    word_limit: Annotated[int, "Cut the response and references to so many words (-l)."] = 0
    byte_limit: Annotated[int, "Cut the response and references to so many bytes (-b)."] = 0
    scoring: Annotated[
        Literal["average", "best"],
        "Pool the references' counts (-f A), or take the one with the best recall (-f B).",
    ] = "average"
    alpha: Annotated[float, "The weight of precision in F, from 0 to 1 (-p)."] = 0.5
    split: batches.Split = "auto"

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        variant = Variant.named(self.variant)
        self.variant = variant.name
        if variant.weight < 1:
            raise InputError("rouge155: a weight below 1 gives scores above 1. Try W-1.2.")
        if not 0 <= self.alpha <= 1:
            raise InputError(f"rouge155: alpha must be from 0 to 1, not {self.alpha}.")
        limits = (self.word_limit, self.byte_limit)
        if min(limits) != 0:
            raise InputError("rouge155: give word_limit or byte_limit, not both, and not below 0.")

    def _splitting(self) -> str:
        """Sentences matter only to L, to W and to a limit."""
        limited = self.word_limit or self.byte_limit
        return self.split if limited or Variant.named(self.variant).aligns_sentences else "newline"

    def signature_details(self) -> Mapping[str, object]:
        return {} if self._splitting() == "newline" else {"splitter": splitter_name()}

    def combine(self, counts: Sequence[Counts]) -> Figures:
        """Score from the counts against single references, which are their `statistics`."""
        total = pooled(counts, best=self.scoring == "best")
        return Variant.named(self.variant).figures(total, self.alpha)

    def score(self, records: Sequence[Record]) -> Sequence[Score]:
        variant, split = Variant.named(self.variant), self._splitting()
        tokeniser = Tokeniser(
            stem=self.stem,
            exceptions=self.exceptions == "wordnet",
            stop_words=stop_words() if self.remove_stop_words else frozenset(),
            word_limit=self.word_limit,
            byte_limit=self.byte_limit,
        )
        batch, remarks = _prepared(batches.rows_of(self, records), (tokeniser, split))
        if variant.most_pairs and max(pairs := batch.token_pairs()) > variant.most_pairs:
            return apart_from_too_long(self.score, records, pairs, variant.most_pairs)
        totals, scores = batch.counts(variant, best=self.scoring == "best"), []
        for total, (cut, warning) in zip(totals, remarks, strict=True):
            recall, precision, f = variant.figures(total, self.alpha)
            parts = {"precision": precision, "recall": recall}
            scores.append(Score(f, parts, cut=cut, warning=warning, statistics=total))
        return scores
