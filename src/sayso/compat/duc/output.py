"""The CSV layouts of the reference-subset study. The tables are texts by file name."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from sayso.compat.duc.correlations import (
    COEFFICIENTS,
    COMPARED_METRICS,
    Figure,
    Figures,
    Key,
    lengths_in,
)
from sayso.compat.duc.files import HumanScores
from sayso.compat.duc.scores import TOTAL, AuthorScores
from sayso.compat.duc.tables import MEASURES, METRICS, RougeScores
from sayso.io.atomic import check_output, write_text
from sayso.notices import counted, inform
from sayso.report.export import never_a_formula

_STORED_METRICS = ("R4", "RW", "R1", "R2", "R3", "RL", "RSU", "RS")
_CAPTION = ("Rows:CheckedSize", "Columns:referencesSize")
_TOTAL_CAPTION = "When refLen>checkedLen the values are multiplied by the relative size"

Rows = Iterator[Sequence[str]]


def _csv(rows: Rows) -> str:
    text = io.StringIO()
    labelled = ([never_a_formula(row[0]), *row[1:]] if row else [] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(labelled)
    return text.getvalue()


def _number(value: float, missing: str = "-") -> str:
    return missing if math.isnan(value) else repr(float(f"{value:.12g}"))


def _labels(lengths: Iterable[int]) -> list[str]:
    return [f"{length:03}" for length in lengths]


def human_table(scores: HumanScores) -> str:
    def rows() -> Rows:
        lengths = lengths_in(scores)
        yield ["system_name", *_labels(lengths)]
        for system in sorted({system for system, _ in scores}):
            yield [system, *(_number(scores.get((system, n), math.nan)) for n in lengths)]

    return _csv(rows())


def rouge_table(scores: RougeScores) -> str:
    def rows() -> Rows:
        columns = list(product(MEASURES, lengths_in(scores)))
        yield from (["ROUGE_type", *(f"{n:03}_{measure[0]}" for measure, n in columns)], [])
        for system in dict.fromkeys(key[0] for key in scores):
            yield [system]
            for metric in _STORED_METRICS:
                yield [metric, *(_number(scores[system, metric, *column]) for column in columns)]
            yield from ([], [])

    return _csv(rows())


def author_tables(scores: AuthorScores) -> dict[str, str]:
    lengths = lengths_in(scores)

    def rows(author: str, measure: str) -> Rows:
        yield from ([*_CAPTION, *[_TOTAL_CAPTION] * (author == TOTAL)], [])
        for metric in _STORED_METRICS:
            yield [metric, *_labels(lengths)]
            for checked in lengths:
                values = (scores[author, metric, measure, checked, length] for length in lengths)
                yield [f"{checked:03}", *map(_number, values)]
            yield []

    keys = product(dict.fromkeys(key[0] for key in scores), MEASURES)
    return {f"{author}_{measure}.csv": _csv(rows(author, measure)) for author, measure in keys}


def _shown(figure: Figure, text: str, intervals: bool) -> str:
    if not intervals:
        return text
    # Brackets first, so that a spreadsheet takes no minus sign for the start of a formula.
    found = figure.estimate()
    return "nan" if math.isnan(found.low) else f"[{found.low:.3f}, {found.high:.3f}]"


def _names(prefix: str, intervals: bool) -> Iterator[tuple[str, str, str]]:
    for measure, statistic in product(MEASURES, COEFFICIENTS):
        yield f"{'intervals_' * intervals}{prefix}_{measure}_{statistic}.csv", measure, statistic


def correlation_tables(figures: Figures, *, intervals: bool) -> dict[str, str]:
    """With `intervals`, the same layout holds each figure's interval in its place."""
    lengths = lengths_in(figures)

    def rows(measure: str, statistic: str) -> Rows:
        yield ["Method", *_labels(lengths)]
        for metric in METRICS:
            cells = (figures[Key(measure, statistic, metric, length)] for length in lengths)
            yield [metric, *(_shown(figure, f"{figure.value:.2f}", intervals) for figure in cells)]

    return {name: _csv(rows(*table)) for name, *table in _names("correlations", intervals)}


def _alias(name: str) -> str:
    bare = re.sub(r"^[0-9]{4}_(?=.)", "", name)
    return re.sub(r"^diffLensSingle(?:_([0-9]+))?", lambda m: f"diffLens{m[1] or 'All'}", bare)


def _study_order(alias: str) -> tuple[int, str]:
    starts = (r"to[0-9]", "toOneShorter", "toOneLonger", "")
    return next(index for index, start in enumerate(starts) if re.match(start, alias)), alias


def difference_tables(gaps: Mapping[str, Figures], *, intervals: bool) -> dict[str, str]:
    aliases = {_alias(name): figures for name, figures in gaps.items()}
    aliases = aliases if len(aliases) == len(gaps) else dict(gaps)
    lengths = lengths_in(next(iter(gaps.values())))

    def cells(alias: str, *key: str, metric: str | None = None, short: bool = False) -> list[str]:
        row = []
        for length in (*lengths, None):
            figure = aliases[alias][Key(key[0], key[1], metric, length)]
            text = f"{figure.value:.3f}" if short and length else _number(figure.value, "-999")
            row.append(_shown(figure, text, intervals))
        return row

    def detailed(*table: str) -> Rows:
        yield from (["comparison", *_labels(lengths), "avgPerRouge"], [])
        for alias in sorted(aliases, key=_study_order):
            for metric in COMPARED_METRICS:
                yield [f"{alias}_{metric}", *cells(alias, *table, metric=metric)]
            yield from (["avgPerLen", *cells(alias, *table, short=True)], [])

    def final(*table: str) -> Rows:
        yield from (["comparison", *_labels(lengths), "final"], [])
        for alias in sorted(aliases, key=_study_order):
            yield [alias, *cells(alias, *table)]

    return {
        name: _csv(rows(*table))
        for prefix, rows in (("deltas", detailed), ("final_deltas", final))
        for name, *table in _names(prefix, intervals)
    }


def write_files(folder: Path, texts: Mapping[str, str], inputs: Iterable[Path]) -> None:
    """Write all of the files, or none if one of them must not be written."""
    protected = list(inputs)
    for name in texts:
        check_output(folder / name, protected)
    for name, text in texts.items():
        write_text(folder / name, text)
    inform(f"Wrote {counted(len(texts), 'file')} in {folder}.")
