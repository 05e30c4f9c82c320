"""FlowScore: whether each reply moves the conversation the way that its history foretold."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from sayso.io.chat import own_turns
from sayso.metrics.base import Score
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.options import ModelPath
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.causal_lm import CausalModel
    from sayso.models.heads.flow import FlowPredictor
    from sayso.models.prefix_tree import Tokens

FEWEST_TURNS = 4
_TURN_TOKENS = 128
_LEAST_AGREEMENT = 1e-6


def laid_out(model: "CausalModel", turns: Sequence[str]) -> "tuple[list[Tokens], bool]":
    """Return the newest turns' tokens, each ending in a line break, and whether text is lost."""
    from sayso.models.causal_lm import newest

    room, line_break = model.max_tokens - 1, model.line("")
    most = min(_TURN_TOKENS, room // FEWEST_TURNS - len(line_break))
    whole = [model.tokens(as_typed(turn)) for turn in turns]
    kept, cut = newest([one[:most] + line_break for one in whole], room)
    return kept, cut or any(len(one) > most for one in whole)


def flow_score(similarities: Sequence[float]) -> float:
    """The base of 2 beside a natural logarithm is the published code's."""
    agreements = (max((one + 1) / 2, _LEAST_AGREEMENT) for one in similarities)
    return -math.pow(2, -fmean(map(math.log, agreements)))


class FlowScore(LearnedMetric):
    name = "flowscore"
    description = "Whether the replies move a conversation as its history foretells."
    needs = ("response", "context")
    level = "dialogue"
    range = (-math.inf, -1.0)
    typical = "-1.36 to -1.26 for open chat, and -1.39 for noise. Null below four turns."
    citation = "Li et al., Conversations Are Not Flat, ACL 2021"
    fidelity = "stand-in"
    fidelity_note = (
        "Its language model was not trained on DialoFlow's objective, and noise scores nearly as "
        "well as conversation. The published score and predictor read a frozen distilgpt2's states."
    )
    licence = (
        "distilgpt2: Apache-2.0. The packaged predictor saw DailyDialog (CC BY-NC-SA 4.0), "
        "PersonaChat and Topical-Chat"
    )

    model: Annotated[ModelPath, "A GPT-2 or Llama-type language model: hub id or folder."] = (
        "distilbert/distilgpt2"
    )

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

    def score(self, records: Sequence[Record]) -> list[Score]:
        scores = [Score(None, reason=f"fewer than {FEWEST_TURNS} turns")] * len(records)
        layouts = {
            at: laid_out(self._language_model, [*record.context, record.response])
            for at, record in enumerate(records)
            if len(record.context) + 1 >= FEWEST_TURNS
        }
        if not layouts:
            return scores
        states = self._language_model.states([turns for turns, _ in layouts.values()])
        for (at, (turns, cut)), found in zip(layouts.items(), states, strict=True):
            context, similarities = records[at].context, self._predictor.similarities(found)
            dropped = len(context) + 1 - len(turns)
            own = (turn - dropped for turn in (*own_turns(context), len(context)))
            judged = [float(similarities[turn - 1]) for turn in own if turn + 1 >= FEWEST_TURNS]
            scores[at] = Score(flow_score(judged), cut=cut)
        return scores
