"""The checker of `faithfulness`, for metrics that judge each claim by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sayso.errors import InputError
from sayso.metrics.faithfulness import yes_no
from sayso.metrics.faithfulness.metric import Faithfulness
from sayso.metrics.faithfulness.presets import PRESETS, SHORT_RESPONSE_CLAIMS, Budget
from sayso.metrics.rag.answered import question_of
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.metrics.faithfulness.claims import Claim
    from sayso.metrics.faithfulness.findings import Finding

_DOUBT = (-4.0, 3.0)
"""Outside these log odds of the tagger's, an NLI model would hardly change the verdict."""
_FOREIGN = "the text is not English: use preset=multilingual"


class Checked(NamedTuple):
    finding: "Finding"
    support: float


def asked_in(record: Record) -> str:
    """Only the question, since the checker takes what else a user says for evidence."""
    turn = question_of(record)
    return yes_no.question_in(turn) or turn


class ClaimMetric(Faithfulness):
    name = ""
    version = 2
    flag_threshold = None  # type: ignore[assignment]
    parts: tuple[str, ...] = ()  # type: ignore[assignment]
    explains = False
    fidelity_note = "The claims and the models are those of faithfulness."

    def signature_details(self) -> Mapping[str, object]:
        if self._published:
            raise InputError(f"{self.name}: model must be a three-way NLI classifier.")
        return {**super().signature_details(), "checker": Faithfulness.version}

    def claims_in(self, records: Sequence[Record]) -> "list[list[Claim]]":
        return self._pipeline.reader.claims(records)

    def language_warning(self, text: str) -> str | None:
        from sayso.metrics.faithfulness.language import is_foreign

        knows = self._pipeline.reader.encoder.knows
        return _FOREIGN if PRESETS[self.preset].english and is_foreign(text, knows) else None

    def check(
        self, records: Sequence[Record], claims: "Sequence[Sequence[Claim]]"
    ) -> list[list[Checked]]:
        """Check each record's claims against its evidence.

        Doubtful claims are read again only where they are few. Among many, errors average out.
        """
        from sayso.metrics.faithfulness.calibration import claim_risks, support
        from sayso.metrics.faithfulness.findings import tagged

        pipeline = self._pipeline
        findings = tagged(pipeline.reader.read(records, claims), pipeline.tagger)
        few = (finding for own in findings if len(own) <= SHORT_RESPONSE_CLAIMS for finding in own)
        doubtful = [[finding] for finding in few if _DOUBT[0] < finding.tagged < _DOUBT[1]]
        once = pipeline.preset._replace(rechecks=Budget(1, 0))
        replace(pipeline, preset=once).examine(doubtful)
        return [
            [
                Checked(checked, support(*claim_risks([checked], pipeline.weights)))
                for checked in own
            ]
            for own in findings
        ]
