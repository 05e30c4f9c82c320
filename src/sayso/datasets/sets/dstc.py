"""The rated replies of DSTC6 and the rated dialogues of DSTC9."""

import json
import re
from collections.abc import Sequence
from itertools import groupby, takewhile
from pathlib import Path

from sayso.datasets.base import DataFile, Dataset, Rows
from sayso.datasets.parsing import (
    by_quality,
    rating_columns,
    read_json,
    read_lines,
    split_at_last_reply,
)
from sayso.datasets.pinned import Pinned

_DSTC9 = Pinned(
    "ictnlp/DialoFlow", "a86140824890ad5a09b764181d305a1d97eb1dd3", "FlowScore/data", "dstc9"
)
_SPEAKERS = {"U:": "user", "S:": "system"}
_REPLY = re.compile(r"\S+?\s*(\[[\d\s.,]*\])\s*(.*)")


def _reply(line: str) -> tuple[list[float], str]:
    match = _REPLY.fullmatch(line.strip())
    if not match:
        raise ValueError(f"expected a label, a list of ratings and a reply, found {line[:60]!r}")
    return json.loads(match[1]), match[2]


def _is_turn(line: str) -> bool:
    return line.startswith("U:") or (line.startswith("S:") and not _REPLY.fullmatch(line))


def _load_dstc6(paths: Sequence[Path]) -> Rows:
    runs = groupby(read_lines(paths[0]), key=lambda line: bool(line.strip()))
    for number, block in enumerate(list(lines) for filled, lines in runs if filled):
        *lines, last = block
        turns = list(takewhile(_is_turn, lines))
        reference = _reply(last)[1] if _REPLY.fullmatch(last) else last.partition(" ")[2]
        for position, (ratings, text) in enumerate(map(_reply, lines[len(turns) :]), 1):
            yield {
                "item": str(number),
                "system": str(position),
                "context": [{"speaker": _SPEAKERS[line[:2]], "text": line[3:]} for line in turns],
                "references": [reference],
                "response": text,
                **rating_columns({"overall": ratings}),
            }


def _load_dstc9(paths: Sequence[Path]) -> Rows:
    for path in paths:
        dialogues = groupby(read_json(path), key=lambda rater: rater["context"])
        for number, (transcript, raters) in enumerate(dialogues):
            ratings = by_quality(raters)
            del ratings["context"]
            ratings["overall"] = ratings.pop("human (overall)")
            yield {
                "item": f"{path.stem}-{number}",
                "system": path.stem,
                **split_at_last_reply(transcript),
                **rating_columns(ratings),
            }


DATASETS = [
    Dataset(
        name="dstc6",
        description="Customer-service replies by 20 systems, with overall ratings.",
        files=[DataFile("dstc6/human_rating_scores.txt")],
        instructions="Unpack it from "
        "https://www.dropbox.com/s/oh1trbos0tjzn7t/dstc6_t2_evaluation.tgz.",
        load=_load_dstc6,
        human="overall",
        checked=False,
        citation="Hori and Hori, End-to-end Conversation Modeling Track in DSTC6, 2017",
    ),
    Dataset(
        name="dstc9",
        description="2,200 whole dialogues with 11 systems, rated on 11 qualities.",
        files=[_DSTC9.file(f"chatbot{number}.json") for number in range(1, 12)],
        load=_load_dstc9,
        human="overall",
        whole_dialogues=True,
        licence="MIT",
        citation="Gunasekara et al., Overview of DSTC9, 2020; Li et al., ACL 2021",
    ),
]
