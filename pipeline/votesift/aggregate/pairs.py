"""The coincidence counts of each pair of hosts that met (Staab and Engel, table 3)."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import dataframely as dy
import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from votesift.aggregate.beta import beta_interval
from votesift.aggregate.meetings import Indices, count_meetings
from votesift.aggregate.partitions import starts
from votesift.tables.pairs import Pairs
from votesift.tables.votes import VoteLog
lazy from votesift.compiling import compiled

BLOCK_PAIRS = 1_000_000
INTERPRETED_STEPS = 20_000  # these take Python less time than it takes to load Numba

_COUNTS = ("host_a_ix", "host_b_ix", "met", "coincided", "equal", "both_in_minority")


def count_pairs(log: VoteLog, hosts: Sequence[int] | None = None) -> dy.LazyFrame[Pairs]:
    """Count, for each pair that met, how often it coincided and how often it agreed.

    `hosts` keeps only the pairs among those host_ix; the majority is still the whole workunit's.
    Pairs are made a block at a time whenever the frame is read, so a filter or a sink never holds
    them all. Time grows with the square of a workunit's voters, and memory does not.
    """
    votes = log.votes.select("workunit_ix", "host_ix", "group", "majority")
    if hosts is not None:
        chosen = pl.Series(np.asarray(hosts, dtype=np.uint32))
        votes = votes.filter(pl.col("host_ix").is_in(chosen.implode()))
    return pairs_among(votes, len(log.hosts))


def pairs_among(votes: pl.LazyFrame, host_count: int) -> dy.LazyFrame[Pairs]:
    """The same for some votes, which keep the order of Votes."""

    def read(
        columns: list[str] | None, keep: pl.Expr | None, most: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        for counts in _blocks(votes.collect(), host_count):
            mean, low, high = beta_interval(counts["coincided"], counts["met"])
            block = counts.with_columns(mean=mean, low=low, high=high)
            if most is not None:
                block, most = block.head(most), most - len(block)
            yield (block if keep is None else block.filter(keep)).select(columns or pl.all())
            if most is not None and most <= 0:
                return

    return Pairs.cast(register_io_source(read, schema=Pairs.create_empty().schema))


def _blocks(votes: pl.DataFrame, host_count: int) -> Iterator[pl.DataFrame]:
    """The counts for one range of `host_a_ix` after another."""
    host, group, majority = (
        votes[name].to_numpy(writable=True) for name in ("host_ix", "group", "majority")
    )
    position = np.arange(len(votes), dtype=np.uint32)
    edges = np.append(np.flatnonzero(starts(votes["workunit_ix"])), len(votes))
    workunit_end = np.repeat(edges[1:].astype(np.uint32), np.diff(edges))
    by_host = np.sort(host.astype(np.uint64) << np.uint64(32) | position).astype(np.uint32)
    votes_before = np.append(0, np.bincount(host, minlength=host_count).cumsum())

    meetings = np.bincount(host, workunit_end - position - 1, host_count).astype(np.int64)
    most_partners = np.minimum(meetings, np.arange(host_count)[::-1])
    pairs_before = np.append(0, most_partners.cumsum())
    cuts = np.flatnonzero(np.diff(pairs_before[:-1] // BLOCK_PAIRS, prepend=-1, append=-1))
    count = count_meetings if len(votes) + meetings.sum() <= INTERPRETED_STEPS else _compiled()
    for first, end in pairwise(cuts):
        own_votes = by_host[votes_before[first] : votes_before[end]]
        room = int(pairs_before[end] - pairs_before[first])
        counts = count(own_votes, host, workunit_end, group, majority, host_count, room)
        yield pl.DataFrame(dict(zip(_COUNTS, counts.T, strict=True)))


@cache
def _compiled() -> Callable[..., Indices]:
    return compiled(count_meetings)
