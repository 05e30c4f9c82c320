"""docs/results.md, from the stored results and their descriptions in tables/."""

import json
import textwrap
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE, MACHINES = HERE.parent / "docs/results.md", HERE / "machines.json"
# Accuracy, then statistics, then speed. Any other result follows these.
ORDER = (
    *("faithfulness_accuracy", "faithfulness_true", "rag_accuracy", "judge_cascade"),
    *("dialogue_table", "quality_replies", "dialoglue", "out_of_scope", "rouge_exactness"),
    *("corrected_estimates", "coverage"),
    *("faithfulness_speed", "judge_speed", "rouge_speed", "quality_speed", "q2_speed"),
    *("bertscore_speed", "meta_speed", "item_kendall", "large_jobs", "turn_output"),
)
INTRODUCTION = """\
# Results

Every figure here is generated from [benchmarks/results](../benchmarks/results). Each section links
its script, which says what it needs and how to run it. `python benchmarks/run_all.py` reruns the
timings and rewrites this page; with `--page` it reruns none. Brackets are 95% intervals. Times vary
on a shared machine, so trust the ratios before the seconds. The [glossary](glossary.md) explains
the terms."""


def stored():
    """Name the results, in the page's order."""
    names = sorted(path.stem for path in (HERE / "results").glob("*.json"))
    return sorted(names, key=lambda name: ORDER.index(name) if name in ORDER else len(ORDER))


def description(name):
    return import_module(f"tables.{name}")


def _wrapped(block):
    if block.startswith(("|", "#", "-", "`" * 3)):
        return block
    return textwrap.fill(block, 100, break_long_words=False, break_on_hyphens=False)


def section(name):
    described = description(name)
    result = json.loads((HERE / "results" / f"{name}.json").read_text("utf-8"))
    script = getattr(described, "SCRIPT", name)
    origin = f"From [{script}.py](../benchmarks/{script}.py)"
    if getattr(described, "TIMED", False):
        machines = json.loads(MACHINES.read_text("utf-8"))
        origin += f", on {result.get('processor') or machines.get(name, machines['default'])}"
    blocks = [f"## {described.__doc__.strip()}", *described.section(result), f"{origin}."]
    return "\n\n".join(map(_wrapped, blocks))


def page():
    described = [name for name in stored() if (HERE / "tables" / f"{name}.py").exists()]
    return "\n\n".join([INTRODUCTION, *map(section, described)]) + "\n"
