"""The packaged training text, which is model-written and model-labelled, and rows made from it."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from sayso.metrics.faithfulness.explanation import CONTRADICTED, NOT_IN_SOURCE
from sayso.records import Record
from sayso.training.faithfulness.rows import Error, LabelledRow, group_of

_DATA = Path(__file__).parents[1] / "data" / "faithfulness"
_SLOT = re.compile(r"\[\[(?!\[)(?P<right>.*?)\|(?P<kind>[|+])(?P<wrong>.*?)\]\](?!\])", re.DOTALL)
_MOST_WRONG_VERSIONS = 3


def _folders(english: bool) -> list[Path]:
    return [_DATA] if english else [_DATA, _DATA / "other_languages"]


def sentence_kinds(english: bool) -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {}
    for folder in _folders(english):
        for kind, texts in tomllib.loads(
            (folder / "sentence_kinds.toml").read_text("utf-8")
        ).items():
            kinds.setdefault(kind, []).extend(texts)
    return kinds


def filled(template: str, wrong: int | None = None) -> tuple[str, tuple[Error, ...]]:
    """Give every slot its right text, except the one numbered `wrong`."""
    text, done, errors = "", 0, []
    for number, slot in enumerate(_SLOT.finditer(template)):
        text, done = text + template[done : slot.start()], slot.end()
        if number == wrong:
            kind = CONTRADICTED if slot["kind"] == "|" else NOT_IN_SOURCE
            # Where words were dropped, their neighbour takes the blame.
            start = len(text) - (0 if slot["wrong"] else 2)
            errors.append(Error(max(start, 0), max(len(text) + len(slot["wrong"]), 1), kind))
        text += slot["wrong" if number == wrong else "right"]
    return text + template[done:], tuple(errors)


def _decoration(response: str, kinds: dict[str, list[str]], drawer: random.Random) -> str:
    """A bold label or an opening clause, which the tagger must learn to pass over."""
    draw = drawer.random()
    if not response[:1].isalpha() or len(response) < 30 or draw > 0.2:
        return ""
    if draw > 0.13:
        return drawer.choice(kinds["lead_ins"]) + " "
    labels = [
        heading
        for heading in kinds["headings"]
        if len(heading.split()) < 4 and heading[-1].isalpha()
    ]
    return f"- **{drawer.choice(labels)}:** "


def written_rows(seed: int, english: bool) -> Iterator[LabelledRow]:
    """Yield each answer as written, and with one slot wrong. Some get unrelated passages too."""
    kinds = sentence_kinds(english=True)
    for folder in _folders(english):
        for file in sorted(folder.glob("answers/*.toml")):
            documents = tomllib.loads(file.read_text("utf-8"))["document"]
            corpus = "written answers" if folder == _DATA else "written, other languages"
            if file.stem.startswith(("news", "reviews")):
                corpus = "written summaries"
            for document in documents:
                drawer = random.Random(f"{seed} {document['source']}")
                source = list(document["source"])
                if corpus != "written summaries" and drawer.random() < 0.3:
                    others = [
                        other for other in drawer.sample(documents, 2) if other is not document
                    ]
                    source += [other["source"][0] for other in others]
                    drawer.shuffle(source)
                for answer in document["answers"]:
                    slots = range(len(_SLOT.findall(answer["response"])))
                    wrong = drawer.sample(slots, min(len(slots), _MOST_WRONG_VERSIONS))
                    right = filled(answer["response"])[0]
                    opening = _decoration(right, kinds, random.Random(f"{seed} {right}"))
                    for slot in (None, *wrong):
                        response, errors = filled(opening + answer["response"], slot)
                        record = Record(response, answer["question"] or (), source)
                        group = group_of(document["source"])
                        yield LabelledRow(record, not errors, errors, corpus, group, True)
