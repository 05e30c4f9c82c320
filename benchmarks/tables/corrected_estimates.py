"""Corrected estimates"""

from tables import percent_range, table

CASES = {
    "ragtruth-lettucedetect": "RAGTruth, LettuceDetect-large",
    "ragtruth-faithfulness": "RAGTruth, `faithfulness`",
    "ragtruth-random": "RAGTruth, random scores",
    "summeval-coherence": "SummEval coherence, GPT-4o",
    "summeval-consistency": "Consistency",
    "summeval-fluency": "Fluency",
    "summeval-relevance": "Relevance",
    "faithbench-gpt-4o": "FaithBench, GPT-4o",
    "faithbench-hhem": "FaithBench, HHEM-2.1",
}


def _row(name, sizes):
    def covered(*methods):
        return percent_range([one[key]["coverage"] for one in sizes.values() for key in methods])

    hundred = sizes["100"]
    ratios = [one["independent"]["width"] / one["ppi"]["width"] for one in sizes.values()]
    return [
        CASES[name],
        covered("random", "sample", "independent"),
        f"{hundred['random']['width'] / hundred['labels_only']['width']:.2f}",
        f"{hundred['sample']['worth']:.0f}",
        f"{min(ratios):.2f} to {max(ratios):.2f}",
        covered("ppi"),
    ]


def section(result):
    alarms = [one for case in result.values() for one in case.get("false_alarms", {}).values()]
    corrected = [one[key] for one in alarms for key in ("paired", "unpaired")]
    headers = ["Labels and metric", "Coverage", "Width, over labels alone"]
    headers += [
        "Random labels that 100 from `sample` replace",
        "Width, over ppi-python's",
        "Its coverage",
    ]
    return [
        f"Each of {min(case['repeats'] for case in result.values()):,} repeats redraws the set's "
        "items, and keeps 50, 100 or 200 labels, at random or as `sample` chooses. The first width "
        "is for 100 random labels, and the system's name helps the metric there, except with "
        "random scores. ppi-python is met on independent rows, with no systems.",
        table(headers, [_row(name, case["intervals"]) for name, case in result.items()]),
        "With a judge made to favour one of two equal systems, `compare --human` raises "
        f"{percent_range(corrected)} false alarms, and a test of the judge's scores alone "
        f"{percent_range([one['uncorrected'] for one in alarms])}.",
    ]
