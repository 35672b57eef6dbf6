"""The one matplotlib renderer. Saved charts ignore the user's style, and leave it as it was."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from howsure.display.chart import Area, Axis, Chart, Curve, Dots, Intervals, Layer, Marker
from howsure.display.fonts import add_fallback_fonts
from howsure.display.formats import printable, printed_length, shortened, significant

WIDTH = 8.0
_INK, _MUTED, _FAINT, _AMBER = "#1b2430", "#556070", "#e2e6eb", "#8a4b00"
_MAX_NAME_LENGTH = 30
# Sizes in inches, for laying a chart out without drawing it twice.
_CHARACTER, _LINE = 0.076, 0.22
# Text stays text: users' "$" starts no formula, and an SVG's words can be selected and read aloud.
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_SAVING: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "howsure", "pdf.fonttype": 42}
# Saving changes global settings for a moment, and matplotlib's fonts are not safe across threads.
_ONE_AT_A_TIME = threading.Lock()

# Okabe and Ito's colours, each with its own dashes and marker so that greyscale reads too.
_PENS: list[tuple[str, Any, str]] = [
    ("#0b62a4", "solid", "o"),
    ("#c85200", (0, (5, 2)), "s"),
    ("#5f6b7a", (0, (1, 1.6)), "^"),
    ("#00875f", (0, (6, 2, 1, 2)), "D"),
    ("#b0548c", (0, (3, 1, 1, 1, 1, 1)), "v"),
    ("#b88400", (0, (10, 3)), "P"),
    ("#3f9fd8", (0, (2, 2)), "X"),
    ("#1b2430", (0, (8, 2, 3, 2)), "*"),
]
_ROLES = {"main": 0, "supported": 0, "second": 1, "refuted": 1, "third": 2, "undecided": 2}


def as_image(charts: Sequence[Chart], kind: str, width: float = WIDTH) -> bytes:
    """The charts one above another, as a png, svg or pdf."""
    buffer = io.BytesIO()
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SAVING)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure()
        lay_out(charts, figure, width)
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        figure.savefig(buffer, format=kind, dpi=200, facecolor="white", metadata=undated)
    return buffer.getvalue()


def lay_out(charts: Sequence[Chart], figure: Figure, width: float = WIDTH) -> list[Axes]:
    """Size `figure` for the charts and draw them on it, each with its legend beneath."""
    warning = next((chart.warning for chart in charts if chart.warning), "")
    layouts = [_Layout.of(chart, "" if i else warning, width) for i, chart in enumerate(charts)]
    top = height = sum(layout.above + layout.plot + layout.below for layout in layouts)
    figure.set_size_inches(width, height)
    panels = []
    for chart, layout in zip(charts, layouts, strict=True):
        bottom, across = top - layout.above - layout.plot, width - layout.left - 0.4
        ax = figure.add_axes(
            (layout.left / width, bottom / height, across / width, layout.plot / height)
        )
        corner = (0.2 - layout.left) / across
        _draw_plot(chart, ax, across)
        _draw_title(ax, layout.title, layout.warning, corner)
        _draw_legend(
            ax, loc="upper left", bbox_to_anchor=(corner, -0.6 / layout.plot), ncols=layout.columns
        )
        top = bottom - layout.below
        add_fallback_fonts(ax)
        panels.append(ax)
    return panels


def draw(chart: Chart, ax: Axes) -> None:
    """Draw on the caller's own axes, keeping within them."""
    across = ax.get_window_extent().width / ax.figure.dpi
    _draw_plot(chart, ax, across)
    _draw_title(ax, _wrapped(chart.title, across), _wrapped(chart.warning, across, _CHARACTER), 0)
    _draw_legend(ax, loc="best")
    add_fallback_fonts(ax)


