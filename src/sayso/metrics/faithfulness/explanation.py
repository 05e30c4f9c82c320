"""What `--explain` says of each claim: its verdict, its unsupported words and its evidence."""

from collections.abc import Sequence
from typing import Any

from sayso.metrics.faithfulness.findings import Finding
from sayso.metrics.faithfulness.units import Unit
from sayso.metrics.faithfulness.words import words_of
from sayso.text.sentences import Span

CONTRADICTED, NOT_IN_SOURCE = "contradicted", "not in the source"

_MARKED = 0.3
"""A word is marked from this probability on, or from half that of its claim's worst word."""
_LONGEST_GAP_WORDS = 2


def unsupported_spans(finding: Finding, english: bool) -> list[Span]:
    claim = finding.reading.claim
    if not finding.words or claim.answers_question:
        return [claim.span]
    words, least = words_of(claim.text.text, english), min(_MARKED, max(finding.words) / 2)
    runs: list[list[int]] = []
    for position, probability in enumerate(finding.words):
        if probability >= least and words.is_word[position]:
            if runs and position - runs[-1][1] <= _LONGEST_GAP_WORDS + 1:
                runs[-1][1] = position
            else:
                runs.append([position, position])
    spans = (claim.text.origin(words.spans[first][0], words.spans[last][1]) for first, last in runs)
    return [span for span in spans if span] or [claim.span]


def _evidence(unit: Unit) -> dict[str, Any]:
    found = {"passage": unit.passage.number, **unit.span._asdict()}
    if unit.passage.number is None:
        return {"text": unit.span.of(unit.passage.text), **found, "field": unit.passage.field}
    return found


def _step(
    finding: Finding, score: float, is_flagged: bool, response: str, english: bool
) -> dict[str, Any]:
    judged, closest = finding.second or finding.first, finding.reading.closest
    contradicted = finding.contradicted
    if judged:
        contradicted = (contradicted + judged.contradiction / max(1 - judged.entailment, 1e-6)) / 2
    spans = unsupported_spans(finding, english) if is_flagged else []
    first = finding.first
    return {
        "score": score,
        **finding.reading.claim.span._asdict(),
        "verdict": (CONTRADICTED if contradicted > 0.5 else NOT_IN_SOURCE)
        if is_flagged
        else "supported",
        "unsupported": [{"text": span.of(response), **span._asdict()} for span in spans],
        "evidence": _evidence(closest) if closest else None,
        "rechecked": first is not None,
        "entailment": first.entailment if first else score,
        "contradiction": first.contradiction if first else (1 - score) * contradicted,
    }


def explanation(
    findings: Sequence[Finding], scores: Sequence[float], value: float, response: str, english: bool
) -> list[dict[str, Any]]:
    """Doubts about several claims can add up to a flag. Then the weakest of them is marked."""
    worst_marked = max(0.5, min(scores)) if value <= 0.5 else 0.5
    return [
        _step(finding, score, score <= worst_marked, response, english)
        for finding, score in zip(findings, scores, strict=True)
    ]
