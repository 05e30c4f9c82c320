"""`sayso.prefer`."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from sayso.analysis.contests import Contest, contests_in, with_slices
from sayso.analysis.preference import win_rate
from sayso.api.options import FilePath, Metrics, Names, names_in
from sayso.api.result import Result
from sayso.api.session import running
from sayso.errors import InputError
from sayso.io.atomic import check_output
from sayso.io.table import Table
from sayso.io.writers import write_table, writer_for
from sayso.notices import inform
from sayso.options import Options, PairBy
from sayso.records import as_row
from sayso.report.pages.preference import dry_run_report, prefer_report
from sayso.scoring.dry_run import planned_calls
from sayso.scoring.rows import InputRows
from sayso.scoring.selection import choose, listed
from sayso.scoring.verdicts import Pair, PairQuestions, Verdicts, winner_name


def _pairs(contest: Contest, inputs: Sequence[InputRows]) -> list[Pair]:
    old, new = contest.pairs.old.tolist(), contest.pairs.new.tolist()
    olds, news = (
        inputs[contest.old.table].entries_at(old),
        inputs[contest.new.table].entries_at(new),
    )
    return [(olds[a].record, news[b].record) for a, b in zip(old, new, strict=True)]


def _rows(contest: Contest, pairs: Sequence[Pair], verdicts: Verdicts) -> Iterator[dict[str, Any]]:
    """Write pairs as `meta` reads them, once people's preferences are added."""
    for (old, new), orders, notes in zip(pairs, verdicts.orders, verdicts.notes, strict=True):
        shared = {name: cell for name, cell in as_row(old).items() if name != "system"}
        row = {**shared, "response_b": new.response, "a": contest.old.name, "b": contest.new.name}
        for suffix, verdict, note in zip(("", "_swapped"), orders, notes, strict=True):
            row |= {f"winner{suffix}": winner_name(verdict), f"note{suffix}": note}
        yield row


def prefer(
    old: Any,
    new: Any = None,
    metric: Metrics = None,
    *,
    by: PairBy = "auto",
    baseline: str | None = None,
    output: FilePath | None = None,
    slice: Names = None,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Ask an LLM judge which of two responses to one input is better, in both orders.

    `metric` is such as "llm-judge:rubric=helpfulness:model=NAME". Rows are paired as in `compare`,
    and with `old` alone its systems meet. Each result's `value` is the new side's win rate.
    `output` gets each pair with its verdicts. `dry_run` only counts requests, tokens and cost.
    """
    with running(options) as run:
        if len(named := listed(metric)) != 1:
            raise InputError("Name one judge, as in -m llm-judge:rubric=helpfulness:model=NAME.")
        tables = [run.open(data, names_in(slice)) for data in (old, new) if data is not None]
        if output is not None:
            writer_for(Path(output))
            check_output(Path(output), run.inputs)
        workloads = [run.workload(table, [choose(named[0])]) for table in tables]
        inputs, [choice] = [workload.rows for workload in workloads], workloads[0].choices
        contests = contests_in(inputs, by, baseline, sample=run.options["sample"])
        contests = with_slices(contests, inputs, names_in(slice, whole=tables[0].columns))
        paired = [_pairs(contest, inputs) for contest in contests]
        # Before any call is paid for, since this may refuse the input.
        layouts = [inputs[contest.old.table].layout for contest in contests]
        questions = [PairQuestions(choice, pairs) for pairs in paired]
        if dry_run:
            entries = [entry for asked in questions for entry in asked.entries]
            plans = planned_calls([questions[0].choice], entries, run.execution)
            content = {"results": plans, "dry_run": True}
            return run.result("prefer", content, partial(dry_run_report, plans))

        results, rows, judged = [], list[dict[str, Any]](), {}
        for contest, pairs, asked, layout in zip(contests, paired, questions, layouts, strict=True):
            verdicts, items = asked.ask(run.execution), layout.clusters[contest.pairs.old]
            names = {"metric": choice.label, "old": contest.old.name, "new": contest.new.name}
            basis = {"items_from": layout.items_from, "signature": verdicts.measure.signature}
            results.append(names | win_rate(verdicts.orders, items) | basis)
            for part in contest.slices:
                found = win_rate(verdicts.orders[part.rows], items[part.rows])
                results += part.labelled([names | found | basis])
            judged[f"{contest.new.name} against {contest.old.name}"] = [verdicts.measure]
            rows += _rows(contest, pairs, verdicts)
        if output is not None:
            write_table(Path(output), Table.of(str(output), rows))
            inform(f"Wrote {output}.")
        pairings = [
            {**contest.pairing, "judge": measure.describe()}
            for contest, [measure] in zip(contests, judged.values(), strict=True)
        ]
        content = {"results": results, "pairings": pairings}
        return run.result("prefer", content, partial(prefer_report, results, judged))
