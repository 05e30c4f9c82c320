"""The sections of docs/results.md. tables/NAME.py describes results/NAME.json.

A module's docstring is its heading. Its `section(result)` returns Markdown blocks: the method in a
sentence or two, and tables. It reads nothing but the result, and imports nothing heavy. `SCRIPT`
names the benchmark if that is not NAME.py, and `TIMED = True` adds the processor.
"""


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    assert {len(line) for line in lines} == {len(headers)}, "Each row needs a cell for each header."
    cells = ([str(cell).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"|{'|'.join(line)}|" for line in cells)


def figure(value):
    """Give three significant digits, for a time, a size or a ratio."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def interval(value, low, high):
    return f"{value:.3f} [{low:.3f}, {high:.3f}]"


def percent(value, low=None, high=None):
    return f"{value:.1%}" + ("" if low is None else f" [{100 * low:.1f}, {100 * high:.1f}]")


def percent_range(values):
    low, high = (percent(end(values)) for end in (min, max)) if values else "––"
    return low if low == high else f"{low} to {high}"


def yes(value):
    return "yes" if value else "no"
