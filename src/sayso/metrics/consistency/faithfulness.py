"""Whether the source supports the response, by natural language inference."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.consistency.windows import gathered_evidence, sentence_groups, sliding_windows
from sayso.metrics.neural import NeuralMetric
from sayso.records import Record
from sayso.text.sentences import splitter_name

if TYPE_CHECKING:
    from sayso.models.nli import NliModel

# A window that starts inside a word can take a few more tokens when it is tokenised alone.
_SLACK_TOKENS = 8

Pair = tuple[str, str]


class Faithfulness(NeuralMetric):
    """(1 + P(entail) - P(contradict)) / 2, for the window of the source that supports best.

    Passages are joined in order. A source too long for one window gets overlapping ones, and one
    more of the sentences that share the response's words, so a claim can draw on distant passages.
    A response longer than half the model's input is judged in pieces, and the weakest decides.
    """

    name = "faithfulness"
    description = "Whether the source supports the response."
    needs = ("response", "source")
    range = (0.0, 1.0)
    typical = (
        "Near 1: supported. Near 0.5: neither supported nor contradicted, as with invented "
        "details, small talk and refusals. Near 0: contradicted."
    )
    citation = "Model: Laurer et al., Less Annotating, More Classifying, 2022"
    fidelity_note = "The default model reads English, and was trained on MNLI, FEVER and ANLI."
    licence = "Default model: MIT; ANLI, in its training data, is CC BY-NC 4.0"

    model: Annotated[str, "A three-way NLI classifier: hub id or folder."] = (
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    )
    labels: Annotated[
        str | None,
        "The model's labels in order, if it does not name them: entailment/neutral/contradiction.",
    ] = None

    def signature_details(self) -> Mapping[str, object]:
        return {**super().signature_details(), "splitter": splitter_name()}

    @cached_property
    def _nli(self) -> "NliModel":
        from sayso.models.nli import NliModel

        return NliModel(self.files, self.hardware, labels=self.labels)

    def _pairs_by_claim(self, record: Record) -> list[list[Pair]]:
        token_starts, room = self._nli.token_starts, self._nli.room
        source = "\n".join(record.source)
        starts = token_starts(source)
        if len(starts) + len(token_starts(record.response)) <= room:
            return [[(source, record.response)]]
        pairs = []
        for claim in sentence_groups(record.response, token_starts, size=room // 2):
            size = room - len(token_starts(claim)) - _SLACK_TOKENS
            windows = sliding_windows(source, starts, size=size, overlap=size // 4)
            if len(windows) > 1:
                windows.append(gathered_evidence(record.source, claim, token_starts, size=size))
            pairs.append([(window, claim) for window in windows if window])
        return pairs

    def score(self, records: Sequence[Record]) -> list[Score]:
        plans = [self._pairs_by_claim(record) for record in records]
        judged = iter(self._nli.judge([pair for plan in plans for claim in plan for pair in claim]))
        scores = []
        for plan in plans:
            claims = [[next(judged) for _ in claim] for claim in plan]
            support = min(
                max((1 + one.entailment - one.contradiction) / 2 for one in claim)
                for claim in claims
            )
            scores.append(Score(support, cut=any(one.cut for claim in claims for one in claim)))
        return scores
