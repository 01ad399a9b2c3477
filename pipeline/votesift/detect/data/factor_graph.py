"""Sort workunits into those that need the full likelihood, the unanimous ones, and repeats."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from votesift.detect.data.arrays import (
    Flags,
    Floats,
    Ints,
    compiled,
    in_pieces,
    rows_of,
    scramble,
    starts_of,
)
from votesift.detect.data.layout import MOST_VOTERS, Layout, lay_out
from votesift.detect.data.votes import VoteData

_RUN_LIMIT = 3  # workunits of one run that count, beyond those that chance would bring together
_SAMPLE, _MOST_PLANNED = 500_000, 16
_RISKY = 0.003  # odds that every voter erred, above which unanimity is not taken at face value


# A longer host-day is cut in pieces, which keeps its product of messages within a float's range.
MOST_FACTORS, MOST_UNANIMOUS = 16, 255

NOT_UNANIMOUS, RARE, USUAL = -1, 0, 1  # what the voters of a workunit agree on


class Unanimous(NamedTuple):
    start: Ints  # these two cover the whole log
    host: Ints
    kind: Ints  # by workunit
    cell: Ints


@dataclass(frozen=True)
class UnanimousCounts:
    by_host: Floats  # host x kind
    by_size: Floats  # cell x voters
    by_kind: Floats  # cell x kind

    def activity(self) -> tuple[Floats, float]:
        """Each host's unanimous votes, and how often two hosts meet, per product of their votes."""
        votes, voters = self.by_host.sum(1), np.arange(self.by_size.shape[1])
        pairs = float(self.by_size.sum(0) @ (voters * (voters - 1)))
        return votes, pairs / max(float(votes.sum()), 1) ** 2


class HostDays(NamedTuple):
    """The host-days in which a host took part in a factor, in the order of hosts."""

    host_start: Ints  # host -> its first host-day
    start: Ints  # host-day -> its first entry in `vote`
    vote: Ints  # of the factors
    unanimous: Ints  # host-day x 2: its unanimous votes, those for its favourite answer second
    other_unanimous: Floats  # host x 2: the unanimous votes outside these host-days
    trusted: Flags  # by host


@dataclass(frozen=True)
class FactorGraph:
    data: VoteData
    layout: Layout
    unanimous: Unanimous
    unanimous_counts: UnanimousCounts
    host_days: HostDays
    host_day_count: float  # those without a factor included
    repeats: Flags  # by workunit: left out as a repeat


def build_graph(data: VoteData) -> FactorGraph:
    answers = data.answers
    checked = np.zeros(len(data.size), np.bool_)
    checked[data.workunit_of(np.flatnonzero(data.checked))] = True
    repeats = _repeats(data) & ~checked
    used = ((data.size > 1) | checked) & ~repeats

    label = answers.label[data.start[:-1]]
    kind = np.where(label == answers.usual, np.int8(USUAL), np.int8(RARE))
    plain = ((label == answers.count) | (kind == USUAL)) & (data.size <= MOST_VOTERS)
    loss_odds = data.opposed / (data.compared - data.opposed + 1)
    risky = data.product_by_workunit(loss_odds) > _RISKY
    is_unanimous = used & data.unanimous & plain & ~checked & ~risky
    kind[~is_unanimous] = NOT_UNANIMOUS

    unanimous = Unanimous(data.start, data.host, kind, data.cell)
    layout = lay_out(data, np.flatnonzero(used & ~is_unanimous))
    host_days, counts, host_day_count = _find_host_days(data, layout, unanimous)
    return FactorGraph(data, layout, unanimous, counts, host_days, host_day_count, repeats)


def _repeats(data: VoteData) -> Flags:
    """Hosts fetch work in batches, so the same few meet again and again on one day.

    Such a run shares its causes, so only its first workunits count, whatever their outcome.
    """
    repeats = np.zeros(len(data.size), np.bool_)
    if data.answers.few:
        return repeats
    day = data.period[data.start[:-1]] * data.timed
    run = _first_voters(data) + scramble(day)
    ordered = np.sort(run)
    long_runs = ordered[_RUN_LIMIT:][ordered[_RUN_LIMIT:] == ordered[:-_RUN_LIMIT]]
    if not len(long_runs):
        return repeats

    runs = pl.DataFrame({"run": run, "day": day}).with_row_index("workunit")
    runs = runs.with_columns(that_day=pl.len().over("day"))
    runs = runs.filter(pl.col("run").is_in(pl.Series(np.unique(long_runs)).implode()))
    runs = runs.with_columns(place=pl.int_range(pl.len()).over("run"))
    workunits = runs["workunit"].to_numpy().astype(np.int64)
    by_chance = runs["that_day"].to_numpy() * _chance_of_replica_set(data, workunits)
    repeats[workunits] = runs["place"].to_numpy() >= _RUN_LIMIT + 2 * by_chance
    return repeats


