"""The report of `q2`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sayso.analysis.summary import Result
from sayso.report.document import Report
from sayso.report.pages.legend import legend
from sayso.report.pages.scores import summary_report
from sayso.scoring.measure import Measure


def q2_report(
    source: str, measures: Sequence[Measure], results: Sequence[Result], coverage: Mapping[str, int]
) -> Report:
    report = summary_report(source, measures, results)
    covered = (
        "Responses with a valid question: {with_questions:,} of {responses:,}. "
        "Questions that the source does not answer: {unanswered:,} of {questions:,}."
    ).format_map(coverage)
    return replace(
        report,
        title=f"sayso q2: {source}",
        verdict=[*report.verdict, covered],
        legend=legend(measures[:1]),
    )
