"""DialogRPT: rankers of how human a reply is, and of how well people would receive it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Fidelity, Score
from sayso.metrics.dialogue.cross_encoded import CORPORA, CrossEncodedMetric, checked, rows_of
from sayso.metrics.dialogue.frozen import turns_of
from sayso.metrics.options import ModelPath
from sayso.records import Record
from sayso.stats.linear import Linear

if TYPE_CHECKING:
    from torch import Tensor

    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
    from sayso.models.published import Ranker

RANDOM, MACHINE, UPDOWN = "human_vs_rand", "human_vs_machine", "updown"
FEEDBACK = "feedback"
"""The name of the stage on ranked replies, and of its file."""
CONTEXT_TURNS = 2
_FEEDBACK_WEIGHTS = {UPDOWN: 1.0, "depth": 0.48, "width": -0.5}
_OPTIONS = {
    name: f"{name.removeprefix('human_vs_')}_model"
    for name in (RANDOM, MACHINE, *_FEEDBACK_WEIGHTS)
}


def overall(parts: Mapping[str, float]) -> float:
    """Multiply the mean of the two human-or-not rankers by that of whichever others there are."""
    weights = {name: weight for name, weight in _FEEDBACK_WEIGHTS.items() if name in parts}
    feedback = sum(weight * parts[name] for name, weight in weights.items())
    return (
        (parts[RANDOM] + parts[MACHINE]) / 2 * (feedback / sum(weights.values()) if weights else 1)
    )


def read(model: "CrossEncoder", record: Record) -> "EncodedTurns":
    reading = model.read(record.context[-CONTEXT_TURNS:], record.response)
    return reading._replace(cut=reading.cut or len(record.context) > CONTEXT_TURNS)


def features(model: "CrossEncoder", records: Sequence[Record]) -> "Tensor":
    """The rankers' logits, the response's length, and its vector.

    The length is that of the whole response, which the encoder may not have read to its end.
    """
    import torch

    from sayso.models.pair_features import pair_features

    logits, vectors = pair_features(model, [read(model, record) for record in records])
    words = logits.new_tensor([[len(record.response.split())] for record in records])
    return torch.cat([logits, words.log1p(), vectors], 1)


class DialogRpt(CrossEncodedMetric):
    name = "dialogrpt"
    version = 2
    description = "How human the response seems, times how well people would receive it."
    range = (0.0, 1.0)
    typical = "Four in five USR and GRADE replies get 0.02 to 0.15. Longer ones score higher."
    parts: tuple[str, ...] = (RANDOM, MACHINE, UPDOWN)
    citation = "Gao et al., Dialogue Response Ranking Training, EMNLP 2020"
    fidelity: Fidelity = "adapted"
    fidelity_note = (
        "Three of the five rankers, on one adapted encoder in place of five GPT-2s. Only updown "
        "saw people's feedback: it is a linear layer fitted to ranked replies, OASST's in the "
        "packaged weights, in place of Reddit's votes. There it orders replies no better than "
        "their length does. Nothing replaces depth and width."
    )
    licence = (
        f"all-MiniLM-L6-v2: Apache-2.0. The adapter and head saw distilgpt2's text, {CORPORA}. "
        "updown saw OASST1 (Apache-2.0 upstream; our copy states none)."
    )
    published_options = tuple(_OPTIONS.values())
    published_note = "The published method, with rankers that are not known to be DialogRPT's."

    generator_model: Annotated[
        ModelPath, "For training only: the language model that writes the machine's replies."
    ] = "distilbert/distilgpt2"
    rand_model: Annotated[ModelPath | None, "DialogRPT-human-vs-rand. Give all five, or none."] = (
        None
    )
    machine_model: Annotated[ModelPath | None, "DialogRPT-human-vs-machine."] = None
    updown_model: Annotated[ModelPath | None, "DialogRPT-updown."] = None
    depth_model: Annotated[ModelPath | None, "DialogRPT-depth."] = None
    width_model: Annotated[ModelPath | None, "DialogRPT-width."] = None

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        if not self.uses_weights():
            self.parts, self.range = tuple(_OPTIONS), (-0.5 / 0.98, 1.48 / 0.98)
            return
        self.parts = tuple(self.stored.constants["rankers"])
        if self.weights:
            self.typical = "Typical values depend on the weights."
        if self._has_feedback_stage:
            self.parts = (RANDOM, MACHINE, UPDOWN)
        elif UPDOWN in self.parts and "--human" in self.stored.card.get("command", "").split():
            self.fidelity_note = (
                "Three of the five rankers, as outputs of one adapted encoder. The ratings given "
                "in training replace Reddit's votes."
            )
        else:
            self.fidelity = "stand-in"
            self.fidelity_note = (
                "These weights saw no readers' feedback: no ranked replies, and no ratings named "
                "with --human. Any updown ranker learned from a corpus's own ratings of its turns."
            )

    @property
    def _has_feedback_stage(self) -> bool:
        return f"{FEEDBACK}.safetensors" in self.stored.card["files"]

    def are_the_papers(self, repositories: Sequence[str]) -> bool:
        own = [f"microsoft/DialogRPT-{part.replace('_', '-')}" for part in _OPTIONS]
        return list(repositories) == own

    @cached_property
    def _rankers(self) -> "CrossEncoder":
        from sayso.models.heads.pairs import RankerHead

        outputs = len(self.stored.constants["rankers"])
        return self.classifier("rankers", partial(RankerHead, outputs=outputs))

    @cached_property
    def _updown(self) -> Linear:
        return Linear.unpacked(self.stored.tensors(FEEDBACK)[UPDOWN].double().numpy())

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        names, found = self.stored.constants["rankers"], features(self._rankers, records)
        columns = dict(zip(names, found[:, : len(names)].sigmoid().T.tolist(), strict=True))
        if self._has_feedback_stage:
            columns[UPDOWN] = self._updown(found.numpy()).tolist()
        rows, readings = rows_of(columns), [read(self._rankers, record) for record in records]
        return [
            checked(Score(overall(parts), parts, cut=reading.cut), reading)
            for parts, reading in zip(rows, readings, strict=True)
        ]

    @cached_property
    def _published(self) -> dict[str, "Ranker"]:
        from sayso.models.published import Ranker

        files = self.models()
        return {part: Ranker(files[option], self.hardware) for part, option in _OPTIONS.items()}

    def score_published(self, records: Sequence[Record]) -> list[Score]:
        dialogues, columns = [*map(turns_of, records)], {}
        for part, ranker in self._published.items():
            pairs = [
                ranker.read_turns(dialogue[-1 - CONTEXT_TURNS : -1], dialogue[-1])
                for dialogue in dialogues
            ]
            columns[part] = ranker.logits(pairs)[:, 0].sigmoid().tolist()
        return [
            Score(overall(parts), parts, cut=pair.cut or len(turns) > CONTEXT_TURNS + 1)
            for parts, pair, turns in zip(rows_of(columns), pairs, dialogues, strict=True)
        ]
