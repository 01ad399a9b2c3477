"""The three pictures of a group. They take their colours from the page's style sheet."""

import math
from collections.abc import Container, Iterable
from datetime import UTC, datetime

import numpy as np
import polars as pl
from markupsafe import Markup

from votesift.report.charts import round_ticks
from votesift.report.periods import DAY, HOUR, WEEK, start_of_period
from votesift.report.phrases import told_apart
from votesift.report.portraits import Portrait
from votesift.report.templating import render

_RADIUS = 150  # of the graph's circle, in a picture 440 wide
_MATRIX_SIDE = 365
_GUTTER = 8  # between members and outsiders
_LARGEST_CELL = 34
_MOST_BARS = 60
_PERIOD_NAMES = {HOUR: "hour", 6 * HOUR: "6 hours", DAY: "day", WEEK: "week"}
_TIME_LABELS = 4


def graph(portrait: Portrait, possible_members: Container[str]) -> Markup:
    """The drawn hosts on a circle, with a line from each member to those that it met."""
    member = portrait.hosts["member"].to_numpy()
    # Members are centred on the left and outsiders on the right, an empty seat apart.
    seat = np.arange(len(member)) + ~member
    degrees = 180 - (seat - (member.sum() - 1) / 2) * 360 / (len(member) + 2)
    x, y = (_RADIUS * along(np.radians(degrees)) for along in (np.cos, np.sin))
    heaviest = max(portrait.pairs["met"], default=1)
    edges = [
        {
            "kind": "agreed" if equal == met else "mixed" if 2 * equal >= met else "differed",
            "ends": f"{a} {b}",
            "path": f"M{x[a]:.0f} {y[a]:.0f}Q{(x[a] + x[b]) / 5:.0f} {(y[a] + y[b]) / 5:.0f} "
            f"{x[b]:.0f} {y[b]:.0f}",
            "width": round(0.5 + 1.3 * math.sqrt(met / heaviest), 1),
        }
        for a, b, met, equal in portrait.pairs.select("a", "b", "met", "equal").rows()
        if member[a]
    ]
    nodes = _labelled(portrait).with_columns(degrees=degrees.round(1), on_left=x < 0).to_dicts()
    return render(
        "charts/graph.svg", nodes=nodes, edges=edges, possible=possible_members, radius=_RADIUS
    )


def matrix(portrait: Portrait) -> Markup:
    """How often each two drawn hosts coincided, members first."""
    rate = pl.col("coincided") / pl.col("met")
    level = (rate >= 0.5).cast(pl.Int8) + (rate >= 0.9) + (rate == 1)
    member = portrait.hosts["member"].to_numpy()
    cell = min(_LARGEST_CELL, _MATRIX_SIDE // len(member))
    inside, outside = cell * member.sum(), cell * (~member).sum()
    return render(
        "charts/matrix.svg",
        hosts=_labelled(portrait).to_dicts(),
        cell=cell,
        edges=(cell * np.arange(len(member)) + _GUTTER * ~member).tolist(),
        clusters=[(0, inside), (inside + _GUTTER, outside)],
        pairs=portrait.pairs.select("a", "b", "met", "coincided", level=level).rows(),
    )


def _labelled(portrait: Portrait) -> pl.DataFrame:
    return portrait.hosts.with_columns(
        label=pl.Series(told_apart(portrait.hosts["host"].to_list()))
    )


def time_span(portraits: Iterable[Portrait]) -> tuple[int, int] | None:
    """The first and last hour of any group's votes, so that all timelines share an axis."""
    hours = [hour for portrait in portraits for hour in portrait.hours["hour"]]
    return (min(hours), max(hours)) if hours else None


def timeline(portrait: Portrait, span: tuple[int, int], shortest_period: int = HOUR) -> Markup:
    """The group's wrong results over time, above its members' activity."""
    needed = max(shortest_period, (span[1] - span[0]) / _MOST_BARS)
    length = next((n for n in _PERIOD_NAMES if n >= needed), WEEK * math.ceil(needed / WEEK))
    first, last = pl.select(start_of_period(pl.lit(pl.Series(span)), length)).to_series()
    count = (last - first) // length + 1
    bars = (
        portrait.hours.group_by(place=(pl.col("hour") - first) // length)
        .agg(pl.col("votes", "won", "lost").sum())
        .sort("place")
        .to_dicts()
    )

    def label(place: int) -> str:
        start = datetime.fromtimestamp(first + place * length, UTC)
        return f"{start:%Y-%m-%d}" if length >= DAY else f"{start:%b} {start.day}, {start:%H:%M}"

    highest = max((bar["won"] + bar["lost"] for bar in bars), default=0)
    return render(
        "charts/timeline.html",
        bars=[{**bar, "label": label(bar["place"])} for bar in bars],
        count=count,
        period=_PERIOD_NAMES.get(length, f"{length // WEEK} weeks"),
        ticks=round_ticks(0, max(highest, 3), most=3) if highest else [],
        labels=[(n, label(n)) for n in range(0, count, math.ceil(count / _TIME_LABELS))],
    )