class _Layout(NamedTuple):
    """The inches that one chart needs."""

    title: str
    warning: str
    left: float
    above: float
    plot: float
    below: float
    columns: int

    @classmethod
    def of(cls, chart: Chart, warning: str, width: float) -> "_Layout":
        title = _wrapped(chart.title, width - 0.4)
        warning = _wrapped(warning, width - 0.4, _CHARACTER)
        labels = [label for layer in chart.layers if (label := _label(layer, chart))]
        entry = max(map(printed_length, labels), default=0) * _CHARACTER * 0.92 + 0.65
        columns = max(min(int((width - 0.3) / entry), len(labels)), 1)
        names = [_name(name, width) for name in chart.y.names]
        if names:
            left = 0.4 + max(map(printed_length, names)) * _CHARACTER
        else:
            left = 0.55 if chart.y.kind == "bare" else 0.6 + _tick_length(chart.y) * _CHARACTER
        plot = max(0.24 * len(names) + 0.3, 1.3) if names else min(3.1, 0.55 * width)
        below = 0.75 + _LINE * math.ceil(len(labels) / columns)
        above = 0.32 + 0.24 * len(title.splitlines()) + _LINE * len(warning.splitlines())
        return cls(title, warning, left, above, plot, below, columns)


def _wrapped(text: str, inches: float, character: float = 0.102) -> str:
    text = printable(text)
    return textwrap.fill(text, _characters_in(max(int(inches / character), 20), text))


def _name(name: str, inches: float) -> str:
    name = printable(name)
    return shortened(name, _characters_in(_MAX_NAME_LENGTH if inches > 4.5 else 16, name))


def _characters_in(room: int, text: str) -> int:
    """How many characters like those of `text` fit in the room of so many Latin ones."""
    return room * len(text) // printed_length(text) if text else room


def _tick_length(axis: Axis) -> int:
    """About how many characters its longest tick label will have."""
    if axis.limits is None or axis.log:
        return 7
    low, high = axis.limits
    return max(len(_tick(axis, value, (high - low) / 5)) for value in (low, 0.9 * high + 0.1 * low))


def _tick(axis: Axis, value: float, step: float) -> str:
    """A tick's label, with the digits that tell it from a neighbour `step` away."""
    digits = max(math.floor(math.log10(abs(value) or 1)) - math.floor(math.log10(step or 1)) + 1, 1)
    value = float(f"{value:.{digits}g}") if abs(value) > step / 100 else 0.0
    if axis.kind != "rate":
        return significant(value, max(digits, 9))
    if 0 < abs(value) < 1e-6:
        power, name = (9, "billion") if abs(value) >= 1e-9 else (12, "trillion")
        return f"{significant(10**power * value, digits)} per {name}"
    return f"{significant(100 * value, digits)}%"


def _label(layer: Layer, chart: Chart) -> str:
    label = printable(layer.label)
    if isinstance(layer, Marker) and (limits := (chart.x if layer.upright else chart.y).limits):
        sides = ("left", "right") if layer.upright else ("bottom", "top")
        if not limits[0] <= layer.at <= limits[1]:
            return f"{label} (off the {sides[layer.at > limits[1]]})"
    return label


def _draw_title(ax: Axes, title: str, warning: str, x: float) -> None:
    pad = 12 + 72 * _LINE * len(warning.splitlines())
    ax.set_title(title, x=x, y=1, ha="left", pad=pad, size=12, weight="bold", color=_INK, **_PLAIN)
    if warning:
        ax.annotate(
            warning,
            (x, 1),
            xytext=(0, 8),
            xycoords="axes fraction",
            textcoords="offset points",
            va="bottom",
            size=10,
            linespacing=1.4,
            color=_AMBER,
            **_PLAIN,
        )


def _draw_legend(ax: Axes, **placing: Any) -> None:
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        legend = ax.legend(
            handles, [""] * len(labels), frameon=False, fontsize=9.5, borderaxespad=0, **placing
        )
        # The labels go in afterwards, when they can no longer be taken for formulas.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label.lstrip(), color=_INK, **_PLAIN)


def _draw_plot(chart: Chart, ax: Axes, across: float) -> None:
    for axis, set_scale in ((chart.x, ax.set_xscale), (chart.y, ax.set_yscale)):
        if axis.log:
            set_scale("log")
    for layer in chart.layers:
        label = _label(layer, chart)
        # matplotlib leaves a label that starts with "_" out of the legend.
        _draw_layer(layer, ax, f" {label}" if label else "_")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["bottom", "left"]].set_color(_MUTED)
    ax.spines["left"].set_visible(chart.y.kind != "bare" and not chart.y.names)
    ax.tick_params(color=_MUTED, labelcolor=_INK, labelsize=9.5)
    ax.set_axisbelow(True)
    room = across / ((_tick_length(chart.x) + 4) * _CHARACTER)
    _draw_axis(chart.x, ax.xaxis, ax.set_xlim, int(min(max(room, 2), 7)), across)
    _draw_axis(chart.y, ax.yaxis, ax.set_ylim, 6, across)
    if chart.y.kind != "bare":
        ax.grid(axis="x" if chart.y.names else "y", color=_FAINT, linewidth=0.8)


