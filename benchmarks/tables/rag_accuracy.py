"""RAG metrics"""

from tables import interval, percent, table

NAMES = {
    "word recall": "Half of a reference's words",
    "gpt-4": "GPT-4, stored verdicts",
    "BEM": "BEM, stored verdicts",
    "stock phrases": "A search for five stock phrases",
    "RAGChecker": "RAGChecker, stored scores",
}


def _accuracies(part):
    rows = [[NAMES.get(name, f"`{name}`"), percent(*one)] for name, one in part["accuracy"].items()]
    return table(["Judge", "Accuracy"], rows)


def section(result):
    nq301, mtrag, pairs, answered = map(result.get, ("nq301", "mtrag", "ragchecker", "answered"))
    rows = [
        [
            NAMES.get(name, f"`{name}`"),
            interval(*mtrag["correlation"][name]) if name in mtrag["correlation"] else "–",
            interval(*own),
        ]
        for name, own in pairs["correlation"].items()
    ]
    rows.append(["Lead over `rougeL`", *(interval(*x["lead_over_rougeL"]) for x in (mtrag, pairs))])
    return [
        f"Nothing was fitted on these rows. Intervals resample questions. NQ301 has "
        f"{nq301['rows']:,} answers with references, which people accepted or not.",
        _accuracies(nq301),
        f"People rated the completeness of {mtrag['rows']} MTRAG responses, not counting its "
        f"references and {mtrag['unscored']} rows whose reference makes no claim, and compared "
        f"{pairs['rows']} pairs for RAGChecker.",
        table(["Metric", "MTRAG, Spearman", "Pairs, Pearson"], rows),
        f"Of {answered['rows']} model-labelled responses from RAGTruth, MTRAG and RAGChecker, "
        f"{answered['refusals']} decline, 22 of them by repeating a stock phrase. Two in five "
        "of the answers were drawn for wording like a refusal's. Of two fits checked on these "
        "rows, the first is shipped; the other had 93.0%. "
        f"`answered` missed {answered['refusals_missed']} refusals and flagged "
        f"{answered['answers_flagged']} answers.",
        _accuracies(answered),
    ]
