"""Faithfulness on short outputs"""

from tables import interval, table

SETS = {
    "frank": "FRANK",
    "summeval": "SummEval",
    "qags-cnndm": "QAGS-CNNDM",
    "qags-xsum": "QAGS-XSum",
    "begin": "BEGIN",
    "q2": "Q²",
    "dialfact": "DialFact",
    "paws": "PAWS",
    "mean": "Mean of those",
    "mnbm": "MNBM",
    "vitaminc": "VitaminC's test split",
}


def _cell(name, figures):
    if not figures:
        return ""
    return interval(*figures) if name == "mean" else f"{figures[0]:.3f}"


def section(result):
    found = result["roc_auc"]
    metrics = list(found["mean"])
    rows = [
        [title, *(_cell(name, found[name].get(one)) for one in metrics)]
        for name, title in SETS.items()
    ]
    return [
        f"ROC AUC on {result['rows']} rows of each of TRUE's sets, so that one set's figure is "
        "good to about 0.07. The mean is that of `sayso bench`, where a null row counts as 0.",
        table(["Set", *(f"`{one.removeprefix('faithfulness:')}`" for one in metrics)], rows),
    ]
