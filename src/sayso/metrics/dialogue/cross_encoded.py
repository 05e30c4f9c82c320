"""What the metrics that read two texts in one pass of an encoder have in common."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.dialogue.frozen import turns_of
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.options import ModelPath, declared_options
from sayso.models.locate import ModelFiles, locate
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns, NewHead

CORPORA = (
    "DailyDialog (CC BY-NC-SA 4.0), EmpatheticDialogues (no licence stated), PersonaChat (MIT) "
    "and Topical-Chat (CDLA-Sharing 1.0)"
)


def typed(record: Record) -> Record:
    """Put a record in the form that corpora come in."""
    *context, response = map(as_typed, turns_of(record))
    source, references = ([*map(as_typed, texts)] for texts in (record.source, record.references))
    return Record(response, context, source, references)


def checked(score: Score, reading: "EncodedTurns", other: str = "context") -> Score:
    """A tokenizer drops some characters, which can leave a classifier nothing to judge."""
    if reading.is_blank or len(reading.segments) < 2:
        field = "response" if reading.is_blank else other
        return Score(None, reason=f"the {field} has no text that the model can read")
    return score


class CrossEncodedMetric(LearnedMetric):
    needs: tuple[str, ...] = ("response", "context")
    licence = f"all-MiniLM-L6-v2: Apache-2.0. The adapter and head saw {CORPORA}."
    published_options: ClassVar[tuple[str, ...]] = ()
    """The options that together name published checkpoints, to use in place of our weights."""
    published_note: ClassVar[str] = ""
    """The fidelity note for any such checkpoints that are not known to be the paper's."""

    model: Annotated[ModelPath, "An encoder built like BERT or RoBERTa: hub id or folder."] = (
        "sentence-transformers/all-MiniLM-L6-v2"
    )

    def uses_weights(self) -> bool:
        return not any(getattr(self, name) for name in self.published_options)

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        if self.uses_weights():
            return
        if missing := [name for name in self.published_options if not getattr(self, name)]:
            raise InputError(
                f"{self.name}: published checkpoints work as a set. Give {', '.join(missing)} too."
            )
        for name in ("weights", *self.trained_options):
            if getattr(self, name) != declared_options(self)[name].default:
                raise InputError(
                    f"{self.name}: {name} has no effect beside {self.published_options[0]}. "
                    "Leave one of them out."
                )
        self.fidelity, self.fidelity_note = "adapted", self.published_note
        repositories = [getattr(self, name).partition("@")[0] for name in self.published_options]
        if self.are_the_papers(repositories):
            self.fidelity, self.fidelity_note = "exact", "The published method and checkpoints."
        self.licence = "That of the checkpoints that were given."
        self.typical = "Typical values depend on the checkpoints."

    def are_the_papers(self, repositories: Sequence[str]) -> bool:
        """Whether these, given for `published_options`, hold the paper's own weights."""
        return False

    def models(self) -> dict[str, ModelFiles]:
        """Locate only those that scoring will load."""
        names = self.trained_options if self.uses_weights() else self.published_options
        return {name: locate(getattr(self, name)) for name in names}

    def classifier(self, name: str, new_head: "NewHead | None" = None) -> "CrossEncoder":
        """Load the adapter and the head in one of the weights' files."""
        from sayso.models.cross_encoder import CrossEncoder
        from sayso.models.heads.pairs import PairHead

        tensors = self.stored.tensors(name)
        return CrossEncoder.load(self.files, self.hardware, new_head or PairHead, tensors)

    def score(self, records: Sequence[Record]) -> Sequence[Score]:
        if not records:
            return []
        if self.uses_weights():
            return self.score_trained([*map(typed, records)])
        return self.score_published(records)

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        raise NotImplementedError

    def score_published(self, records: Sequence[Record]) -> list[Score]:
        raise NotImplementedError


def rows_of(columns: Mapping[str, Sequence[float]]) -> list[dict[str, float]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
