"""`sayso.check`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from sayso.analysis.contests import Contest, contests_in, with_slices
from sayso.analysis.gate.config import Rule, read_config
from sayso.analysis.gate.losses import row_names
from sayso.analysis.gate.verdict import PlacedRule, judge_version
from sayso.analysis.sampled_labels import Labels, read_labels
from sayso.analysis.slices import Slice, slices_of
from sayso.analysis.trend import trend_of
from sayso.api.options import FilePath
from sayso.api.result import Result
from sayso.api.session import Session, running
from sayso.errors import InputError
from sayso.io.atomic import write_text
from sayso.io.table import Table
from sayso.metrics.options import find_paths_in
from sayso.notices import notice
from sayso.options import Options
from sayso.report.junit import junit_xml
from sayso.report.markdown import markdown_comment
from sayso.report.pages.gate import gate_report, with_words
from sayso.scoring.requests import Request, choices_of, requests_for
from sayso.scoring.rows import InputRows
from sayso.stats.arrays import Flags


class CheckResult(Result):
    """`results` has a row for each test. The result is true if the gate passed."""

    @property
    def failures(self) -> list[str]:
        """A sentence for each test that failed."""
        return list(self._content["gate"]["failures"])

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failed(self) -> bool:
        return not self.passed

    def __bool__(self) -> bool:
        return self.passed

    def save_markdown(self, path: FilePath) -> None:
        """Write a comment for a pull request: the verdict, what moved and the worst rows."""
        write_text(self._writable(path), markdown_comment(self._report))

    def save_junit(self, path: FilePath) -> None:
        """Write a JUnit XML report, with a test case for each row of `results`."""
        write_text(self._writable(path), junit_xml(self.results))


@contextmanager
def _naming(rule: Rule, key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{rule.place}, key {key}: {error}") from None


def _requests(table: Table, rules: Sequence[Rule], folder: Path) -> dict[str, Request]:
    """Find what each rule's `metric` means. Rules that share one share its scores."""
    requests: dict[str, Request] = {}
    for rule in rules:
        with _naming(rule, "metric"):
            found = requests_for(table, rule.metric)
            if len(found) != 1:
                raise InputError("a rule has one metric. Write a [[rule]] for each.")
        for choice in choices_of(found):
            find_paths_in(folder, choice.metric)
        requests.setdefault(rule.metric, found[0])
    return requests


def _slices(column: str, inputs: Sequence[InputRows], contest: Contest | None) -> list[Slice]:
    """Slice NEW's rows by their own column, or else by that of the rows they are paired with."""
    if not contest or inputs[-1].has(column):
        return slices_of(inputs[-1], [column], "slicing")
    if not inputs[0].has(column):
        inputs[-1].table.require(column, "slicing")
    slices = slices_of(inputs[0], [column], "slicing")
    carried = (replace(part, rows=contest.pairs.answering(part.rows)) for part in slices)
    return [part for part in carried if len(part.rows)]


def _must_pass(
    column: str, inputs: Sequence[InputRows], contest: Contest | None
) -> tuple[Flags, list[str]]:
    """Mark NEW's rows by either side's column, so that a candidate cannot unmark a row."""
    if not any(rows.has(column) for rows in inputs):
        inputs[-1].table.require(column, "the rows that must pass")
    *before, marked = (
        np.nan_to_num(rows.numbers(rows.table.find(column) or column)) != 0 for rows in inputs
    )
    absent = []
    if contest:
        marked[contest.pairs.answering(np.flatnonzero(before[0]))] = True
        gone = np.setdiff1d(np.flatnonzero(before[0]), contest.pairs.old)
        absent = [f"{name} (missing)" for name in row_names(inputs[0], gone)]
        absent += [""] * (len(gone) - len(absent))
    if not marked.any() and not absent:
        raise InputError(f"no row is true in {column!r}. Mark some with true, yes or 1.")
    return marked, absent


