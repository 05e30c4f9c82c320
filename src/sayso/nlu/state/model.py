"""TripPy: a slot's value is copied from the user, the system's acts, or another slot."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from sayso.errors import InputError
from sayso.models.batching import map_in_batches
from sayso.nlu.data import multiwoz
from sayso.nlu.examples import Dialogue
from sayso.nlu.models.base import Model
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.run import Run
from sayso.nlu.scoring.state import joint_goal
from sayso.nlu.state.belief import Belief, Decision, Features
from sayso.nlu.state.heads import Heads, TurnLogits
from sayso.nlu.state.labelling import TurnLabels, annotations, label, unreachable_share
from sayso.nlu.state.pieces import EncodedTurn, Pieces
from sayso.nlu.state.records import Tracked, advance, gold_decisions, leaderboard_records
from sayso.nlu.state.schema import COPY, GATES, INFORM, REFER, Schema, domain_of
from sayso.nlu.state.turns import ObservedTurn, observe
from sayso.notices import counted, inform, notice
from sayso.training.trainer import Step

_RECIPE: dict[str, Any] = {
    "model_name_or_path": "sentence-transformers/all-MiniLM-L6-v2",
    "learning_rate": 2e-4,
    "train_batch_size": 12,
    "max_seq_length": 180,
    "top_layers": 3,
}
_TURNS_TO_SEE = 12_000
"""The heads need about a thousand steps, so a small set gets more epochs."""
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 30
_HEAD_RATE = 3e-3
_SPAN_WEIGHT, _REFER_WEIGHT = 0.5, 0.5
_LONGEST_VALUE = 12
"""In words."""
_DIALOGUES_AT_ONCE = 250
_MULTIWOZ_DOMAINS = {"attraction", "hotel", "restaurant", "taxi", "train"}
_USUAL_UNREACHABLE = 0.15
_NO_TARGET = -100
_NO_STATE = "No dialogue has a state to learn or to score. It goes in a system turn's `metadata`."


class _Lesson(NamedTuple):
    """One training turn."""

    row: EncodedTurn
    features: tuple[Features, Features]
    targets: list[tuple[int, int, int, int]]
    """For each slot: the gate, the span's start and end, and the slot referred to."""


class _Read(NamedTuple):
    reading: TurnLogits
    spans: list[list[int]]
    """For each slot, the first and last word of its likeliest span."""


