"""The public dialogue corpora, each in the layout that its makers chose."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import IO, Any

from sayso.training.dialogues import CorpusDialogue


def _daily_dialog(stream: IO[str]) -> Iterator[CorpusDialogue]:
    return (CorpusDialogue(tuple(line.split("__eou__"))) for line in stream if line.strip())


def _daily_dialog_plus(stream: IO[str]) -> Iterator[CorpusDialogue]:
    for entry in (json.loads(line) for line in stream if line.strip()):
        first, *others = entry["positive_responses"]
        wrong = tuple(entry.get("adversarial_negative_responses", ()))
        yield CorpusDialogue(
            (*entry["context"], first), alternatives=tuple(others), wrong_replies=wrong
        )


def _persona_chat(stream: IO[str]) -> Iterator[CorpusDialogue]:
    for entry in json.load(stream):
        turns = (turn for pair in entry["dialogue"] for turn in pair if turn != "__SILENCE__")
        yield CorpusDialogue(tuple(turns), facts=tuple(entry["persona"]))


_TURN_RATINGS = {"Poor": 1.0, "Not Good": 2.0, "Passable": 3.0, "Good": 4.0, "Excellent": 5.0}


def _cites_a_fact(turn: Mapping[str, Any]) -> bool:
    return any(source.startswith("FS") for source in turn.get("knowledge_source", ()))


def _topical_chat(stream: IO[str]) -> Iterator[CorpusDialogue]:
    for entry in json.load(stream).values():
        turns = [turn for turn in entry["content"] if turn["message"].strip()]
        yield CorpusDialogue(
            tuple(turn["message"] for turn in turns),
            turn_ratings=tuple(_TURN_RATINGS.get(turn.get("turn_rating")) for turn in turns),
            citing_turns=tuple(
                position for position, turn in enumerate(turns) if _cites_a_fact(turn)
            ),
        )


def _empathetic_dialogues(stream: IO[str]) -> Iterator[CorpusDialogue]:
    for _, rows in groupby(csv.DictReader(stream), key=lambda row: row["Dialog_ID"]):
        yield CorpusDialogue(tuple(row["Text"] for row in rows if row["Type"] == "utterance"))


@dataclass(frozen=True)
class PublicCorpus:
    name: str
    licence: str
    signs: tuple[str, ...]
    """What the start of one of its files holds."""
    read: Callable[[IO[str]], Iterator[CorpusDialogue]]


_CORPORA = (
    PublicCorpus(
        "DailyDialog++",
        "none stated; derived from DailyDialog (CC BY-NC-SA 4.0)",
        ('"context"', '"positive_responses"'),
        _daily_dialog_plus,
    ),
    PublicCorpus("PersonaChat", "MIT, as in XPersona", ('"persona"', '"dialogue"'), _persona_chat),
    PublicCorpus("Topical-Chat", "CDLA-Sharing 1.0", ('"article_url"', '"agent"'), _topical_chat),
    PublicCorpus(
        "EmpatheticDialogues",
        "none stated in this copy; see its makers' terms",
        ("Dialog_ID,Type,Actor,Text",),
        _empathetic_dialogues,
    ),
    PublicCorpus("DailyDialog", "CC BY-NC-SA 4.0", (" __eou__",), _daily_dialog),
)


def recognise(start: str) -> PublicCorpus | None:
    return next(
        (corpus for corpus in _CORPORA if all(sign in start for sign in corpus.signs)), None
    )
