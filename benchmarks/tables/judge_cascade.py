"""Judge cascade"""

from tables import percent, table

NAMES = {0.0: "0, local alone", 0.25: "0.25, the default", 0.5: "0.5, judge alone"}


def section(result):
    def cell(step):
        return f"{percent(step['value'], step['low'], step['high'])}, {step['sent']:.0%} sent"

    rows = [
        [NAMES.get(steps[0]["doubt"], steps[0]["doubt"]), *map(cell, steps)]
        for steps in zip(*(found["steps"] for found in result.values()), strict=True)
    ]
    return [
        "Balanced accuracy at 0.5, where chance is 50%, and the share of rows sent to the judge. "
        "Stored scores stand in for it: a ModernBERT tagger trained on RAGTruth, and GPT-4o on "
        "FaithBench, whose rows were chosen to be hard for detectors. RAGTruth's QA and summary "
        "rows are an excerpt. Rows with no local score are always sent. Intervals resample "
        "the sources. The default `doubt` was fixed before these were measured.",
        table(["`doubt`", *(f"{name}, {found['n']} rows" for name, found in result.items())], rows),
    ]
