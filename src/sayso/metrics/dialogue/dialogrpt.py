"""DialogRPT: rankers of how human a reply is, and of how well people would receive it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Fidelity, Score
from sayso.metrics.dialogue.cross_encoded import CORPORA, CrossEncodedMetric, checked, rows_of
from sayso.metrics.dialogue.frozen import turns_of
from sayso.metrics.options import ModelPath
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
    from sayso.models.published import Ranker

RANDOM, MACHINE, UPDOWN = "human_vs_rand", "human_vs_machine", "updown"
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


class DialogRpt(CrossEncodedMetric):
    name = "dialogrpt"
    description = "How human the response seems, times how well people would receive it."
    range = (0.0, 1.0)
    typical = "Half of the rated sets' replies get 0.1 to 0.3. Longer ones score higher."
    parts: tuple[str, ...] = (RANDOM, MACHINE, UPDOWN)
    citation = "Gao et al., Dialogue Response Ranking Training, EMNLP 2020"
    fidelity: Fidelity = "stand-in"
    fidelity_note = (
        "Its weights saw no readers' feedback. In the packaged ones, Topical-Chat's turn ratings "
        "replace Reddit's votes, and nothing replaces a thread's depth and width. Three of the "
        "five rankers are outputs of one adapted MiniLM, in place of five GPT-2s."
    )
    licence = (
        f"all-MiniLM-L6-v2: Apache-2.0. The adapter and head saw distilgpt2's text, {CORPORA}."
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
        if UPDOWN in self.parts and "--human" in self.stored.card.get("command", "").split():
            self.fidelity = "adapted"
            self.fidelity_note = (
                "Three of the five rankers, as outputs of one adapted encoder. The ratings given "
                "in training replace Reddit's votes."
            )

    def are_the_papers(self, repositories: Sequence[str]) -> bool:
        own = [f"microsoft/DialogRPT-{part.replace('_', '-')}" for part in _OPTIONS]
        return list(repositories) == own

    @cached_property
    def _rankers(self) -> "CrossEncoder":
        from sayso.models.heads.pairs import RankerHead

        return self.classifier("rankers", partial(RankerHead, outputs=len(self.parts)))

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        readings = [read(self._rankers, one) for one in records]
        columns = self._rankers.logits(readings).sigmoid().T.tolist()
        rows = rows_of(dict(zip(self.parts, columns, strict=True)))
        return [
            checked(Score(overall(parts), parts, cut=one.cut), one)
            for parts, one in zip(rows, readings, strict=True)
        ]

    @cached_property
    def _published(self) -> dict[str, "Ranker"]:
        from sayso.models.published import Ranker

        files = self.models()
        return {part: Ranker(files[option], self.hardware) for part, option in _OPTIONS.items()}

    def score_published(self, records: Sequence[Record]) -> list[Score]:
        dialogues, columns = [*map(turns_of, records)], {}
        for part, ranker in self._published.items():
            pairs = [ranker.read_turns(one[-1 - CONTEXT_TURNS : -1], one[-1]) for one in dialogues]
            columns[part] = ranker.logits(pairs)[:, 0].sigmoid().tolist()
        return [
            Score(overall(parts), parts, cut=pair.cut or len(turns) > CONTEXT_TURNS + 1)
            for parts, pair, turns in zip(rows_of(columns), pairs, dialogues, strict=True)
        ]
