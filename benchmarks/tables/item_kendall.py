"""Item Kendall speed"""

from tables import figure

TIMED = True


def section(result):
    faster = result["times_faster"]
    return [
        f"nlpstats takes {figure(result['cpu_seconds']['nlpstats'])} CPU seconds to bootstrap "
        f"item-level Kendall ({result['design']}). sayso's four item-level statistics together are "
        f"{figure(faster['sayso_item_level'])} times as fast, and a whole `sayso.meta` call "
        f"{figure(faster['sayso_meta'])} times."
    ]
