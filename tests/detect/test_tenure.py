"""Rings that gain and lose members."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nights import DAY, ringed_log
from votesift import audit_frame
from votesift.detect.inference.tenures import _best_spans
from votesift.detect.thresholds import STEP_COST


def months(*rings, waits):
    return pl.concat(
        ringed_log(ring, first=3000 * month, waits=waits) for month, ring in enumerate(rings)
    )


def accused(log):
    return {int(it[1:]) for it in audit_frame(log).hosts.filter(verdict="colluding")["host"]}


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("sizes", [(7, 7, 7, 10), (10, 7, 7, 7), (7, 10, 7, 7)])
def test_members_of_one_month_are_accused_with_the_ring(sizes, waits):
    assert accused(months(*map(range, sizes), waits=waits)) == set(range(10))


def test_a_host_that_breaks_down_alone_has_joined_nothing():
    broken = (pl.col("host") == "h20") & (pl.int_range(pl.len()) > 0.7 * pl.len())
    log = months(*[range(7)] * 3, waits=False)
    assert accused(
        log.with_columns(pl.col("result") + pl.when(broken).then(pl.lit("!")).otherwise(pl.lit("")))
    ) == set(range(7))


@given(st.lists(st.integers(-12, 12), min_size=1, max_size=12))
def test_the_best_span_gains_what_the_best_of_all_spans_does(gains):
    count = len(gains)
    scores = {
        (first, last): sum(gains[first : last + 1]) - STEP_COST * ((first > 0) + (last < count - 1))
        for first in range(count)
        for last in range(first, count)
    }
    votes = pl.DataFrame({"gain": gains, "second": np.arange(count)})
    spans = _best_spans(votes.with_columns(host=0, ring=0, shown=2.0, prior=1e9))
    best = max(scores.values())
    assert spans.is_empty() == (scores[0, count - 1] == best)
    assert all(scores[span] == best for span in spans.select("first", "last").rows())


def test_a_member_of_two_days_is_not_called_honest():
    log = pl.concat(
        [
            ringed_log(range(7)),
            ringed_log(range(8), workunits=100, days=2, first=3000).with_columns(
                pl.col("time") + 28 * DAY
            ),
        ]
    )
    assert audit_frame(log).hosts.filter(host="h7")["verdict"].item() != "honest"
