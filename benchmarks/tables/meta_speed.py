"""Meta speed"""

from tables import figure, table

TIMED = True


def section(result):
    rows = [
        [name.capitalize(), *map(figure, one["cpu_seconds"].values())]
        for name, one in result.items()
        if isinstance(one, dict)
    ]
    return [
        f"CPU seconds for `sayso.meta` and its report ({result['design']}). Ten times the metrics "
        "have 130 times the pairs to test.",
        table(["Data", "4 metrics", "40 metrics"], rows),
    ]
