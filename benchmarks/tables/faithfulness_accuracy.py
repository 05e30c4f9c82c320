"""Faithfulness accuracy"""

from tables import interval, percent, table

SETS = {
    "ragtruth": "RAGTruth",
    "mtrag": "MTRAG",
    "aggrefact-sample": "LLM-AggreFact sample",
    "faithbench": "FaithBench",
    "memerag": "MEMERAG",
}
PARTS = {"de": "German", "es": "Spanish"}
CHECKERS = {
    "default": "`faithfulness`",
    **{name: f"`preset={name}`" for name in ("fast", "best", "multilingual")},
}
ADDITIONS = {
    "courtesy": "a courtesy",
    "heading": "a heading",
    "bold": "bold words",
    "citation": "citation marks",
}


def _whole_sets(result):
    for name, title in SETS.items():
        found = result.get(name, {}).get("all", {})
        for at, checker in enumerate(one for one in found if one != "rows"):
            one = found[checker]
            yield [
                "" if at else f"{title}, {found['rows']:,} rows",
                CHECKERS.get(checker, checker),
                *(interval(*one[key]) for key in ("roc_auc", "f1")),
                percent(one["balanced_accuracy"][0]),
                percent(one["good_flagged"][0]),
            ]


def _parts(title, found):
    parts = {name: one for name, one in found.items() if name != "all" and "rows" in one}
    checkers = [name for name in found["all"] if name != "rows"]
    rows = [
        [f"{PARTS.get(name, name)}, {one['rows']:,} rows"]
        + [interval(*one[checker]["roc_auc"]) for checker in checkers]
        for name, one in parts.items()
    ]
    headers = [f"ROC AUC on {title}", *(CHECKERS.get(name, name) for name in checkers)]
    return [table(headers, rows)] if rows else []


def section(result):
    headers = ["Set", "Checker", "ROC AUC", "F1", "Balanced accuracy", "Good responses flagged"]
    blocks = [
        "Agreement with people's labels on LLM outputs. F1 is for the unsupported responses. All "
        "but ROC AUC use the threshold of 0.5, and a response with no claim is not flagged. "
        "With no source, word overlap is 0. Intervals resample sources.",
        table(headers, _whole_sets(result)),
    ]
    for name, title in SETS.items():
        blocks += _parts(title, result[name]) if name in result else []
    if marked := result.get("ragtruth", {}).get("character_f1"):
        each = "; ".join(f"{CHECKERS[name]} {interval(*one)}" for name, one in marked.items())
        blocks.append(f"F1 of the marked characters against RAGTruth's spans: {each}.")
    if changed := result.get("markup"):
        each = ", ".join(f"{ADDITIONS[name]} {percent(one)}" for name, one in changed.items())
        blocks.append(f"Share of 200 RAGTruth verdicts that change on adding: {each}.")
    return blocks
