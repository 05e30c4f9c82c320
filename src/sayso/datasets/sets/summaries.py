"""Rated summaries of CNN/Daily Mail articles."""

import re
from collections.abc import Sequence
from pathlib import Path

from sayso.datasets.base import Dataset, Rows
from sayso.datasets.parsing import by_quality, rating_columns, read_json_lines, read_lines
from sayso.datasets.pinned import Pinned

_SUMMEVAL = Pinned(
    "DAMO-NLP-SG/LLM_summeval",
    "bd7dde15817a88940c17574973ff03e750356daa",
    "model_output_annotations",
    "summeval",
)
_REALSUMM = Pinned(
    "ZhangShiyue/Lite2-3Pyramid",
    "cfa581a587d5441ee2d84e77c8602c83ec36ffd5",
    "data/REALSumm",
    "realsumm",
)
_ABSTRACTIVE = """
    bart_out bottom_up_out fast_abs_rl_out_rerank presumm_out_abs presumm_out_ext_abs
    presumm_out_trans_abs ptr_generator_out_pointer_gen_cov semsim_out t5_out_11B t5_out_base
    t5_out_large two_stage_rl_out unilm_out_v1 unilm_out_v2
"""
_EXTRACTIVE = """
    banditsumm_out bart_out heter_graph_out matchsumm_out neusumm_out pnbert_out_bert_lstm_pn
    pnbert_out_bert_lstm_pn_rl pnbert_out_bert_tf_pn pnbert_out_bert_tf_sl pnbert_out_lstm_pn_rl
    refresh_out
"""
_REALSUMM_SYSTEMS = [
    *(f"abs_{name}" for name in _ABSTRACTIVE.split()),
    *(f"ext_{name}" for name in _EXTRACTIVE.split()),
]


def _load_summeval(paths: Sequence[Path]) -> Rows:
    for path in paths:
        for entry in read_json_lines(path):
            crowd = by_quality(entry["turker_annotations"])
            yield {
                "item": entry["id"],
                "system": entry["model_id"],
                "source": [entry["text"]],
                "references": entry["references"],
                "response": entry["decoded"],
                **rating_columns(by_quality(entry["expert_annotations"])),
                **rating_columns({f"crowd_{quality}": crowd[quality] for quality in crowd}),
            }


def _load_realsumm(paths: Sequence[Path]) -> Rows:
    articles = list(zip(*map(read_lines, paths[:3]), strict=True))
    for summaries, labels in zip(paths[3::2], paths[4::2], strict=True):
        rows = zip(articles, read_lines(summaries), read_lines(labels), strict=True)
        for (identifier, document, reference), summary, marks in rows:
            units = [int(mark) for mark in marks.split()]
            yield {
                "item": identifier,
                "system": summaries.stem,
                "source": [document],
                "references": ["\n".join(re.findall(r"<t>\s*(.*?)\s*</t>", reference))],
                "response": summary,
                "coverage": sum(units) / len(units),
            }


DATASETS = [
    Dataset(
        name="summeval",
        description="1,200 summaries by 12 of SummEval's 16 systems, with 11 references each.",
        files=[
            _SUMMEVAL.file(f"M{number}_outputs_annotations.jsonl")
            for number in (*range(8, 16), 17, 20, 22, 23)
        ],
        load=_load_summeval,
        human="relevance",
        excerpt=True,
        licence="MIT",
        citation="Fabbri et al., SummEval, TACL 2021",
    ),
    Dataset(
        name="realsumm",
        description="2,500 summaries by 25 systems, with the share of content units covered.",
        files=[
            *(_REALSUMM.file(f"{name}.txt") for name in ("ids", "documents", "references")),
            *(
                _REALSUMM.file(name)
                for system in _REALSUMM_SYSTEMS
                for name in (f"summaries/{system}.summary", f"labels/{system}.label")
            ),
        ],
        load=_load_realsumm,
        human="coverage",
        licence="CC BY 4.0",
        citation="Bhandari et al., Re-evaluating Evaluation in Text Summarization, EMNLP 2020",
    ),
]
