"""FlowScore: whether each reply moves the conversation the way that its history foretold."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from sayso.io.chat import own_turns
from sayso.metrics.base import Fidelity, Score
from sayso.metrics.dialogue.cross_encoded import CORPORA
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.options import ModelPath
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from torch import Tensor

    from sayso.models.causal_lm import CausalModel
    from sayso.models.heads.flow import ContextEncoder, FlowPredictor
    from sayso.models.prefix_tree import Tokens

FEWEST_TURNS = 4
ENCODER = "encoder"
"""The name of the context encoder's file, which the first version's folders lack."""
_TURN_TOKENS = 128
_LEAST_AGREEMENT = 1e-6


def uncased(turn: str) -> str:
    """Some corpora and systems write no capitals, which should not pass for a change of subject."""
    return as_typed(turn).lower()


def laid_out(model: "CausalModel", turns: Sequence[str]) -> "tuple[list[Tokens], bool]":
    """Return the newest turns' tokens, each ending in a line break, and whether text is lost."""
    from sayso.models.causal_lm import newest

    room, line_break = model.max_tokens - 1, model.line("")
    most = min(_TURN_TOKENS, room // FEWEST_TURNS - len(line_break))
    whole = [model.tokens(turn) for turn in turns]
    kept, cut = newest([turn[:most] + line_break for turn in whole], room)
    return kept, cut or any(len(turn) > most for turn in whole)


def embeddings_of(model: "CausalModel") -> "Tensor":
    table: Tensor = model.checkpoint.model.get_input_embeddings().weight
    return table


def flow_score(similarities: Sequence[float]) -> float:
    """The base of 2 beside a natural logarithm is the published code's."""
    agreements = (max((cosine + 1) / 2, _LEAST_AGREEMENT) for cosine in similarities)
    return -math.pow(2, -fmean(map(math.log, agreements)))


class FlowScore(LearnedMetric):
    name = "flowscore"
    version = 2
    description = "Whether the replies move a conversation as its history foretells."
    needs = ("response", "context")
    level = "dialogue"
    range = (-math.inf, -1.0)
    typical = (
        "Four in five real chats get -1.34 to -1.11, and shuffled ones or noise about -1.5 to "
        "-1.8. Null below four turns."
    )
    citation = "Li et al., Conversations Are Not Flat, ACL 2021"
    fidelity: Fidelity = "adapted"
    fidelity_note = (
        "A small recurrent network on distilgpt2's word embeddings replaces the GPT-2 that was "
        "tuned on Reddit. It is trained on DialoFlow's three objectives, and on losses of ours "
        "that rank real conversations above shuffled ones, wrong turns and noise."
    )
    licence = f"distilgpt2: Apache-2.0. The packaged networks saw {CORPORA}."

    model: Annotated[ModelPath, "A GPT-2 or Llama-type language model: hub id or folder."] = (
        "distilbert/distilgpt2"
    )

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        if self.weights:
            self.typical = "Typical values depend on the weights. Null below four turns."
        if not self._has_encoder:
            self.fidelity = "stand-in"
            self.fidelity_note = (
                "These weights only forecast a frozen language model's states, which DialoFlow's "
                "objectives did not shape, so noise scores nearly as well as conversation. Train "
                "them again."
            )

    @property
    def _has_encoder(self) -> bool:
        return f"{ENCODER}.safetensors" in self.stored.card["files"]

    @cached_property
    def _language_model(self) -> "CausalModel":
        from sayso.models.causal_lm import CausalModel

        return CausalModel.load(self.files, self.hardware)

    @cached_property
    def _predictor(self) -> "FlowPredictor":
        from sayso.models.heads.flow import FlowPredictor

        tensors = self.stored.tensors("predictor")
        predictor = FlowPredictor(*tensors["widen.weight"].shape)
        predictor.load_state_dict(tensors)
        return predictor.to(self.hardware.torch_device()).eval()

    @cached_property
    def _encoder(self) -> "ContextEncoder":
        from sayso.models.heads.flow import ContextEncoder

        tensors = self.stored.tensors(ENCODER)
        encoder = ContextEncoder(*reversed(tensors["narrow.weight"].shape))
        encoder.load_state_dict(tensors)
        return encoder.to(self.hardware.torch_device()).eval().requires_grad_(False)

    def _states(self, conversations: "Sequence[Sequence[Tokens]]") -> "list[Tensor]":
        if not self._has_encoder:
            return self._language_model.states(conversations)
        encoder, table = self._encoder, embeddings_of(self._language_model)
        return [encoder(encoder.read(table, turns).vectors[None])[0] for turns in conversations]

    def score(self, records: Sequence[Record]) -> list[Score]:
        scores = [Score(None, reason=f"fewer than {FEWEST_TURNS} turns")] * len(records)
        spelled = uncased if self._has_encoder else as_typed
        layouts = {
            index: laid_out(
                self._language_model, [*map(spelled, (*record.context, record.response))]
            )
            for index, record in enumerate(records)
            if len(record.context) + 1 >= FEWEST_TURNS
        }
        if not layouts:
            return scores
        states = self._states([turns for turns, _ in layouts.values()])
        for (index, (turns, cut)), found in zip(layouts.items(), states, strict=True):
            context, similarities = records[index].context, self._predictor.similarities(found)
            dropped = len(context) + 1 - len(turns)
            own = (turn - dropped for turn in (*own_turns(context), len(context)))
            judged = [float(similarities[turn - 1]) for turn in own if turn + 1 >= FEWEST_TURNS]
            scores[index] = Score(flow_score(judged), cut=cut)
        return scores
