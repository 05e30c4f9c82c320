"""A confusion matrix, as a plot and as a table."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sayso.notices import printable
from sayso.report.document import CLOSER_LOOK, Grid, Plot, Section, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Cells = Counter[tuple[str, str]]
"""Rows by true and predicted intent."""
_LABELS_PLOTTED, _LABELS_IN_MATRIX = 14, 160


def _heat_map(caption: str, labels: Sequence[str], counts: Sequence[Sequence[int]]) -> Plot:
    """Plot true labels down and predicted ones across. Errors have their own colour and scale."""
    cells = np.array(counts)
    right = np.eye(len(labels), dtype=bool)

    def draw(axes: "Axes") -> None:
        for hidden, colours in ((~right, "Blues"), (right, "Oranges")):
            shown = np.ma.masked_where(hidden | (cells == 0), cells)
            # The darker half of the scale would hide the figures.
            axes.pcolormesh(shown, cmap=colours, vmin=0, vmax=2 * cells[~hidden].max(initial=1))
        size = min(10, 300 / len(labels) / max(3, len(str(cells.max()))))
        for row, column in np.argwhere(cells):
            text = str(cells[row, column])
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=size)
        middles, numbers = np.arange(len(labels)) + 0.5, range(1, len(labels) + 1)
        names = (shortened(" ".join(printable(label).split()), 30) for label in labels)
        named = [f"{name}  {number}" for number, name in enumerate(names, 1)]
        axes.set_xticks(middles, map(str, numbers), fontsize=7.5)
        axes.set_yticks(middles, named, fontsize=7.5)
        axes.set(xlabel="predicted", ylabel="true", ylim=(len(labels), 0))

    return Plot(caption, draw, height=1.2 + 0.17 * len(labels))


def _most_confused(cells: Cells, limit: int) -> list[str]:
    pairs = sorted(cells, key=lambda pair: (pair[0] == pair[1], -cells[pair]))
    chosen: dict[str, None] = {}
    for pair in pairs:
        if len(wider := chosen | dict.fromkeys(pair)) > limit:
            break
        chosen = wider
    return list(chosen)


def _size(cells: Cells) -> int:
    return len({label for pair in cells for label in pair})


def matrix_plot(system: str, cells: Cells) -> Plot:
    labels = _most_confused(cells, _LABELS_PLOTTED)
    caption = f"{system}: confusion matrix"
    if len(labels) < _size(cells):
        caption += f" of the {len(labels)} most confused intents"
    else:
        labels.sort()
    counts = [[cells[true, predicted] for predicted in labels] for true in labels]
    return _heat_map(caption, labels, counts)


def matrix_section(system: str, cells: Cells) -> Section:
    labels = sorted(_most_confused(cells, _LABELS_IN_MATRIX))
    body = [
        [f"{number}. {shortened(true, 60)}", *(str(cells[true, other] or "") for other in labels)]
        for number, true in enumerate(labels, 1)
    ]
    notes = ["A row is a true intent. A column is a predicted one, by its row's number."]
    if len(labels) < _size(cells):
        notes.append(f"Only the {len(labels)} most confused are shown. --json has every pair.")
    headers = ["true", *(str(number) for number in range(1, len(labels) + 1))]
    grid = Grid("Rows by true and predicted intent", headers, body, notes, page_only=True)
    return Section(f"The confusion matrix of {system}{CLOSER_LOOK}", [grid], folded=True)
