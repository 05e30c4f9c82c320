"""The listings of `metrics` and `data list`."""

from collections.abc import Mapping, Sequence
from typing import Any

from sayso.io.writers import cell_text
from sayso.report.document import DASH, Grid
from sayso.report.pages.legend import scale

Entry = Mapping[str, Any]


def _needs(entry: Entry) -> str:
    either = entry["options"].get("against", {}).get("default") == "auto"
    fields = ["references or source"] if either else [f for f in entry["needs"] if f != "response"]
    return ", ".join([*fields, *(["a model"] if entry["needs_models"] else [])]) or DASH


def metrics_grid(entries: Sequence[Entry]) -> Grid:
    rows = [[e["name"], _needs(e), scale(e), e["fidelity"], e["description"]] for e in entries]
    note = "`sayso metrics NAME` shows a metric's options, typical values and licence."
    return Grid("Metrics", ["name", "also needs", "scale", "fidelity", "measures"], rows, [note])


def metric_grid(entry: Entry) -> Grid:
    facts = {
        "measures": entry["description"],
        "also needs": _needs(entry),
        "reads if present": ", ".join(entry["uses"]),
        "level": entry["level"],
        "scale": scale(entry),
        "typical": entry["typical"],
        "parts": ", ".join(entry["parts"]),
        "explains": "each claim's score, with `sayso score --explain`" if entry["explains"] else "",
        "fidelity": f"{entry['fidelity']}. {entry['fidelity_note']}",
        "fitted on": ", ".join(entry["fitted_on"]),
        "citation": entry["citation"],
        "licence": entry["licence"] or ("not stated" if entry["needs_models"] else "no weights"),
    }
    if card := entry.get("card"):
        facts["trained by"] = card["command"]
        facts["held out"] = " ".join(
            f"{row['task']}: {row['statistic']} {row['value']:.2f} (chance {row['chance']:.2f})."
            for row in card["results"]
        )
    for name, option in entry["options"].items():
        default = cell_text(option["default"]) or "unset"
        facts[f"option {name}"] = f"{option['help']} Takes {option['accepts']}; default {default}."
    rows = [[fact, text.strip()] for fact, text in facts.items() if text]
    return Grid(f"{entry['name']}, version {entry['version']}", ["", ""], rows)


def _dataset_row(entry: Entry) -> list[str]:
    remarks = {
        "Excerpt.": entry["excerpt"],
        "Not yet checked on the real file.": not entry["checked"],
        "Its rebuilding from raw sources is unchecked.": entry["checked"]
        and not entry["fallbacks_checked"],
        "No checksum.": not all(file["sha256"] for file in entry["files"]),
        f"Licence: {entry['licence']}.": True,
    }
    about = " ".join([entry["description"], *(text for text in remarks if remarks[text])])
    state = "on disk" if entry["on_disk"] else "not here"
    return [entry["name"], ", ".join(entry["suites"]) or DASH, entry["human"], state, about.strip()]


def datasets_grid(entries: Sequence[Entry]) -> Grid:
    headers = ["name", "suite", "main rating", "files", "about"]
    note = (
        "`sayso data fetch NAME` downloads a set or a suite. --json adds citations and addresses."
    )
    return Grid("Data sets", headers, list(map(_dataset_row, entries)), [note])
