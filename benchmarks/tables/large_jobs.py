"""Large jobs"""

from tables import figure, table

TIMED = True


def _cost(title, found):
    return [title, figure(found["cpu_seconds"]), figure(found["peak_megabytes"])]


def section(result):
    sizes, cache = result["rows"], result["cache"]
    rows = [
        _cost(f"`score -m {sizes['metrics']} -o`, {name}", one)
        for name, one in sizes.items()
        if name.endswith(" rows")
    ]
    if earlier := sizes.get("earlier"):
        rows.append(_cost(f"The same million rows at commit {earlier['commit']}", earlier))
    rows.append(_cost(f"`meta`, {result['meta']['design']}", result["meta"]))
    workers = " and ".join(
        f"{figure(one['times_faster'])} times for `{name}`"
        for name, one in result["workers"].items()
    )
    return [
        "Each figure is for a whole `sayso` process, on short made-up replies with the cache on.",
        table(["Job", "CPU seconds", "Peak MB"], rows),
        f"By the clock, a rerun from the cache is {figure(cache['times_faster_by_the_clock'])} "
        f"times as fast as the first run ({cache['design']}). On SummEval, two workers beat one by "
        f"{workers} (medians of three).",
    ]