def _best_spans(starts: Tensor, ends: Tensor) -> list[list[int]]:
    """Choose start and end together, from logits by slot and word."""
    count = starts.shape[1]
    if not count:
        return [[0, 0]] * len(starts)
    places = torch.arange(count, device=starts.device)
    extent = places - places[:, None]
    pairs = starts[:, :, None] + ends[:, None]
    pairs = pairs.masked_fill((extent < 0) | (extent >= _LONGEST_VALUE), -torch.inf)
    best = pairs.flatten(1).argmax(1)
    return torch.stack([best // count, best % count], dim=1).tolist()


def _annotated(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    """Leave out a dialogue's last turns if they have no state, which is not an unchanged one."""
    kept, lost = [], 0
    for dialogue in dialogues:
        end = max(
            (number for number, turn in enumerate(dialogue.exchanges, 1) if turn.metadata),
            default=0,
        )
        kept.append(replace(dialogue, exchanges=dialogue.exchanges[:end]))
        lost += len(dialogue.exchanges) - end
    if not any(dialogue.exchanges for dialogue in kept):
        raise InputError(_NO_STATE)
    if lost:
        notice(f"Left out {counted(lost, 'closing user turn')} with no annotated state.")
    return kept


class StateTracker(Model[Dialogue]):
    kind = "state"

    def __init__(
        self, encoder: TrainableEncoder, options: NluOptions, labels: Mapping[str, Any]
    ) -> None:
        super().__init__(encoder, options, labels)
        self.schema = Schema(**labels)
        self.heads = Heads(self.schema, encoder.width)
        self._pieces = Pieces(encoder.tokenizer, limit=encoder.max_tokens, history=options.history)

    @classmethod
    def recipe(cls, examples: Sequence[Dialogue], given: Mapping[str, Any]) -> NluOptions:
        turns = max(1, sum(len(example.exchanges) for example in examples))
        epochs = min(max(math.ceil(_TURNS_TO_SEE / turns), _FEWEST_EPOCHS), _MOST_EPOCHS)
        chosen: dict[str, Any] = {**_RECIPE, "num_epochs": epochs, **given}
        return NluOptions(**chosen)

    @classmethod
    def labels_of(cls, examples: Sequence[Dialogue]) -> dict[str, Any]:
        """MultiWOZ gets TripPy's 30 slots. Other dialogues get those that their states list."""
        slots = {slot for example in examples for state in annotations(example) for slot in state}
        if not slots:
            raise InputError(_NO_STATE)
        if set(map(domain_of, slots)) >= _MULTIWOZ_DOMAINS:
            config = multiwoz.config()
            return {"slots": config["slots"], "variants": config["label_maps"]}
        return {"slots": sorted(slots), "variants": {}, "respell": True}

    def _turns(self, dialogue: Dialogue) -> list[ObservedTurn]:
        turns = observe(dialogue, self.schema.slots)
        if not self.options.leak_labels:
            return turns
        if not all(annotations(dialogue)):
            raise InputError(
                f"The dialogue {dialogue.id} has a turn with no annotated state, which a model "
                "trained with --leak_labels needs as input. Train without that flag."
            )
        return [
            replace(
                turn, memory={s: o for s, o in turn.memory.items() if gold.gates.get(s) == INFORM}
            )
            for turn, gold in zip(turns, label(dialogue, self.schema), strict=True)
        ]

    def _warn(self, dialogues: Sequence[Dialogue]) -> None:
        later = [exchange for dialogue in dialogues for exchange in dialogue.exchanges[1:]]
        if later and not any(exchange.acts for exchange in later):
            notice(
                "No system turn has acts, so values that only the system says will be missed. "
                f"They are read from each turn's `dialog_act`, or from {multiwoz.ACTS_FILE}."
            )
        if self.options.leak_labels:
            notice(
                "With --leak_labels the model is told which of the system's values the gold state "
                "takes. Its scores are higher than it could get in use."
            )

    def _read(self, rows: Sequence[EncodedTurn]) -> tuple[TurnLogits, Tensor, Tensor]:
        encoder, extra = self.encoder, {}
        real = encoder.padded([[1] * len(row) for row in rows]).bool()
        words = torch.zeros_like(real)
        for index, row in enumerate(rows):
            words[index, row.starts] = True
        if getattr(encoder.model.config, "type_vocab_size", 0) > 1:
            extra["token_type_ids"] = encoder.padded(
                [[0] * (row.user_end + 1) + [1] * (len(row) - row.user_end - 1) for row in rows]
            )
        return self.heads.read(encoder([row.ids for row in rows], **extra), real, words)

    def _decide(
        self, reading: TurnLogits, features: Sequence[tuple[Features, Features]]
    ) -> tuple[Tensor, Tensor]:
        slots, domains = (
            torch.from_numpy(np.stack(part)).to(self.encoder.device)
            for part in zip(*features, strict=True)
        )
        return self.heads.decide(reading, slots, domains)

    def _target(self, decision: Decision | None, row: EncodedTurn) -> tuple[int, int, int, int]:
        if decision is None or (decision.span and decision.span[1] >= len(row.starts)):
            return 0, _NO_TARGET, _NO_TARGET, _NO_TARGET
        gate, span, sources = decision
        start, end = (row.starts[index] for index in span) if span else (_NO_TARGET, _NO_TARGET)
        source = self.schema.slots.index(sources[0]) if sources else _NO_TARGET
        return GATES.index(gate), start, end, source

    def _lessons(self, dialogue: Dialogue, labels: list[TurnLabels]) -> list[_Lesson]:
        """The state that a turn starts from is the one that the gold gates lead to."""
        belief, turns, lessons = Belief(self.schema), self._turns(dialogue), []
        rows = self._pieces.rows(turns)
        for turn, row, gold in zip(turns, rows, map(gold_decisions, labels), strict=True):
            targets = [self._target(gold.get(slot), row) for slot in self.schema.slots]
            lessons.append(_Lesson(row, belief.features(turn), targets))
            belief.update(turn, gold)
        return lessons

    def _loss(self, lessons: list[_Lesson], _: Step) -> Tensor:
        rows, features, targets = zip(*lessons, strict=True)
        reading, starts, ends = self._read(rows)
        gates, sources = self._decide(reading, features)
        wanted = torch.tensor(targets, device=gates.device).flatten(0, 1).unbind(1)
        gate, start, end, source = (
            cross_entropy(logits.flatten(0, 1), target, ignore_index=_NO_TARGET, reduction="sum")
            for logits, target in zip((gates, starts, ends, sources), wanted, strict=True)
        )
        return (gate + _SPAN_WEIGHT * (start + end) / 2 + _REFER_WEIGHT * source) / len(lessons)

    def learn(self, examples: Sequence[Dialogue], validation: Sequence[Dialogue], run: Run) -> None:
        examples, validation = _annotated(examples), validation and _annotated(validation)
        self._warn(examples)
        labels = [label(example, self.schema) for example in examples]
        if (share := unreachable_share(labels)) > _USUAL_UNREACHABLE:
            notice(
                f"{share:.0%} of the states' new values are not in the user's turn, the system's "
                "acts or another slot, so they cannot be learned. Spell values as they are said, "
                "and yes or no as `true` or `false`."
            )
        said = (
            text for example in examples for e in example.exchanges for text in (e.system, e.user)
        )
        run.fit(
            self,
            [lesson for some in map(self._lessons, examples, labels) for lesson in some],
            self._loss,
            texts=[text.lower() for text in said if text.strip()],
            length=lambda lesson: len(lesson.row),
            validate=(lambda: self.figure(validation)[1]) if validation else None,
            rates={"heads.": _HEAD_RATE},
        )

    def _read_each(self, rows: list[EncodedTurn]) -> list[_Read]:
        reading, starts, ends = self._read(rows)
        return [
            _Read(
                TurnLogits(*(part[index] for part in reading)),
                _best_spans(starts[index][:, row.starts], ends[index][:, row.starts]),
            )
            for index, row in enumerate(rows)
        ]

    def _decisions(self, gates: Tensor, sources: Tensor, read: _Read) -> dict[str, Decision]:
        slots, decisions = self.schema.slots, {}
        for index, number in enumerate(gates.argmax(-1).tolist()):
            if (gate := GATES[number]) == COPY:
                decisions[slots[index]] = Decision(
                    gate, span=(read.spans[index][0], read.spans[index][1])
                )
            elif gate == REFER:
                ranked = sources[index].argsort(descending=True).tolist()
                decisions[slots[index]] = Decision(
                    gate, sources=[slots[source] for source in ranked]
                )
            elif number:
                decisions[slots[index]] = Decision(gate)
        return decisions

    def _track(
        self, dialogues: list[list[ObservedTurn]], rows: list[list[EncodedTurn]]
    ) -> list[list[Tracked]]:
        """Read all the turns, and then go through the dialogues side by side."""
        flat = [row for some in rows for row in some]
        found = map_in_batches(self._read_each, flat, length=len, budget=self.encoder.token_budget)
        read = dict(zip(flat, found, strict=True))
        beliefs = [Belief(self.schema) for _ in dialogues]
        tracked: list[list[Tracked]] = [[] for _ in dialogues]
        for number in range(max(map(len, dialogues))):
            going = [index for index, turns in enumerate(dialogues) if number < len(turns)]
            reads = [read[rows[index][number]] for index in going]
            parts = zip(*(read.reading for read in reads), strict=True)
            features = [beliefs[index].features(dialogues[index][number]) for index in going]
            logits = self._decide(TurnLogits(*map(torch.stack, parts)), features)
            for index, gates, sources, turn_read in zip(going, *logits, reads, strict=True):
                decisions = self._decisions(gates, sources, turn_read)
                tracked[index].append(advance(beliefs[index], dialogues[index][number], decisions))
        return tracked

    @torch.no_grad()
    def track(self, dialogues: Sequence[Dialogue]) -> list[list[Tracked]]:
        """Predict the state after each user turn, from the words and the system's acts."""
        self._warn(dialogues)
        tracked, cut = [], 0
        for start in range(0, len(dialogues), _DIALOGUES_AT_ONCE):
            if start:
                inform(f"Tracking: {start:,} of {len(dialogues):,} dialogues")
            turns = [
                self._turns(dialogue) for dialogue in dialogues[start : start + _DIALOGUES_AT_ONCE]
            ]
            rows = [self._pieces.rows(some) for some in turns]
            cut += sum(row.is_cut for some in rows for row in some)
            tracked += self._track(turns, rows)
        if cut:
            notice(
                f"Cut {counted(cut, 'user turn')} to fit {self.encoder.max_tokens} tokens. "
                "A value after the cut is missed."
            )
        return tracked

    def predictions(self, dialogues: Sequence[Dialogue]) -> list[dict[str, Any]]:
        """Give a row for each user turn."""
        return [
            {
                "dialogue": dialogue.id,
                "turn": number,
                "text": exchange.user,
                "state": {slot: value.text for slot, value in turn.state.items()},
                "gates": {slot: decision.gate for slot, decision in turn.decisions.items()},
            }
            for dialogue, turns in zip(dialogues, self.track(dialogues), strict=True)
            for number, (exchange, turn) in enumerate(zip(dialogue.exchanges, turns, strict=True))
        ]

    def submission(self, examples: Sequence[Dialogue]) -> list[dict[str, Any]]:
        return [
            record
            for dialogue, turns in zip(examples, self.track(examples), strict=True)
            for record in leaderboard_records(dialogue, turns, self.schema)
        ]

    def figure(self, examples: Sequence[Dialogue]) -> tuple[str, float]:
        records = self.submission(_annotated(examples))
        return "joint_goal_accuracy", joint_goal(records, self.schema)
