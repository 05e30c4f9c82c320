"""Judge speed"""

from tables import figure, percent, table

TIMED = True


def section(result):
    row = [figure(result[key]) for key in ("seconds", "ideal_seconds")]
    return [
        f"One call of `sayso.score` with `llm-judge`, after the imports and with the cache on: "
        f"{result['rows']} rows at concurrency {result['concurrency']}, against a stand-in on "
        "loopback that takes a second a call.",
        table(
            ["Seconds", "Ideal seconds", "Share of the ideal rate"],
            [[*row, percent(result["share_of_ideal"])]],
        ),
    ]