def _first_voters(data: VoteData) -> Ints:
    """By workunit: a hash of the voters that it had before a dispute added more.

    Otherwise a run would lose its agreements and keep its disputes, which inflates every rate.
    """
    voters = data.replica_set.copy()
    if data.timed:
        sizes = np.zeros((data.strata.count, _MOST_PLANNED + 1))
        sample = np.flatnonzero(data.unanimous[:_SAMPLE] & (data.size[:_SAMPLE] <= _MOST_PLANNED))
        np.add.at(sizes, (data.strata.of[sample], data.size[sample]), 1)
        planned = sizes[:, 2:].argmax(1) + 2
        grown = np.flatnonzero(~data.unanimous & (data.size > planned[data.strata.of]))
        rows, place = rows_of(data.start, grown)
        by_time = rows[np.argsort(place << 32 | data.second[rows], kind="stable")]
        late = rows - data.start[grown][place] >= planned[data.strata.of[grown]][place]
        np.subtract.at(voters, grown[place[late]], scramble(data.host[by_time[late]]))
    return voters


def _chance_of_replica_set(data: VoteData, workunits: Ints) -> Floats:
    """The chance that hosts drawn by their activity are exactly each workunit's voters."""
    rows, place = rows_of(data.start, workunits)
    share = data.votes[data.host[rows]] / len(data.host)
    drawn_before = rows - data.start[workunits][place]
    mean_share = (np.bincount(place, share) / data.size[workunits])[place]
    draws = (drawn_before + 1) * share / (1 - drawn_before * mean_share)
    chance: Floats = np.exp(np.bincount(place, np.log(draws)).clip(max=0))
    return chance


def _find_host_days(
    data: VoteData, layout: Layout, unanimous: Unanimous
) -> tuple[HostDays, UnanimousCounts, float]:
    key = layout.factors.host.astype(np.int64) << 32 | data.period[layout.row]
    vote = pl.DataFrame({"key": key}).select(pl.arg_sort_by("key", maintain_order=True))
    order = vote.to_series().to_numpy().astype(np.int64)
    first = np.flatnonzero(np.diff(key[order], prepend=-1))
    keys, factors = key[order[first]], np.diff(first, append=len(key))

    host_start = starts_of(np.bincount(keys >> 32, minlength=data.hosts)).astype(np.int32)
    favours_usual, days = data.answers.favourite == data.answers.usual, keys.astype(np.uint32)
    cells, sizes = data.strata.cells, min(int(data.size.max()), MOST_VOTERS) + 1

    def count(first: int, last: int) -> tuple[Ints, ...]:
        shapes = ((len(keys), 2), (data.hosts, 2), (cells, sizes), (cells, 2))
        counts = tuple(np.zeros(shape, np.int32) for shape in shapes)
        _count_unanimous(
            unanimous, first, last, data.period, host_start, days, favours_usual, *counts
        )
        return counts

    counted = zip(*in_pieces(unanimous.start, count), strict=True)
    in_host_day, by_kind, by_size, kinds = (reduce(np.add, parts) for parts in counted)
    # Votes in factors are a sample of all votes, so they show how long host-days are.
    votes = len(key) + by_kind.sum()
    host_day_count = votes * np.sum(factors / (factors + in_host_day.sum(1))) / max(len(key), 1)

    pieces = -(-factors // MOST_FACTORS)
    piece, host_day = rows_of(starts_of(pieces), np.arange(len(keys)))
    start = first[host_day] + (piece - starts_of(pieces)[host_day]) * MOST_FACTORS
    in_piece = (in_host_day // pieces[:, None]).clip(max=MOST_UNANIMOUS)[host_day]
    host = keys[host_day] >> 32
    favoured = by_kind[:, USUAL] * favours_usual
    other_unanimous = np.stack([by_kind.sum(1) - favoured, favoured], 1) + 0.0
    for column in range(2):
        other_unanimous[:, column] -= np.bincount(host, in_piece[:, column], data.hosts)
    host_days = HostDays(
        host_start=starts_of(np.bincount(host, minlength=data.hosts)),
        start=np.append(start, len(key)),
        vote=order,
        unanimous=in_piece.astype(np.int64),
        other_unanimous=other_unanimous,
        trusted=data.trusted,
    )
    return (
        host_days,
        UnanimousCounts(by_kind + 0.0, by_size + 0.0, kinds + 0.0),
        max(float(host_day_count), len(host_day), 1),
    )


@compiled
def _count_unanimous(
    unanimous: Unanimous,
    first: int,
    last: int,
    period: Ints,
    host_start: Ints,
    host_day_period: Ints,
    favours_usual: Flags,
    in_host_day: Ints,
    by_host: Ints,
    by_size: Ints,
    by_kind: Ints,
) -> None:
    for workunit in range(first, last):
        kind, cell = unanimous.kind[workunit], unanimous.cell[workunit]
        if kind == NOT_UNANIMOUS:
            continue
        by_kind[cell, kind] += 1
        by_size[cell, unanimous.start[workunit + 1] - unanimous.start[workunit]] += 1
        for vote in range(unanimous.start[workunit], unanimous.start[workunit + 1]):
            host = unanimous.host[vote]
            by_host[host, kind] += 1
            host_day, left = host_start[host], host_start[host + 1] - host_start[host]
            while left > 1:
                half = left >> 1
                host_day += half * (host_day_period[host_day + half] <= period[vote])
                left -= half
            if left and host_day_period[host_day] == period[vote]:
                in_host_day[host_day, int(kind == USUAL and favours_usual[host])] += 1
