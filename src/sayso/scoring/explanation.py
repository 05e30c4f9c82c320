"""Adding the text to an explanation, which a metric gives as positions."""

from collections.abc import Sequence
from typing import Any

from sayso.metrics.base import Score
from sayso.records import Record

Explanation = list[dict[str, Any]]


def spelled_out(records: Sequence[Record], scores: Sequence[Score]) -> Explanation:
    """List one row's claims. In a whole dialogue, `turn` counts the replies from 0."""
    claims = []
    for turn, (record, score) in enumerate(zip(records, scores, strict=True)):
        for step in score.explanation:
            claim = {"text": record.response[step["start"] : step["end"]], **step}
            # Evidence from outside the source, such as the system prompt, brings its own text.
            if (evidence := step.get("evidence")) and evidence["passage"] is not None:
                passage = record.source[evidence["passage"]]
                text = passage[evidence["start"] : evidence["end"]]
                claim["evidence"] = {"text": text, **evidence}
            claims.append({**claim, "turn": turn} if len(records) > 1 else claim)
    return claims
