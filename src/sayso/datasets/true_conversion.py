"""TRUE's rules for turning eleven data sets into `grounding`, `generated_text` and `label`."""

import csv
import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sayso.datasets.base import Rows
from sayso.datasets.parsing import read_csv, read_json, read_json_lines, read_workbook
from sayso.io.formats.q2_pairs import unfolded


def _row(grounding: str, text: str, consistent: bool, **kept: Any) -> dict[str, Any]:
    return {**kept, "grounding": grounding, "generated_text": text, "label": int(consistent)}


def _majority(votes: Iterable[bool]) -> bool:
    """A tie is no majority."""
    return sum(1 if vote else -1 for vote in votes) > 0


def frank(paths: Sequence[Path]) -> Rows:
    for entry in read_json(paths[0]):
        if entry["split"] == "valid":
            consistent = all(
                _majority(codes[:1] == ["NoE"] for codes in sentence.values())
                for sentence in entry["summary_sentences_annotations"]
            )
            kept = {"hash": entry["hash"], "model": entry["model_name"]}
            yield _row(entry["article"], entry["summary"], consistent, **kept)


def qags(paths: Sequence[Path]) -> Rows:
    for entry in read_json_lines(paths[0]):
        sentences = entry["summary_sentences"]
        consistent = all(
            _majority(answer["response"] == "yes" for answer in sentence["responses"])
            for sentence in sentences
        )
        yield _row(
            entry["article"], " ".join(sentence["sentence"] for sentence in sentences), consistent
        )


def mnbm(paths: Sequence[Path]) -> Rows:
    articles = {str(entry["id"]): entry["document"] for entry in read_json_lines(paths[1])}
    return _mnbm_rows(read_csv(paths[0]), articles)


def mnbm_with_aggrefact_articles(paths: Sequence[Path]) -> Rows:
    """AggreFact's workbooks quote all of the articles but one, whose summaries are left out."""
    articles = {
        str(row["id"]): row["doc"]
        for path in paths[1:]
        for row in read_workbook(path)
        if row["dataset"] == "xsumfaith"
    }
    return _mnbm_rows([row for row in read_csv(paths[0]) if row["bbcid"] in articles], articles)


def _mnbm_rows(annotations: Iterable[dict[str, str]], articles: Mapping[str, str]) -> Rows:
    spans: dict[tuple[str, str], list[dict[str, str]]] = {}
    for span in annotations:
        spans.setdefault((span["bbcid"], span["system"]), []).append(span)
    for (article, system), marked in spans.items():
        # A rater's last row decides, and one of the three who left no row found no fault.
        votes = {
            span["worker_id"]: span["hallucination_type"] not in ("intrinsic", "extrinsic")
            for span in marked
        }
        consistent = _majority([*votes.values(), *[True] * (3 - len(votes))])
        grounding = articles[article].replace("\n", " ")
        yield _row(grounding, marked[0]["summary"], consistent, bbcid=article, model=system)


def summeval(paths: Sequence[Path]) -> Rows:
    articles = {entry["id"]: entry["article"] for entry in read_json_lines(paths[1])}
    for entry in read_json_lines(paths[0]):
        article = entry["id"].removeprefix("dm-test-").removeprefix("cnn-test-")
        lines = filter(None, map(str.strip, articles[article].split("\n")))
        consistent = all(rater["consistency"] == 5 for rater in entry["expert_annotations"])
        yield _row(" ".join(lines), entry["decoded"], consistent, id=article)


def begin(paths: Sequence[Path]) -> Rows:
    for row in read_csv(paths[0], delimiter="\t"):
        evidence, response = row.pop("evidence"), row.pop("response")
        yield _row(evidence, response, row["gold label"] == "entailment", **row)


def q2(paths: Sequence[Path]) -> Rows:
    for row in read_csv(paths[0]):
        for reply in unfolded(row):
            yield _row(row["knowledge"], reply["response"], reply["label"], model=reply["system"])


def dialfact(paths: Sequence[Path]) -> Rows:
    for entry in read_json_lines(paths[0]):
        grounding = " ".join(evidence[2] for evidence in entry["evidence_list"])
        if entry["type_label"] == "factual" and grounding:
            yield _row(grounding, entry["response"], entry["response_label"] == "SUPPORTS")


def fever(paths: Sequence[Path]) -> Rows:
    labels = {str(entry["id"]): entry["label"] for entry in read_json_lines(paths[1])}
    for entry in read_json_lines(paths[0]):
        if entry["context"]:
            claim = str(entry["cid"])
            yield _row(entry["context"], entry["query"], labels[claim] == "SUPPORTS", id=claim)


def vitaminc(paths: Sequence[Path]) -> Rows:
    with zipfile.ZipFile(paths[0]) as archive, archive.open("vitaminc/dev.jsonl") as lines:
        for entry in map(json.loads, lines):
            consistent = entry["label"] == "SUPPORTS"
            yield _row(entry["evidence"], entry["claim"], consistent, id=entry["unique_id"])


def paws(paths: Sequence[Path]) -> Rows:
    for row in read_csv(paths[0], delimiter="\t", quoting=csv.QUOTE_NONE):
        yield _row(row["sentence1"], row["sentence2"], row["label"] == "1", id=row["id"])
