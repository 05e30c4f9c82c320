"""Writes docs/reference.md from what the commands, metrics and data sets declare."""

import re
from collections import defaultdict
from pathlib import Path

import typer

from sayso.api.catalogue import metric_entry
from sayso.cli.main import build_app
from sayso.datasets.catalogue import DATASETS, SUITES
from sayso.io.writers import cell_text
from sayso.metrics.catalogue import METRICS
from sayso.metrics.signature import is_built_in
from sayso.report.document import DASH
from sayso.report.pages.catalogue import metrics_grid

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
TEMPLATE = """\
# Reference

`python scripts/build_reference.py` writes this page. [Metrics](metrics.md) helps to choose, and
[Limits](limits.md) says what each one misses.

## Commands

`sayso COMMAND --help` lists a command's flags.

{commands}

## Metrics

Unless it says otherwise, a metric scores one turn from 0 to 1, higher is better, and its version is
1. `sayso metrics NAME` adds its typical values.

{metrics}

### Licences

{licences}

## Options

Write them as `name:option=value`. The default follows `=`, or is the first of the choices. A model
is a hub id or a folder. These are shared:

- Every metric takes [`as` and `version`](scoring.md#naming-a-metric).
- `against` chooses the text to compare with: `references`, `source`, or `auto` for the references
  if the input has them. A metric that needs references alone takes it, as do {against}.
- `weights` is a folder written by `sayso train`, in place of the packaged weights of {weights}.
- `labels` gives an NLI model's labels in order, as `entailment/neutral/contradiction`, if it does
  not name them.

{options}

## Data sets

The ratings are the work of the people credited here, and of their raters. The main rating is
`label` unless another is named. A licence is the one that the makers' repository states, if any,
and need not cover the texts that a set quotes. [Data sets](datasets.md) says how they are built and
fetched.

{datasets}
"""
USUAL_SCALE = "0 to 1, higher is better"
HUB_OR_FOLDER = re.compile(r"[:,] (a )?hub id or (a )?folder(?=\.)")


def code(*names):
    return ", ".join(f"`{name}`" for name in names)


def escaped(text):
    return text.replace("<", "&lt;").replace("*", r"\*")


def grouped(pairs):
    """Gather the names that share a text, so that it stands once."""
    names = defaultdict(list)
    for name, text in pairs:
        names[text].append(name)
    return names.items()


def commands(group, path=()):
    for name, command in group.commands.items():
        if command.hidden:
            continue
        if not hasattr(command, "commands") or command.invoke_without_command:
            summary = " ".join(command.help.split("\n\n")[0].split())
            yield f"- `{' '.join((*path, name))}`: {summary}"
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))


def metrics(entries):
    for entry, row in zip(entries, metrics_grid(entries).rows, strict=True):
        name, needs, scale, fidelity, description = row
        facts = [
            fidelity,
            entry["version"] != 1 and f"version {entry['version']}",
            entry["level"] != "turn" and f"{entry['level']} level",
            scale != USUAL_SCALE and scale,
        ]
        sentences = [
            escaped(description),
            needs != DASH and f"Needs {needs}.",
            entry["parts"] and f"Parts: {code(*entry['parts'])}.",
            fidelity != "exact" and escaped(entry["fidelity_note"]),
            entry["citation"] and f"{entry['citation']}.",
        ]
        yield f"- `{name}` ({'; '.join(filter(None, facts))}): {' '.join(filter(None, sentences))}"


def licences(entries):
    for text, names in grouped((one["name"], one["licence"]) for one in entries if one["licence"]):
        yield f"- {code(*names)}: {text.rstrip('.')}."


def is_shared(name, option):
    usual = name == "against" and "context" not in option["accepts"]
    return usual or name in ("weights", "labels")


def option_line(name, option):
    default = cell_text(option["default"])
    if option["accepts"].startswith("one of "):
        choices = option["accepts"].removeprefix("one of ").split(", ")
        default = "|".join(sorted(choices, key=lambda one: one != default))
    written = f"{name}={default}" if default else name
    return f"`{written}`: {escaped(HUB_OR_FOLDER.sub('', option['help']))}"


def options(entries):
    lines = grouped(
        (entry["name"], option_line(name, option))
        for entry in entries
        for name, option in entry["options"].items()
        if not is_shared(name, option)
    )
    for names, own in grouped((line, code(*names)) for line, names in lines):
        yield f"- {names}: {own[0]}" if len(own) == 1 else "\n  - ".join([f"- {names}", *own])


def datasets():
    suite_of = {name: suite for suite, names in SUITES.items() for name in names}
    for suite in (*SUITES, None):
        yield f"\n### The suite `{suite}`\n" if suite else "\n### In no suite\n"
        members = [one for one in DATASETS.all() if suite_of.get(one.name) == suite]
        members.sort(key=lambda one: one.name)
        for (citation, licence), some in grouped((d, (d.citation, d.licence)) for d in members):
            sets = (
                f"`{one.name}`{f' (`{one.human}`)' * (one.human != 'label')}: {one.description}"
                for one in some
            )
            terms = f" Licence: {licence}." * (licence != "not stated")
            yield f"- {' '.join(sets)} {citation}.{terms}"


def page():
    built_in = sorted(filter(is_built_in, METRICS.all()), key=lambda metric: metric.name)
    entries = list(map(metric_entry, built_in))

    def having(option, unless=None):
        defaults = {e["name"]: e["options"].get(option) for e in entries}
        return code(*(name for name, o in defaults.items() if o and (o["default"] or "") != unless))

    return TEMPLATE.format(
        commands="\n".join(commands(typer.main.get_command(build_app()))),
        metrics="\n".join(metrics(entries)),
        licences="\n".join(licences(entries)),
        against=having("against", unless="references"),
        weights=having("weights"),
        options="\n".join(options(entries)),
        datasets="\n".join(datasets()).strip(),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
