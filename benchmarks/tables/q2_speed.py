"""Q² speed"""

from tables import figure, table

TIMED = True
DECODINGS = {"greedy": "Greedy", "beam": "Five beams"}


def section(result):
    rows = [
        [
            f"{title}, {threads.replace('_', ' ')}",
            *map(figure, (one["seconds_per_row"]["sayso"], one["times_faster"])),
            one["rows_with_the_same_score"],
        ]
        for name, title in DECODINGS.items()
        for threads, one in result.get(name, {}).items()
    ]
    return [
        f"`q2` against the same steps in plain transformers, a question at a time, on "
        f"{result['design']}. Times are by the clock on two cores, with the models loaded.",
        table(["Decoding", "Seconds a row", "Times as fast", "Rows with the same score"], rows),
    ]
