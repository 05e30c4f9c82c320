"""What the metrics that compare a response with other texts have in common."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Literal

from sayso.metrics.base import Metric, Score
from sayso.records import Record
from sayso.text.tokens import has_unspaced_script


class ReferenceMetric(Metric):
    needs = ("response", "references")
    range = (0.0, 1.0)

    against: Annotated[
        Literal["references", "source", "auto"],
        "What to compare with. auto: the references if the input has a column of them, else the "
        "source.",
    ] = "references"

    def configure(self, fields: Collection[str]) -> None:
        if self.against == "auto":
            use_source = "source" in fields and "references" not in fields
            self.against = "source" if use_source else "references"
        self.needs = ("response", self.against)

    def targets(self, record: Record) -> Sequence[str]:
        """References are alternatives, but the passages of a source are parts of one text."""
        return ["\n".join(record.source)] if self.against == "source" else record.references

    def score(self, records: Sequence[Record]) -> Sequence[Score]:
        return [self.compare(record.response, self.targets(record)) for record in records]

    def compare(self, response: str, references: Sequence[str]) -> Score:
        raise NotImplementedError


def best_f_score(ours: Counter[str], references: Iterable[Counter[str]]) -> Score:
    """Score a bag of words against the reference that suits it best."""
    scores = []
    for theirs in references:
        hits = (ours & theirs).total()
        precision, recall = hits / max(ours.total(), 1), hits / max(theirs.total(), 1)
        value = 2 * precision * recall / (precision + recall) if hits else 0.0
        scores.append(Score(value, {"precision": precision, "recall": recall}))
    return best(scores)


def best(scores: Sequence[Score]) -> Score:
    return max(scores, key=lambda score: score.value or 0.0)


def unspaced_warning(response: str, remedy: str) -> str | None:
    """Warn for a metric that splits at spaces, and so takes a Chinese sentence for one word."""
    if has_unspaced_script(response):
        return f"the script has no spaces between words, so the score is too harsh; {remedy}"
    return None
