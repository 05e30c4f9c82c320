"""Measure metrics on every dialogue set at hand, beside the published figures.

    python benchmarks/dialogue_table.py METRIC... [--sample N] [--sets NAME,...] [--again]
    python benchmarks/dialogue_table.py

The first form merges each set's figures into results/dialogue_table.json as they come, and goes on
from there after a kill. A metric written with options is a trial: printed, but not stored. The
second form brings the stored fidelities and published figures up to date, and names the cells whose
metric has changed. tables/dialogue_table.py turns the file into a section of docs/results.md.
"""

import argparse
import fcntl
import json
import logging
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from tables.dialogue_table import DSTC9_ROWS, FIGURES, SETS, mean_of, speed

import sayso
from sayso.analysis.levels.system import FEWEST_SYSTEMS
from sayso.datasets.published import published_figure
from sayso.datasets.store import UnavailableError
from sayso.io.atomic import write_text
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.signature import signature_of
from sayso.records import FIELDS
from sayso.scoring.selection import choose

RESULTS = Path(__file__).parent / "results" / "dialogue_table.json"
# The options under which a metric reads what it read for its published figures.
AS_PUBLISHED = {"questeval": "questeval:against=context"}


@cache
def rows_of(name):
    try:
        return list(sayso.load_dataset(name))
    except UnavailableError as error:
        print(f"Skipped {error}", file=sys.stderr)
        return []


def configured(spec, name):
    """Return the metric as `bench` will set it up, or None if it does not apply to the set."""
    rows, metric = rows_of(name), choose(spec, allow_part=True).metric
    fields = [field for field in FIELDS if rows and field in rows[0]]
    metric.configure(fields)
    too_few = metric.level == "system" and len({r.get("system") for r in rows}) < FEWEST_SYSTEMS
    return None if too_few or set(metric.needs) - set(fields) else metric


@contextmanager
def timing(metric):
    """Count what reaches the metric, which cached rows do not. Its first call loads the models."""
    method = "score_system" if metric.level == "system" else "score"
    untimed, calls = getattr(type(metric), method), []

    def timed(self, records):
        started = time.process_time()
        scores = untimed(self, records)
        calls.append((len(records), time.process_time() - started))
        return scores

    # Vectors left by another metric would make this one look faster than it is.
    if vectors := sys.modules.get("sayso.models.sentence_vectors"):
        vectors._remembered.clear()
    spent = {}
    with patch.object(type(metric), method, timed):
        yield spent
    spent["timed_rows"] = sum(rows for rows, _ in calls[1:])
    spent["cpu_seconds"] = round(sum(seconds for _, seconds in calls[1:]), 4)


def measure(spec, metric, name, sample, *, again):
    # The published figures are of a dialogue's last reply. `quality` has none, and reads it all.
    is_whole = isinstance(metric, LearnedMetric) and metric.judges_whole_dialogues
    unit = "dialogue" if is_whole else "last"
    with timing(metric) as spent:
        result = sayso.bench(
            name, [spec], sample=sample, resamples=2, cache=not again, unit=unit
        ).to_dict()
    described = result["datasets"][name]["metrics"][spec]
    cell = {
        f"{row['level']}_{row['statistic']}": round(row["value"], 4)
        for row in result["results"]
        if row["metric"] == spec
        and row["level"] in ("row", "system")
        and row["statistic"] in ("pearson", "spearman")
        and row["value"] is not None
    }
    cell |= {"rows": result["datasets"][name]["rows"], "of": len(rows_of(name))}
    cell |= {key: described.get(key) for key in ("unscored", "cut", "fidelity", "level")}
    cell["signature"] = str(signature_of(metric))
    if described["signature"] != cell["signature"]:  # Weights that were fitted without this set.
        cell["signature_used"] = described["signature"]
    return cell | spent


def stored():
    return json.loads(RESULTS.read_text())["metrics"] if RESULTS.exists() else {}


def store(label, name, cell):
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        metrics = stored()
        metrics.setdefault(label, {})[name] = cell
        # A line for each cell, so that a change shows as one.
        blocks = (
            f' "{metric}": {{\n'
            + ",\n".join(f'  "{one}": {json.dumps(cells[one])}' for one in SETS if one in cells)
            + "\n }"
            for metric, cells in sorted(metrics.items())
        )
        write_text(RESULTS, '{"format_version": 1, "metrics": {\n' + ",\n".join(blocks) + "\n}}\n")


def run(label, names, sample, *, again):
    spec, is_trial = AS_PUBLISHED.get(label, label), ":" in label
    cells = {} if is_trial else stored().get(label, {})
    for name in names:
        if not (metric := configured(spec, name)):
            continue
        size = DSTC9_ROWS if name == "dstc9" else len(rows_of(name))
        size, old = min(size, sample or size), cells.get(name, {})
        is_current = not again and old.get("signature") == str(signature_of(metric))
        if not is_current or old["rows"] < size:
            cells[name] = measure(spec, metric, name, size, again=again)
            cells[name]["published"] = published(label, name)
            for key in ("timed_rows", "cpu_seconds") if is_current else ():
                cells[name][key] = round(cells[name][key] + old[key], 4)
            if not is_trial:
                store(label, name, cells[name])
        cell = cells[name]
        found = cell.get("row_spearman", cell.get("system_spearman"))
        print(f"{label:20}{name:20}{found} on {cell['rows']} of {cell['of']} rows", flush=True)
    print(f"{label:20}{'mean':20}{mean_of(label, cells)}; {speed(cells)} rows/s", flush=True)


def published(label, name):
    found = {
        key: published_figure(name, label.partition(":")[0], *key.split("_")) for key in FIGURES
    }
    return {key: value for key, value in found.items() if value is not None}


def refresh():
    """Also list the sets that a metric applies to and has not been run on."""
    for label, cells in stored().items():
        for name in SETS:
            if metric := configured(AS_PUBLISHED.get(label, label), name):
                cell = cells.get(name, {"rows": 0, "of": len(rows_of(name))})
                facts = {"fidelity": metric.fidelity, "level": metric.level}
                store(label, name, cell | facts | {"published": published(label, name)})


def report_changed_metrics():
    for label, cells in stored().items():
        for name, cell in cells.items():
            metric = configured(AS_PUBLISHED.get(label, label), name)
            if metric and cell["rows"] and str(signature_of(metric)) != cell["signature"]:
                print(f"{label} has changed since it was measured on {name}.", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("metrics", nargs="*", metavar="METRIC")
    parser.add_argument("--sample", type=int, metavar="N", help="at most N rows of each set")
    parser.add_argument("--sets", default=",".join(SETS), help="only these sets")
    parser.add_argument("--again", action="store_true", help="use no stored figure or score")
    arguments = parser.parse_args()
    names = arguments.sets.split(",")
    if unknown := set(names) - set(SETS):
        parser.error(f"no such set: {', '.join(unknown)}. Choose from {', '.join(SETS)}.")
    logging.getLogger("sayso").setLevel(logging.ERROR)
    for label in arguments.metrics:
        run(label, names, arguments.sample, again=arguments.again)
    if not arguments.metrics:
        refresh()
        report_changed_metrics()


if __name__ == "__main__":
    main()
