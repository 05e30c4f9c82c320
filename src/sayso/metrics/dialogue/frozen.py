"""What the metrics that put a small network on a frozen encoder have in common."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from sayso.errors import InputError
from sayso.metrics.base import Fidelity, Score
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.options import ModelPath
from sayso.records import Record, alternating
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from torch import Tensor, nn

    from sayso.models.sentence_vectors import SentenceEncoder

MAX_TURNS = 64
SHARED_LICENCE = (
    "all-MiniLM-L6-v2: Apache-2.0. The head saw DailyDialog (CC BY-NC-SA 4.0), "
    "EmpatheticDialogues (no licence stated), PersonaChat (MIT) and Topical-Chat "
    "(CDLA-Sharing 1.0)."
)
_ROWS_AT_ONCE = 64
# On validation dialogues, two turns pick out the real reply more often than one or than all.
_QUERY_TURNS = 2


def joined(context: Sequence[str]) -> str:
    return as_typed(" ".join(context))


def turns_of(record: Record) -> list[str]:
    """As in a corpus, what one speaker says in a row is one turn. The response comes last."""
    return [*alternating(record.context), record.response]


class FrozenMetric(LearnedMetric):
    needs: tuple[str, ...] = ("response", "context")
    range = (0.0, 1.0)
    fidelity: Fidelity = "adapted"
    licence = SHARED_LICENCE

    model: Annotated[ModelPath, "The frozen encoder: hub id or folder."] = (
        "sentence-transformers/all-MiniLM-L6-v2"
    )

    def new_head(self) -> "nn.Module":
        """Build the network, untrained."""
        raise NotImplementedError

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        raise NotImplementedError

    @cached_property
    def encoder(self) -> "SentenceEncoder":
        from sayso.models.sentence_vectors import SentenceEncoder

        return SentenceEncoder(self.files, self.hardware)

    @cached_property
    def head(self) -> "nn.Module":
        head = self.new_head()
        try:
            head.load_state_dict(self.stored.tensors("head"))
        except RuntimeError:
            raise InputError(
                f"The weights in {self.stored.folder} do not fit this version of {self.name}. "
                "Train them again."
            ) from None
        return head.to(self.hardware.torch_device()).eval()

    def encode(self, groups: Sequence[Sequence[str]]) -> tuple[list["Tensor"], list[bool]]:
        """Return each group's vectors, and whether any of its texts was cut."""
        import torch

        vectors = torch.from_numpy(self.encoder.encode([*chain.from_iterable(groups)]))
        vectors = vectors.to(self.hardware.torch_device())
        cuts = [any(map(self.encoder.cuts, group)) for group in groups]
        return [*vectors.split([*map(len, groups)])], cuts

    def encode_turns(self, records: Sequence[Record]) -> tuple[list["Tensor"], list[bool]]:
        """Encode each conversation's newest turns, with the response last."""
        dialogues = [turns_of(record) for record in records]
        vectors, cuts = self.encode(
            [[*map(as_typed, dialogue[-MAX_TURNS:])] for dialogue in dialogues]
        )
        long = [len(dialogue) > MAX_TURNS for dialogue in dialogues]
        return vectors, [any(pair) for pair in zip(cuts, long, strict=True)]

    def score(self, records: Sequence[Record]) -> list[Score]:
        import torch

        with torch.no_grad():
            starts = range(0, len(records), _ROWS_AT_ONCE)
            groups = (records[start : start + _ROWS_AT_ONCE] for start in starts)
            return [score for group in groups for score in self.score_some(group)]


class BlendedMetric(FrozenMetric):
    """RUBER's rule: the lower of a likeness to the reference and a fit to the context."""

    needs = ("response", "context", "references")
    parts = ("referenced", "unreferenced")

    def texts(self, record: Record) -> list[str]:
        query = joined(record.context[-_QUERY_TURNS:])
        return [query, *map(as_typed, (record.response, *record.references))]

    def blend(self, record: Record, vectors: "Tensor", logit: "Tensor", *, cut: bool) -> Score:
        """`vectors` are the response's, and then the references'."""
        import torch

        cosine = float(torch.cosine_similarity(vectors[:1], vectors[1:]).max())
        floor = self.stored.constants["lowest_cosine"]
        parts = {
            "referenced": min(1.0, max(0.0, (cosine - floor) / (1 - floor))),
            "unreferenced": float(logit.double().sigmoid()),
        }
        return Score(min(parts.values()), parts, cut=cut or len(record.context) > _QUERY_TURNS)
