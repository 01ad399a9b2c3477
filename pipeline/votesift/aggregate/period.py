"""The records that an audit of one period has to read."""

from datetime import UTC, datetime, timedelta

import polars as pl

from votesift.aggregate.names import Names
from votesift.aggregate.reasons import SUCCEEDED
from votesift.aggregate.selection import NO_TIMES, Selection, in_utc
from votesift.errors import InputError

NEWEST = 200  # answers, of which a tenth may be misdated without moving the window
_CLOCK_SLACK = timedelta(days=1)


def settle_window(selection: Selection, records: pl.LazyFrame, names: Names) -> Selection:
    """The same selection, with a start in place of its window.

    That counts back from the newest answer that is neither in the future nor far ahead of the rest.
    The period stays open at its end, so it holds those too.
    """
    if selection.window is None:
        return selection
    end = selection.until
    if end is None:
        if selection.app is not None:
            ids = names.apps.filter(name=selection.app).select("app").collect()["app"]
            of_app = records.filter(pl.col("app").is_in([selection.app, *ids]))
            records = records if of_app.head(1).collect().is_empty() else of_app
        time = pl.col("time")
        times = records.filter(SUCCEEDED).select(time).drop_nulls()
        past = times.filter(time < datetime.now(UTC) + _CLOCK_SLACK)
        newest = past.select(time.top_k(NEWEST)).collect()["time"].to_list()
        newest = sorted(newest or times.select(time.top_k(NEWEST)).collect()["time"], reverse=True)
        if not newest:
            raise InputError(NO_TIMES)
        limit = newest[len(newest) // 10] + max(_CLOCK_SLACK, selection.window / 10)
        end = next(it for it in newest if it <= limit)
    return Selection(end - selection.window, selection.until, None, selection.app)


def workunits_near(selection: Selection, records: pl.LazyFrame) -> pl.Series:
    """Those with a record in the period, or with an answer that has no time."""
    time = pl.coalesce("time", "sent")
    within = pl.all_horizontal(
        True if selection.since is None else time >= in_utc(selection.since),
        True if selection.until is None else time < in_utc(selection.until),
    )
    near = records.filter(within | (SUCCEEDED & pl.col("time").is_null()))
    return near.select(pl.col("workunit").unique()).collect().to_series()
