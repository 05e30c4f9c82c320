"""Plots. matplotlib is imported only when one is drawn."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sayso.notices import printable
from sayso.report.document import Plot, is_undefined
from sayso.stats.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.typing import RcKeyType

_WIDTH = 4.4
_MOST_POINTS = 1500
_FEW_POINTS = 150
_MOST_BARS = 40
_MOST_VERSIONS_NAMED = 10
_FIGURES = ("value", "low", "high")
# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", ":", "-.")
_GREY = "#777777"
_STYLE: "dict[RcKeyType, Any]" = {
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sayso",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def render(plot: Plot, image_format: str) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(_WIDTH, plot.height), layout="constrained")
        plot.draw(figure.subplots())
        image = io.BytesIO()
        metadata = {"Date": None} if image_format == "svg" else None
        figure.savefig(image, format=image_format, dpi=200, metadata=metadata)
    return image.getvalue()


def _label(text: str, limit: int = 24) -> str:
    """Shorten in the middle, since long names tend to differ at their ends."""
    text = " ".join(printable(text).split())
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}…{text[1 - half :]}"


def intervals(
    caption: str,
    named_rows: Sequence[tuple[str, Mapping[str, Any]]],
    *,
    axis: str,
    key: str = "value",
    line: float | None = None,
) -> list[Plot]:
    """Plot each figure with its interval, and any published one. No figures give no plot."""
    defined = [(name, row) for name, row in named_rows if not is_undefined(row[key])]
    shown = defined[:_MOST_BARS]

    def draw(axes: "Axes") -> None:
        if line is not None:
            axes.axvline(line, color=_GREY, linewidth=0.8, linestyle="--")
        for height, (_, row) in enumerate(shown):
            colour = _GREY if row.get("baseline") else _COLOURS[0]
            axes.plot([row["low"], row["high"]], [height] * 2, color=colour, linewidth=2)
            axes.plot(row[key], height, "o", color=colour)
            if "published" in row:
                axes.plot(row["published"], height, "x", color=_COLOURS[1])
        axes.set_yticks(range(len(shown)), [_label(name) for name, _ in shown])
        axes.set(ylim=(len(shown) - 0.4, -0.6), xlabel=_label(axis, 36))
        axes.locator_params(axis="x", nbins=4)
        axes.grid(axis="x", alpha=0.25)

    if len(shown) < len(defined):
        caption += f" (the first {_MOST_BARS})"
    is_one_dot = len(shown) == 1 and "published" not in shown[0][1]
    return [Plot(caption, draw, 0.7 + 0.3 * len(shown), file_only=is_one_dot)] if shown else []


def trend(caption: str, rows: Sequence[Mapping[str, Any]], *, axis: str) -> Plot:
    """Plot each version's value with its interval, from left to right."""

    def draw(axes: "Axes") -> None:
        value, low, high = (np.array([row[key] for row in rows], float) for key in _FIGURES)
        places, step = np.arange(len(rows)), 1 + len(rows) // _MOST_VERSIONS_NAMED
        axes.vlines(places, low, high, color=_COLOURS[0], linewidth=2, alpha=0.5)
        axes.plot(places, value, "o-", color=_COLOURS[0])
        names = [_label(row["version"], 18) for row in rows]
        axes.set_xticks(places[::-step], names[::-step], rotation=30, ha="right")
        axes.set(xlim=(-0.5, len(rows) - 0.5), ylabel=_label(axis, 30))
        axes.grid(axis="y", alpha=0.25)

    return Plot(caption, draw)


def scatter(caption: str, x: Floats, y: Floats, *, x_axis: str, y_axis: str, jitter: bool) -> Plot:
    def draw(axes: "Axes") -> None:
        generator = np.random.default_rng(0)
        kept = generator.permutation(len(x))[:_MOST_POINTS]
        steps = np.diff(np.unique(y))
        shift = (
            generator.uniform(-0.12, 0.12, len(kept)) * steps.min() if jitter and len(steps) else 0
        )
        size, alpha = (30, 0.7) if len(kept) < _FEW_POINTS else (12, 0.4)
        axes.scatter(x[kept], y[kept] + shift, s=size, alpha=alpha, color=_COLOURS[0], linewidths=0)
        axes.set(xlabel=_label(x_axis, 40), ylabel=_label(y_axis, 30))
        if jitter and len(steps) == 1:
            axes.set_yticks(np.unique(y))

    if len(x) > _MOST_POINTS:
        caption += f" ({_MOST_POINTS:,} rows at random)"
    return Plot(caption, draw)


def curves(
    caption: str,
    lines: Mapping[str, tuple[Floats, Floats]],
    *,
    x_axis: str,
    y_axis: str,
    steps: str = "default",
    diagonal: bool = False,
    paired: bool = False,
    mark: float | None = None,
) -> Plot:
    """Plot lines with a legend. If `paired`, each two share a colour. `mark` is a place on x."""

    def draw(axes: "Axes") -> None:
        if diagonal:
            axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.8, linestyle="--")
        if mark is not None:
            axes.axvline(mark, color=_GREY, linewidth=0.8, linestyle=":")
        drawn = []
        for index, (x, y) in enumerate(lines.values()):
            turn, colour = divmod(index, 2)[::-1] if paired else divmod(index, len(_COLOURS))
            dash = _DASHES[turn % len(_DASHES)]
            drawn += axes.plot(x, y, color=_COLOURS[colour], linestyle=dash, drawstyle=steps)
        axes.set(xlabel=x_axis, ylabel=y_axis, ylim=(-0.02, 1.02))
        legend = axes.figure.legend(
            drawn,
            ["line"] * len(drawn),
            loc="outside lower center",
            ncols=2,
            frameon=False,
            fontsize=9,
        )
        # Set afterwards, since older versions of matplotlib drop a name that starts with "_".
        for text, name in zip(legend.get_texts(), lines, strict=True):
            text.set_text(_label(name))

    return Plot(caption, draw, height=3.1 + 0.11 * len(lines))