def _draw_axis(axis: Axis, drawn: Any, set_limits: Any, ticks: int, across: float) -> None:
    drawn.set_label_text(printable(axis.label), color=_MUTED, size=10, **_PLAIN)
    if axis.names:
        set_limits(len(axis.names) - 0.4, -0.6)
        names = [_name(name, across) for name in axis.names]
        drawn.set_ticks(range(len(names)), names, **_PLAIN)
        drawn.set_tick_params(length=0)
        return
    if axis.limits:
        set_limits(axis.limits)
    if axis.ticks:
        longest = printed_length(_name(max(axis.ticks, key=len), across))
        most = min(max(int(0.85 * across / ((longest + 4) * _CHARACTER)), 2), 12)
        step = -(-len(axis.ticks) // most)
        places = range(step // 2, len(axis.ticks), step)
        drawn.set_ticks(places, [_name(axis.ticks[each], across) for each in places], **_PLAIN)
        return
    drawn.set_minor_locator(ticker.NullLocator())
    low, high = drawn.get_view_interval()
    if axis.log:
        within = (1.0,) if high > 100 * low else (1.0, 2.0, 5.0)
        locator: ticker.Locator = ticker.LogLocator(subs=within, numticks=ticks + 2)
    else:
        whole = axis.kind == "number" and high - low > 3
        locator = ticker.MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=whole)
    values = np.array([] if axis.kind == "bare" else locator.tick_values(low, high))
    steps = values if axis.log else np.full(len(values), np.diff(values).max(initial=0) * 1.01)
    slack = 0 if axis.log else (high - low) * 1e-6
    shown = (values >= low - slack) & (values <= high + slack)
    labels = [_tick(axis, *each) for each in zip(values[shown], steps[shown], strict=True)]
    drawn.set_major_locator(ticker.FixedLocator(list(values[shown])))
    drawn.set_major_formatter(ticker.FixedFormatter(labels))


def _draw_layer(layer: Layer, ax: Axes, label: str) -> None:
    if isinstance(layer, Marker):
        line = ax.axvline if layer.upright else ax.axhline
        line(layer.at, color=_INK, linewidth=1.1, linestyle=(0, (6, 2, 1, 2)), label=label)
        return
    pen = layer.style if isinstance(layer.style, int) else _ROLES[layer.style]
    colour, dashes, marker = _PENS[pen % len(_PENS)]
    match layer:
        case Curve():
            ax.plot(
                layer.x,
                layer.y,
                color=colour,
                linestyle=dashes,
                linewidth=2.2 if layer.style == "main" else 1.7,
                drawstyle="steps-mid" if layer.steps else "default",
                zorder=2.5 if layer.style == "main" else 2,
                label=label,
            )
        case Area():
            ax.fill_between(
                np.asarray(layer.x),
                np.asarray(layer.bottom),
                np.asarray(layer.top),
                color=colour,
                alpha=0.22,
                linewidth=0,
                step="mid" if layer.steps else None,
                label=label,
            )
        case Dots():
            size = 6 if np.size(layer.x) < 100 else 2.5
            ax.plot(layer.x, layer.y, marker, color=colour, ms=size, zorder=3, label=label)
        case Intervals():
            values = layer.position, layer.low, layer.high, layer.centre
            position, low, high, centre = np.atleast_1d(*values)
            few = len(position) <= 40 and position.max(initial=0) <= 40
            bars = ax.vlines if layer.upright else ax.hlines
            bars(position, low, high, color=colour, lw=2.2 if few else 1, alpha=1 if few else 0.6)
            x, y = (position, centre) if layer.upright else (centre, position)
            ax.plot(x, y, marker, color=colour, ms=6 if few else 2.5, zorder=3, label=label)
