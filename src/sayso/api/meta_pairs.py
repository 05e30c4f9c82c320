"""`sayso.meta` where each row is a pair of responses, and people chose one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sayso.analysis.preference import accuracy, agreement_with_people
from sayso.analysis.slices import by_slice, slices_of
from sayso.api.result import Result
from sayso.api.session import Session
from sayso.errors import InputError
from sayso.io.cells import is_blank, tidy
from sayso.io.columns import map_fields
from sayso.io.table import Table
from sayso.metrics.judges.llm_judge import LLMJudge
from sayso.report.pages.preference import pair_agreement_report
from sayso.scoring.requests import Request, StoredScores, columns_of, requests_for
from sayso.scoring.scored import Scored
from sayso.scoring.selection import MetricLike, listed
from sayso.scoring.verdicts import (
    Pair,
    PairQuestions,
    Verdicts,
    names_winners,
    scored_verdicts,
    stored_verdicts,
    winners_in,
)
from sayso.scoring.workload import Workload
from sayso.stats.arrays import Codes

_FIRST, _SECOND = "response_a", "response_b"


def holds_pairs(table: Table, humans: Sequence[str], metrics: Sequence[MetricLike]) -> bool:
    """A and B may also be two grades, so something else must show that there are two responses."""
    if not humans or not all(names_winners(table, name) for name in humans):
        return False
    names = (name for name in listed(metrics, whole=table.columns) if isinstance(name, str))
    return bool(table.find(_SECOND)) or any(names_winners(table, name) for name in names)


def _verdicts(request: Request, workload: Workload, pairs: Sequence[Pair]) -> Verdicts:
    if isinstance(request, StoredScores):
        return stored_verdicts(workload.rows, request.label, request.column)
    workload.rows.table.require(_SECOND, request.label)
    if isinstance(request.metric, LLMJudge):
        return PairQuestions(request, pairs).ask(workload.execution)
    return scored_verdicts(request, pairs, workload.execution)


def meta_of_pairs(
    run: Session,
    table: Table,
    metrics: Sequence[MetricLike],
    humans: Sequence[str],
    sliced_by: Sequence[str],
) -> Result:
    requests = requests_for(table, metrics or (["winner"] if table.find("winner") else []))
    if not requests:
        raise InputError(f"{table.name}: name a column of verdicts, or a metric, with -m.")
    columns = {name: table.require(name, "--human") for name in humans}
    first, second = table.find(_FIRST), table.find(_SECOND)
    chosen = {**({"response": first} if first else {}), **run.options["map"]}
    mapping = map_fields(table, chosen, taken=[*columns.values(), *columns_of(requests)])
    workload = run.workload(table, requests, mapping=mapping).sampled()
    people = {name: winners_in(workload.rows, column) for name, column in columns.items()}
    rated = np.flatnonzero(~np.isnan(list(people.values())).all(axis=0))
    if not len(rated):
        raise InputError(f"{table.name}: none of the sampled rows is rated. Raise --sample.")
    unrated, workload = len(workload.rows) - len(rated), workload.select(rated)
    people, rows = {name: chose[rated] for name, chose in people.items()}, workload.rows

    pairs, longer = list[Pair](), np.full(len(rows), np.nan)
    if second and "response" in mapping.fields:
        texts = ("" if is_blank(cell) else tidy(str(cell)) for cell in rows.cells(second))
        pairs = [
            (a.record, replace(a.record, response=b)) for a, b in zip(rows, texts, strict=True)
        ]
        longer = (np.sign([len(b.response) - len(a.response) for a, b in pairs]) + 1) / 2
    slices, layout = slices_of(rows, sliced_by), rows.layout
    judges = [_verdicts(request, workload, pairs) for request in requests]
    # The baseline is for comparison, so it leaves out the pairs that nothing else judged.
    longer[np.isnan([judge.measure.values for judge in judges]).all(axis=0)] = np.nan

    def figures(kept: Codes) -> Iterator[dict[str, Any]]:
        items = layout.clusters[kept]
        for human, chose in people.items():
            names = {"human": human, "level": "pair"}
            for judge in judges:
                for found in agreement_with_people(
                    judge.orders[kept], chose[kept], longer[kept], items, has_order=judge.has_order
                ):
                    yield {"metric": judge.label, **names, **found}
            if pairs:
                # A judge must also beat "shorter is better".
                rules = {"longer": longer[kept, None], "shorter": 1 - longer[kept, None]}
                tried = {rule: accuracy(picks, chose[kept], items) for rule, picks in rules.items()}
                rule = "shorter" if tried["longer"]["value"] < 0.5 else "longer"
                baseline = {"metric": f"{rule} (baseline)", **names, "statistic": "accuracy"}
                yield baseline | tried[rule]

    results = [*figures(np.arange(len(rows))), *by_slice(slices, figures)]
    measures = [judge.measure for judge in judges]
    content = {
        "results": results,
        **Scored(rows, layout, measures).describe(),
        "unrated": unrated,
        "items": int(layout.clusters.max()) + 1,
        "items_from": layout.items_from,
    }
    report = partial(pair_agreement_report, results, measures, layout.items_from)
    return run.result("meta", content, report)
