"""Writes docs/reference.md from what the metrics and data sets declare."""

from pathlib import Path

from sayso.api.catalogue import metric_entry
from sayso.datasets.catalogue import DATASETS, SUITES
from sayso.io.writers import cell_text
from sayso.metrics.catalogue import METRICS
from sayso.metrics.signature import is_built_in
from sayso.report.pages.catalogue import metrics_grid

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
TEMPLATE = """\
# Reference: metrics and data sets

`python scripts/build_reference.py` writes this page. `sayso metrics NAME` and `sayso data list`
print the same facts. [Metrics](metrics.md) helps to choose, and [Limits](limits.md) says what each
one misses.

## Metrics

{metrics}

## Scales and origins

{origins}

## Options

Write them as `name:option=value`. Every metric also takes
[`as` and `version`](scoring.md#naming-a-metric).

{options}

## Data sets

The ratings are the work of the people credited here, and of their raters. A licence is the one that
the makers' repository states, and need not cover the articles or dialogues that a set quotes.
[Data sets](datasets.md) has their sizes, and says how they are fetched.

{datasets}
"""


def table(headers, rows):
    def line(cells):
        escaped = (
            cell.replace("|", r"\|").replace("<", "&lt;").replace("*", r"\*") for cell in cells
        )
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(headers), "|---" * len(headers) + "|", *map(line, rows)])


def code(*names):
    return ", ".join(f"`{name}`" for name in names if name)


def metrics_table(entries):
    rows = [
        [code(name), measures, needs, scale, entry["level"], fidelity, str(entry["version"])]
        for entry, (name, needs, scale, fidelity, measures) in zip(
            entries, metrics_grid(entries).rows, strict=True
        )
    ]
    return table(
        ["Metric", "Measures", "Also needs", "Scale", "Level", "Fidelity", "Version"], rows
    )


def origins_table(entries):
    facts = ("typical", "fidelity_note", "citation", "licence")
    rows = [[code(one["name"]), code(*one["parts"]), *map(one.get, facts)] for one in entries]
    return table(["Metric", "Parts", "Typical values", "Notes", "Citation", "Licence"], rows)


def options_table(entries):
    """An option that several metrics share stands once."""
    users = {}
    for entry in entries:
        for name, option in entry["options"].items():
            choices = option["accepts"].startswith("one of")
            meaning = f"{option['help']} Takes {option['accepts']}." if choices else option["help"]
            cells = (code(name), code(cell_text(option["default"])), meaning)
            users.setdefault(cells, []).append(entry["name"])
    rows = [[code(*names), *cells] for cells, names in users.items()]
    return table(["Metrics", "Option", "Default", "Meaning"], rows)


def datasets_table():
    rows = [
        [
            code(one.name),
            one.description,
            code(*(suite for suite, names in SUITES.items() if one.name in names)),
            code(one.human),
            one.licence,
            one.citation,
        ]
        for one in sorted(DATASETS.all(), key=lambda one: one.name)
    ]
    return table(["Name", "Holds", "Suite", "Main rating", "Licence", "Credit"], rows)


def page():
    metrics = sorted(filter(is_built_in, METRICS.all()), key=lambda metric: metric.name)
    entries = list(map(metric_entry, metrics))
    return TEMPLATE.format(
        metrics=metrics_table(entries),
        origins=origins_table(entries),
        options=options_table(entries),
        datasets=datasets_table(),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
