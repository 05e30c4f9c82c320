"""The three GRADE sets: four line-aligned files per system, and one file of single ratings."""

import json
from collections.abc import Sequence
from pathlib import Path

from sayso.datasets.base import DataFile, Dataset, Rows
from sayso.datasets.parsing import read_json, read_lines
from sayso.datasets.pinned import Pinned

_COPY = Pinned("li3cmz/GRADE", "c6cec028e1b4495a388f1c181b10221e4d0c5955", "evaluation", "grade")
_TRANSFORMERS = ("transformer_generator", "transformer_ranker")


def _files(corpus: str, systems: Sequence[str]) -> list[DataFile]:
    names = ["human_score/human_judgement.json"]
    for system in systems:
        names += [f"eval_data/{corpus}/{system}/human_{kind}.txt" for kind in ("ctx", "hyp", "ref")]
        names.append(f"human_score/{corpus}/{system}/human_score.txt")
    return [_COPY.file(name) for name in names]


def _load(paths: Sequence[Path]) -> Rows:
    judgements = read_json(paths[0])
    for start in range(1, len(paths), 4):
        corpus, system = paths[start].parts[-3:-1]
        raters = [
            json.loads(judgement["HumanScores"])
            for judgement in judgements
            if judgement["Dataset"].removesuffix("_EVAL") == corpus
            and judgement["DialogModel"] == system
        ]
        columns = map(read_lines, paths[start : start + 4])
        for context, response, reference, mean, single in zip(*columns, raters, strict=True):
            yield {
                "system": system,
                "context": context.split("|||"),
                "references": [reference],
                "response": response,
                # The published, rounded mean, which the papers' figures are based on.
                "coherence": float(mean),
                "coherence_raters": single,
            }


DATASETS = [
    Dataset(
        name=f"grade-{name}",
        description=f"{150 * len(systems)} {corpus} replies, rated for coherence by 8-11 people.",
        files=_files(corpus.lower(), systems),
        load=_load,
        human="coherence",
        citation="Huang et al., GRADE, EMNLP 2020",
    )
    for name, corpus, systems in (
        ("convai2", "ConvAI2", ("bert_ranker", "dialogGPT", *_TRANSFORMERS)),
        ("dailydialog", "DailyDialog", _TRANSFORMERS),
        ("empathetic", "EmpatheticDialogues", _TRANSFORMERS),
    )
]
