"""Faithfulness speed"""

from tables import figure, table, yes

TIMED = True
NAMES = {"modernbert": "ModernBERT-base", "default": "`faithfulness`", "fast": "`preset=fast`"}


def section(result):
    blocks = ["CPU seconds on one thread, with the models loaded."]
    if found := result.get("ragtruth"):
        rows = [
            [NAMES[name], figure(seconds), figure(found["times_faster"].get(name, 1))]
            for name, seconds in found["seconds_a_row"].items()
        ]
        blocks[0] += (
            f" The peer is one pass of ModernBERT-base, which is LettuceDetect-base's work, on "
            f"{found['rows']} RAGTruth rows of {found['tokens_a_row']:.0f} tokens on average."
        )
        blocks.append(table(["Checker", "Seconds a row", "Times as fast"], rows))
    nli = result["nli"]
    blocks.append(
        f"On {nli['rows']} short rows, the NLI model alone is {figure(nli['times_faster'])} times "
        "as fast as a row-at-a-time transformers loop. With one claim, whose evidence ends a long "
        "source:"
    )
    rows = [
        [
            f"{int(words):,} words",
            *(figure(one[key]) for key in ("seconds", "peak_gigabytes")),
            yes(one["found_the_ending"]),
        ]
        for words, one in result["long"].items()
    ]
    return [*blocks, table(["Source", "Seconds", "Peak GB", "Evidence found"], rows)]
