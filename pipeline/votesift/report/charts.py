"""Line charts as SVG, to stand alone in a file or to sit inside the page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from votesift.report.templating import render

# Okabe and Ito's colours. The dashes tell the lines apart in print and without colour vision.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2430")
_DASHES = ("none", "7 4", "2 3", "10 3 2 3", "4 4")
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 20, 40, 46
_LEGEND_ROW, _LEGEND_SAMPLE, _LETTER = 20, 50, 6.8


@dataclass(frozen=True)
class Series:
    """One line. Series with the same name share a style and an entry in the legend."""

    name: str
    x: ArrayLike
    y: ArrayLike  # NaN leaves a gap


@dataclass(frozen=True)
class LineChart:
    title: str
    series: Sequence[Series]
    x_label: str = ""
    y_label: str = ""
    y_range: tuple[float, float] | None = None  # widened, if need be, to hold the data
    y_unit: str = ""  # follows each number on the axis


@dataclass(frozen=True)
class _Axis:
    """Round ticks, laid out between two pixels."""

    ticks: list[float]
    start: float
    end: float

    def place(self, values: ArrayLike) -> NDArray[np.float64]:
        span = (self.ticks[0], self.ticks[-1])
        pixels = np.interp(np.asarray(values, float), span, (self.start, self.end))
        return np.asarray(pixels).round(1)

    @property
    def labels(self) -> list[tuple[float, str]]:
        return list(zip(self.place(self.ticks), map("{:,.10g}".format, self.ticks), strict=True))


def line_chart(*charts: LineChart, columns: int = 1, width: int = 640, height: int = 340) -> Markup:
    """A whole SVG document with a panel for each chart; `width` and `height` are a panel's.

    For example, `line_chart(LineChart("Squares", [Series("n²", n, n**2)], x_label="n"))`.
    """
    legends = [_legend(chart, width) for chart in charts]
    legend_rows = max((row + 1 for legend in legends for _, _, row in legend), default=0)
    panel_height = height + legend_rows * _LEGEND_ROW + 8
    panels = [
        {
            "left": number % columns * width,
            "top": number // columns * panel_height,
            "legend": [(name, x, height + 8 + row * _LEGEND_ROW) for name, x, row in legend],
            **_plot(chart, width, height),
        }
        for number, (chart, legend) in enumerate(zip(charts, legends, strict=True))
    ]
    return render(
        "charts/lines.svg",
        title="; ".join(chart.title for chart in charts),
        panels=panels,
        width=width * min(columns, len(charts)),
        height=panel_height * math.ceil(len(charts) / columns),
    )


def round_ticks(low: float, high: float, most: int = 6) -> list[float]:
    """Round numbers that span a range in about `most` steps or fewer."""
    high = high if high > low else low + 1
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * most >= high - low)
    first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    return [number * step for number in range(first, last + 1)]


def _plot(chart: LineChart, width: int, height: int) -> dict[str, object]:
    xs, ys = [line.x for line in chart.series], [line.y for line in chart.series]
    x_axis = _Axis(_ticks_for(xs), _LEFT, width - _RIGHT)
    y_axis = _Axis(_ticks_for([*ys, chart.y_range or ()]), height - _BOTTOM, _TOP)
    styles = {
        name: (_COLOURS[number % len(_COLOURS)], _DASHES[number % len(_DASHES)])
        for number, name in enumerate(_names(chart))
    }
    lines = [
        (line.name, _path(x_axis.place(line.x), y_axis.place(line.y))) for line in chart.series
    ]
    return {"chart": chart, "x": x_axis, "y": y_axis, "styles": styles, "lines": lines}


def _ticks_for(columns: Sequence[ArrayLike]) -> list[float]:
    """An axis of integers, such as rounds, gets no tick between two of them."""
    values = np.concatenate([np.empty(0, int), *map(np.asarray, columns)])
    values = values[np.isfinite(values)]
    ticks = round_ticks(values.min(), values.max()) if values.size else round_ticks(0, 1)
    if np.issubdtype(values.dtype, np.integer):
        return [tick for tick in ticks if math.isclose(tick, round(tick))]
    return ticks


def _path(xs: NDArray[np.float64], ys: NDArray[np.float64]) -> str:
    """Each stretch starts with a step of no length, so that a lone point shows as a dot."""
    steps, drawing = [], False
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        known = not math.isnan(x + y)
        if known:
            steps.append(f"L{x:g} {y:g}" if drawing else f"M{x:g} {y:g}h0")
        drawing = known
    return "".join(steps)


def _names(chart: LineChart) -> list[str]:
    return list(dict.fromkeys(line.name for line in chart.series))


def _legend(chart: LineChart, width: int) -> list[tuple[str, float, int]]:
    """Each name with its left edge and its row."""
    entries, x, row = [], float(_LEFT), 0
    for name in filter(None, _names(chart)):
        room = _LEGEND_SAMPLE + _LETTER * len(name)
        if x > _LEFT and x + room > width:
            x, row = _LEFT, row + 1
        entries.append((name, round(x, 1), row))
        x += room
    return entries
