"""Length, the baseline that every other metric has to beat."""

from collections.abc import Sequence

from sayso.metrics.base import Metric
from sayso.records import Record
from sayso.text.tokens import count_words


class Length(Metric):
    name = "length"
    description = "Words in the response; characters, in scripts that use no spaces."
    range = (0.0, float("inf"))
    higher_is_better = None
    typical = "5 to 30 for a chat reply; 40 to 80 for a news summary."
    scores_empty = True

    def score(self, records: Sequence[Record]) -> list[float]:
        return [count_words(record.response) for record in records]
