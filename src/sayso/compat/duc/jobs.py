"""The jobs of `sayso refsets` that turn DUC's files into the study's. Each returns flat rows."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from sayso.compat.duc.choices import comparisons
from sayso.compat.duc.files import files_in, list_summaries, read_judgements
from sayso.compat.duc.output import author_tables, human_table, rouge_table, write_files
from sayso.compat.duc.scores import TOTAL, Runs, author_scores, system_scores, totals
from sayso.compat.rouge.summary_files import read_summary, see_page
from sayso.errors import InputError, quoted
from sayso.io.atomic import atomic_writer, check_output, write_text
from sayso.notices import counted, inform, notice
from sayso.progress import showing_progress
from sayso.text.perl_tokens import Tokeniser
from sayso.text.sentences import sentence_spans

Rows = list[dict[str, Any]]


def _rows(names: str, scores: Mapping[Any, float], **labels: object) -> Rows:
    return [
        {**labels, **dict(zip(names.split(), key, strict=True)), "value": value}
        for key, value in scores.items()
    ]


def _marks(tokeniser: Tokeniser) -> str:
    """Name what departs from the default, since the study's layouts have no place for it."""
    return "_noStopWords" * bool(tokeniser.stop_words) + "_noExceptions" * (
        not tokeniser.exceptions
    )


def score_systems(
    systems: Path,
    references: Path,
    output: Path,
    *,
    kinds: Sequence[str],
    tokeniser: Tokeniser,
    whole_references: bool,
    seed: int,
) -> Rows:
    models, everything = list_summaries(references), list_summaries(systems)
    authors = {reference.author for reference in models}
    summaries = [summary for summary in everything if summary.author not in authors]
    if not summaries:
        raise InputError(f"Every summary in {systems} is by an author of the references.")
    if both := sorted(authors & {summary.author for summary in everything}):
        notice(f"Not scored, since they wrote references: {quoted(both)}.")
    chosen = comparisons(kinds, models, sorted({summary.length for summary in summaries}), seed)
    check_output(output / f"{chosen[0].name}.csv")
    inform(
        "References are read whole."
        if whole_references
        else "References are cut to the summary's length, as in the study. --whole-references "
        "keeps them whole."
    )
    marks = _marks(tokeniser) + "_wholeRefs" * whole_references
    with showing_progress() as progress:
        runs = Runs(tokeniser, progress)
        tables = {
            choice.name + marks: system_scores(
                summaries, choice, runs, cut_references=not whole_references
            )
            for choice in chosen
        }
    runs.finish()
    texts = {f"{name}.csv": rouge_table(scores) for name, scores in tables.items()}
    for choice in chosen:
        if choice.name.startswith("diffLensSingle"):
            listing = "".join(f"{reference.path.name}\n" for reference in choice.references)
            texts[f"{choice.name}{marks}.references.txt"] = listing
    write_files(output, texts, ())
    mode = "whole" if whole_references else "cut"
    return [
        row
        for name, scores in tables.items()
        for row in _rows("system metric measure length", scores, comparison=name, references=mode)
    ]


def score_authors(references: Path, output: Path, *, authors: str, tokeniser: Tokeniser) -> Rows:
    models = list_summaries(references)
    if any(reference.author == TOTAL for reference in models):
        raise InputError(f"{references}: no author may be called {TOTAL}, which names their mean.")
    folder = output / f"{authors}Authors{_marks(tokeniser)}"
    check_output(folder / f"{TOTAL}_recall.csv")
    with showing_progress() as progress:
        runs = Runs(tokeniser, progress)
        scores = author_scores(models, authors, runs)
    runs.finish()
    scores |= totals(scores)
    write_files(folder, author_tables(scores), ())
    return _rows("author metric measure length reference_length", scores)


def average_judgements(table: Path, output: Path, *, year: int) -> Rows:
    check_output(output, [table])
    scores = read_judgements(table, year)
    write_text(output, human_table(scores))
    inform(f"Wrote {output}.")
    return _rows("system length", dict(sorted(scores.items())))


def _resplit(units: Sequence[bytes]) -> list[bytes]:
    text = b" ".join(b" ".join(units).split()).decode("utf-8", "surrogateescape")
    # The splitter takes no stray bytes, so it sees a letter in the place of each.
    spans = sentence_spans(re.sub("[\udc80-\udcff]", "x", text))
    cuts = pairwise([0, *(span.start for span in spans[1:]), len(text)])
    return [text[start:end].encode("utf-8", "surrogateescape").strip() for start, end in cuts]


def convert(source: Path, output: Path, *, to_see: bool, resplit: bool) -> Rows:
    """Convert every file of a folder, keeping its name."""
    paths = files_in(source)
    if not paths:
        raise InputError(f"{source} holds no files.")
    texts = {}
    for path in paths:
        check_output(output / path.name, [path])
        lines = [line.rstrip(b"\r\n") for line in read_summary(path)]
        texts[path] = [line for line in (_resplit(lines) if resplit else lines) if line.strip()]
    for path, lines in texts.items():
        with atomic_writer(output / path.name) as stream:
            plain = b"".join(line + b"\n" for line in lines)
            stream.write(see_page(path.name, lines) if to_see else plain)
    if empty := [path for path, lines in texts.items() if not lines]:
        notice(f"{counted(len(empty), 'file')} with no sentences (first {empty[0]}).")
    if marked := [path for path, lines in texts.items() if to_see and b"<" in b"".join(lines)]:
        notice(
            f"ROUGE stops reading a sentence at <, so [ stands for it in "
            f"{counted(len(marked), 'file')} (first {marked[0]}). Scores are the same."
        )
    inform(f"Wrote {counted(len(paths), 'file')} in {output}.")
    return [{"file": output / path.name, "sentences": len(texts[path])} for path in paths]
