"""The report of `simulate`."""

from sayso.analysis.simulate import Simulation
from sayso.report import plots
from sayso.report.document import DASH, Grid, Report, Section, interval, number
from sayso.report.pages.legend import legend
from sayso.stats.simulation import CONTEXTS, RATES


def simulation_report(simulation: Simulation) -> Report:
    results, draws = simulation.results, simulation.draws
    ranking = Grid(
        "Spearman correlation with the true order of five systems",
        ["metric", "mean", "95% of draws", "items", "unscored rows"],
        [
            [
                row["metric"],
                number(row["value"]),
                interval(row) or DASH,
                f"{row['n']:,}",
                f"{row['unscored']:,}",
            ]
            for row in results
        ],
        [f"{draws:,} draws of {CONTEXTS} items, with replacement. Means leave out unscored rows."],
    )
    means = Grid(
        "Mean score, by share of inconsistent replies",
        ["metric", *(f"{rate:.0%}" for rate in RATES)],
        [
            [label, *(number(row["value"]) for row in simulation.systems if row["metric"] == label)]
            for label in (row["metric"] for row in results)
        ],
    )
    named = [(row["metric"], row) for row in results]
    figure = plots.intervals("Ranking of simulated systems", named, axis="Spearman", line=0)
    verdict = [
        f"{row['metric']}: {row['reason']}."
        if row["value"] is None
        else f"{row['metric']} ranks the simulated systems with a mean Spearman of "
        f"{number(row['value'])}."
        for row in results
    ]
    return Report(
        f"sayso simulate: {simulation.scored.rows.table.name}",
        verdict,
        [Section("Simulation", [ranking, means], figure)],
        legend(simulation.scored.measures),
    )
