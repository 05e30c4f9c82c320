"""Rerun the speed benchmarks, each beside its peer, and rewrite docs/performance.md.

    python benchmarks/run_all.py [NAME...]
    python benchmarks/run_all.py --page

A script called NAME_speed.py that saves results/NAME_speed.json is picked up by itself. Its
docstring becomes its section of the page.
"""

import argparse
import ast
import json
import os
import platform
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from sayso.scoring.workers.local import usable_cores

HERE = Path(__file__).resolve().parent
PAGE, MACHINES = HERE.parent / "docs/performance.md", HERE / "machines.json"
ALSO_TIMED = ("large_jobs", "item_kendall")
TITLES = {
    "item_kendall": "Item Kendall",
    "bertscore_speed": "BERTScore speed",
    "rouge_speed": "ROUGE speed",
}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
INTRODUCTION = """\
# Performance

`python benchmarks/run_all.py` reruns each timing below beside its peer and rewrites this page. Give
it names to rerun only those, or `--page` to rerun none. It needs the `[dev]` extra, the models, the
data sets and Perl. Times vary between runs on a shared machine, so trust the ratios before the
seconds. [Large jobs](large-jobs.md) explains workers, memory and the cache.
"""


def scripts():
    """Return each benchmark's docstring, by name."""
    sources = {path.stem: path.read_text("utf-8") for path in sorted(HERE.glob("*.py"))}
    return {
        name: ast.get_docstring(ast.parse(source)) or ""
        for name, source in sources.items()
        if "__main__" in source and name != Path(__file__).stem
    }


def timed():
    return [*ALSO_TIMED, *(name for name in scripts() if name.endswith("_speed"))]


def this_machine():
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    vectors = " (AVX-512)" if "avx512f" in text else " (AVX2)" if "avx2" in text else ""
    return f"{usable_cores()} cores of {model[1] if model else platform.machine()}{vectors}"


def written(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and abs(value) < 100:
        return f"{value:#.3g}"
    return f"{value:,.0f}" if isinstance(value, int | float) else str(value)


def table_rows(result, path=()):
    """Give one row to each object of plain values, and to each other value."""
    for key, value in result.items():
        place = (*path, key.replace("_", " "))
        if not isinstance(value, dict):
            values = value if isinstance(value, list) else [value]
            yield place, ", ".join(map(written, values))
        elif len(value) > 4 or any(isinstance(one, dict) for one in value.values()):
            yield from table_rows(value, place)
        else:
            yield place, "; ".join(f"{name[0]}: {text}" for name, text in table_rows(value))


def parts_of(docstring):
    """Split a docstring into its summary, its commands and its other paragraphs."""
    summary, *rest = docstring.split("\n\n")
    commands = [one for one in rest if "python benchmarks/" in one.partition("\n")[0]]
    notes = [one for one in rest if one not in commands]
    return " ".join(summary.split()), textwrap.dedent("\n".join(commands)), notes


def section(name, docstring, machine):
    summary, commands, notes = parts_of(docstring)
    blocks = [
        f"## {TITLES.get(name, name.replace('_', ' ').capitalize())}",
        summary,
        f"```sh\n{commands}\n```",
        *notes,
    ]
    path = HERE / "results" / f"{name}.json"
    if not path.exists():
        return [*blocks, "It has no result yet."]
    rows = table_rows(json.loads(path.read_text("utf-8")))
    lines = [f"| {', '.join(place)} | {text.replace('|', '/')} |" for place, text in rows]
    return [*blocks, "\n".join([f"| Figure | On {machine} |", "|---|---|", *lines])]


def pages_that_name(name):
    pages = sorted(set(PAGE.parent.glob("*.md")) - {PAGE})
    named = [page.name for page in pages if f"benchmarks/{name}.py" in page.read_text("utf-8")]
    return ", ".join(f"[{page}]({page})" for page in named) or "`benchmarks/results/`"


def page():
    docstrings, machines = scripts(), json.loads(MACHINES.read_text("utf-8"))
    blocks = [INTRODUCTION.strip()]
    for name in timed():
        blocks += section(name, docstrings[name], machines.get(name, machines["default"]))
    others = [
        f"| `{name}.py` | {parts_of(docstring)[0]} | {pages_that_name(name)} |"
        for name, docstring in docstrings.items()
        if name not in timed()
    ]
    blocks += [
        "## Other benchmarks",
        "These are mainly about accuracy. Each is run by itself, as its docstring says.",
        "\n".join(["| Script | Purpose | Figures |", "|---|---|---|", *others]),
    ]
    return "\n\n".join(blocks) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(timed()))
    parser.add_argument("--page", action="store_true", help="only rewrite the page")
    given = parser.parse_args()
    if unknown := set(given.names) - set(timed()):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    machines, failed = json.loads(MACHINES.read_text("utf-8")), []
    for name in () if given.page else given.names or timed():
        environment = os.environ | ({} if name == "large_jobs" else ONE_THREAD)
        if subprocess.run([sys.executable, HERE / f"{name}.py"], env=environment).returncode:
            failed.append(name)
        else:
            machines[name] = this_machine()
            MACHINES.write_text(json.dumps(machines, indent=2) + "\n", "utf-8")
    PAGE.write_text(page(), "utf-8")
    if failed:
        sys.exit(f"These failed, and keep their earlier figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
