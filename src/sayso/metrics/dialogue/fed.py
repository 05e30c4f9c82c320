"""FED: how much likelier a listener is to praise a conversation than to complain."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Literal

from sayso.errors import InputError, excerpt
from sayso.io.chat import own_turns
from sayso.metrics.base import Score
from sayso.metrics.dialogue.follow_ups import DEFAULT, FollowUps, read_follow_ups
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath, OptionFile
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.causal_lm import CausalModel
    from sayso.models.prefix_tree import Tokens


class Fed(NeuralMetric):
    name = "fed"
    description = "How much likelier praise is than complaint as the next turn, on 18 qualities."
    needs = ("response", "context")
    level = "dialogue"
    typical = "0.35 to 0.75 for open chat, by default. Zero means nothing: compare systems only."
    parts = tuple(DEFAULT)
    citation = "Mehri and Eskenazi, Unsupervised Evaluation of Interactive Dialog, SIGDIAL 2020"
    fidelity = "adapted"
    fidelity_note = (
        "distilgpt2 for DialoGPT-large, and our own follow-ups, unless options give others. Only "
        "a follow-up's tokens are scored, where the published code counts the conversation's too."
    )
    licence = "distilgpt2: Apache-2.0"

    model: Annotated[
        ModelPath,
        "A GPT-2 or Llama-type language model, such as microsoft/DialoGPT-large, or a folder.",
    ] = "distilbert/distilgpt2"
    follow_ups: Annotated[OptionFile | None, "A JSON file of follow-ups, in place of ours."] = None
    layout: Annotated[
        Literal["auto", "script", "dialogpt"],
        "script: a line a turn, after A: or B:. dialogpt: turns between end-of-text tokens. "
        "auto: dialogpt if the model's name says so.",
    ] = "auto"

    def configure(self, fields: Collection[str]) -> None:
        if self.layout == "auto":
            self.layout = "dialogpt" if "dialogpt" in self.model.lower() else "script"
        self._qualities = read_follow_ups(self.follow_ups) if self.follow_ups else DEFAULT

    def signature_details(self) -> Mapping[str, object]:
        sentences = json.dumps(self._qualities, sort_keys=True).encode()
        digest = hashlib.sha256(sentences).hexdigest()[:12]
        return {**super().signature_details(), "follow_ups": digest}

    @cached_property
    def _language_model(self) -> "CausalModel":
        from sayso.models.causal_lm import CausalModel

        return CausalModel.load(self.files, self.hardware)

    @cached_property
    def _sentences(self) -> "dict[str, Tokens]":
        model = self._language_model
        texts = (text for sides in self._qualities.values() for side in sides for text in side)
        sentences = {text: model.tokens(f" {text}") for text in texts}
        for text, tokens in sentences.items():
            if not 0 < len(tokens) <= model.max_tokens // 2:
                raise InputError(
                    f"fed: the follow-up {excerpt(text)} has {len(tokens)} tokens, and "
                    f"{self.model} can take from 1 to {model.max_tokens // 2}. Reword it."
                )
        return sentences

    def _prefix(self, record: Record) -> "tuple[Tokens, bool]":
        """Lay out the conversation up to where the listener speaks, and say if it was cut."""
        from sayso.models.causal_lm import joined, newest

        model, own = self._language_model, {*own_turns(record.context), len(record.context)}
        texts = [as_typed(turn) for turn in (*record.context, record.response)]
        if self.layout == "dialogpt":
            opening, cue = model.end, model.tokens("")
            turns = [(*model.tokens(f" {text} "), model.end) for text in texts]
        else:
            opening, cue = model.start, model.tokens("A:")
            turns = [
                model.line(f"{'AB'[index in own]}: {text}") for index, text in enumerate(texts)
            ]
        room = model.max_tokens - 1 - len(cue) - max(map(len, self._sentences.values()))
        kept, cut = newest(turns, room)
        return (opening, *joined(kept), *cue), cut

    def score(self, records: Sequence[Record]) -> list[Score]:
        from sayso.models.causal_lm import Continuation

        prefixes, sentences = [self._prefix(record) for record in records], self._sentences
        asked = [
            Continuation(prefix, sentence)
            for prefix, _ in prefixes
            for sentence in sentences.values()
        ]
        found = iter(self._language_model.log_likelihoods(asked))
        scores = []
        for _, cut in prefixes:
            likelihoods = {text: float(next(found).mean()) for text in sentences}
            parts = {
                name: _contrast(follow_ups, likelihoods)
                for name, follow_ups in self._qualities.items()
            }
            scores.append(Score(fmean(parts.values()), parts, cut=cut))
        return scores


def _contrast(follow_ups: FollowUps, likelihoods: Mapping[str, float]) -> float:
    praise, complaint = (fmean([likelihoods[text] for text in side] or [0]) for side in follow_ups)
    return praise - complaint