def _placed(
    rule: Rule, label: str, inputs: Sequence[InputRows], contest: Contest | None
) -> PlacedRule:
    """Read a rule's columns before anything is scored, so that a mistake costs nothing."""
    with _naming(rule, "slice"):
        slices = [part for column in rule.slice for part in _slices(column, inputs, contest)]
        sliced = with_slices([contest], inputs, rule.slice, "slicing")[0] if contest else None
    marked, absent = np.zeros(len(inputs[-1]), bool), list[str]()
    if rule.must_pass:
        with _naming(rule, "must_pass"):
            marked, absent = _must_pass(rule.must_pass, inputs, contest)
    if not contest and (rule.margin is not None or rule.loss_in):
        notice(f"{rule.place}: with no `old`, there is no loss to test.")
    return PlacedRule(rule, label, slices, sliced, marked, absent)


def _labels(run: Session, rule: Rule, human: str, rows: InputRows) -> Labels:
    with _naming(rule, "labels" if rule.labels else "human"):
        # The options for sheets and headers are about the versions' files.
        others = ("sheet", "header_row", "delimiter")
        files = [run.open(path, [human, *rule.on], without=others) for path in rule.labels]
        labels = read_labels(rows, human, files, rule.on, rule.positive)
    if rule.max_flagged is not None and not labels.is_pass_fail:
        raise InputError(
            f"{rule.place}: max_flagged needs labels of pass and fail, and {human!r} is graded. "
            "Use min for its mean, or name the good label with positive."
        )
    return labels


def check(
    config: FilePath | Mapping[str, Any] = "sayso.toml",
    *,
    new: Any = None,
    old: Any = None,
    **options: Unpack[Options],
) -> CheckResult:
    """Judge a version by the rules in a TOML file, or in a dict of the same keys.

    `new` and `old` are files or rows that replace those which it names, as `options` replace its
    options. A gate that fails sets the result's `failed`. One that could not have failed raises.
    """
    gate = read_config(config, new, old)
    given = {name: value for name, value in options.items() if value is not None}
    with running({**gate.options, **given}) as run:
        if run.options["sample"]:
            raise InputError("A gate judges every row. Leave out --sample.")
        run.inputs.extend([] if isinstance(config, Mapping) else [Path(config)])
        marks = [name for rule in gate.rules for name in (rule.must_pass, rule.human) if name]
        expected = [*marks, *(name for rule in gate.rules for name in (rule.metric, *rule.slice))]
        workloads = []
        for data in gate.versions:
            table = run.open(data, expected)
            requests = _requests(table, gate.rules, gate.folder)
            workloads.append(run.workload(table, list(requests.values()), marks))
        inputs = [workload.rows for workload in workloads[-2:]]
        contest = contests_in(inputs, gate.by)[0] if len(inputs) > 1 else None
        rules = [_placed(rule, requests[rule.metric].label, inputs, contest) for rule in gate.rules]
        if len(inputs[-1].layout.system_names) > 1:
            notice(
                f"{table.name} holds several systems, which the rules judge together. To hold "
                f'each to a rule, add slice = "{inputs[-1].mapping.to_dict()["system"]}".'
            )

        labels = {
            rule.number: _labels(run, rule, rule.human, inputs[-1])
            for rule in gate.rules
            if rule.human
        }

        versions = [workload.score() for workload in workloads]
        verdict = judge_version(versions, rules, run.resampling, gate.max_missing, labels)
        verdict = replace(verdict, results=list(map(with_words, verdict.results)))
        trend, failures = trend_of(versions, run.resampling), verdict.failures
        content = {
            "results": verdict.results,
            "gate": {"passed": not failures, "failures": [row["message"] for row in failures]},
            "pairings": [contest.pairing] if contest else [],
            "worst_rows": verdict.worst_rows,
            "trend": trend,
            "inputs": [
                {"name": version.rows.table.name, **version.describe()} for version in versions
            ],
        }
        report = partial(gate_report, verdict, versions, trend)
        return run.result("check", content, report, CheckResult)
