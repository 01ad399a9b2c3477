"""Hosts that get every replica of a workunit far more often than the scheduler would give them.

Such workunits leave no dissent, so this is all that a log can show of a ring that rigs its pairing.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from votesift.detect.data.arrays import Flags, Floats, Ints, compiled
from votesift.detect.data.leiden import dense_clusters
from votesift.detect.data.votes import VoteData

_MOST_VOTERS = 6
_EXCESS = 4.0  # how many times too often a pair is supposed to meet, when edges are weighed
_MOST_EDGES = 20_000
_LEAST_GAIN, _LEAST_RATIO = 20.0, 5.0
_CLOSED = 0.9  # a group with more of its votes to itself is a class that the project keeps apart
_HOST_BITS, _PERIOD_BITS = 24, 16


class Meetings(NamedTuple):
    """Of the hosts in small unanimous workunits."""

    pairs: Ints  # by workunit
    votes: Floats  # by host
    resolution: float
    edges: pl.DataFrame


def count_meetings(data: VoteData) -> Meetings | None:
    if data.answers.few or data.hosts >> _HOST_BITS:
        return None
    pairs = data.size.clip(max=_MOST_VOTERS + 1).astype(np.uint8)
    pairs = pairs * (pairs - 1) // 2 * (data.unanimous & (pairs <= _MOST_VOTERS))
    keys, votes = np.empty(pairs.sum(dtype=np.int64), np.uint64), np.zeros(data.hosts)
    _list_meetings(data.start, data.host, data.period, pairs, keys, votes)
    keys.sort()
    resolution = (_EXCESS - 1) * 2 * len(keys) / max(votes.sum(), 1) ** 2
    return Meetings(pairs, votes, resolution, _repeated_pairs(keys, votes, resolution))


def find_cliques(
    data: VoteData, meetings: Meetings, taken: Flags
) -> list[tuple[Ints, Ints, float]]:
    """Each group's hosts, the workunits that it had to itself, and how many chance would give."""
    pairs, votes, resolution, edges = meetings
    cliques: list[tuple[Ints, Ints, float]] = []
    for _, hosts in dense_clusters(edges, ~taken, votes, resolution):
        member = np.isin(np.arange(data.hosts), hosts)[data.host]
        held = data.count_by_workunit(member)
        own = np.flatnonzero((held == data.size) & (pairs > 0))
        if data.size[own].sum() > _CLOSED * votes[hosts].sum() or _quarrels(data, held):
            continue
        runs = data.replica_set[own] + data.period[data.start[own]]
        seen, expected = len(np.unique(runs)), _by_chance(data, member, pairs > 0)
        gain = seen * np.log(max(seen, 1) / expected) - seen - len(hosts) * np.log(data.hosts)
        if seen > _LEAST_RATIO * expected and gain > _LEAST_GAIN:
            cliques.append((hosts, own, expected))
    return cliques


def _quarrels(data: VoteData, held: Ints) -> bool:
    """Whether it disputes more among itself than with others, as in an app that no column names.

    Hosts that agree on a fake have nothing to dispute.
    """
    alone, mixed = (held == data.size) & (held > 1), (held > 0) & (held < data.size)
    expected = alone.sum() * (mixed & ~data.unanimous).sum() / max(mixed.sum(), 1)
    return bool((alone & ~data.unanimous).sum() > expected + 3 * np.sqrt(expected + 1))


def _repeated_pairs(keys: NDArray[np.uint64], votes: Floats, resolution: float) -> pl.DataFrame:
    """The pairs that met on the most days beyond their due. Meetings on one day count once."""
    days = np.zeros(len(keys), np.uint16)
    count = _count_days(keys, days)
    pair, weight = keys[:count], days[:count] * np.log(_EXCESS)
    a, b = (pair >> _HOST_BITS).astype(np.int64), (pair & (1 << _HOST_BITS) - 1).astype(np.int64)
    excess = weight - resolution * votes[a] * votes[b]
    strongest = np.sort(np.argsort(-excess, kind="stable")[:_MOST_EDGES])
    return pl.DataFrame({"a": a[strongest], "b": b[strongest], "weight": weight[strongest]})


def _by_chance(data: VoteData, member: Flags, counted: Flags) -> float:
    """Workunits that would fall to members alone, given when they ran and with which software."""
    stratum = data.build[data.start[:-1]].astype(np.int64) * data.strata.cells + data.cell
    stratum = pl.Series(stratum).rank("dense").to_numpy()
    held = np.bincount(stratum, data.count_by_workunit(member))
    share = held / np.bincount(stratum, data.size).clip(1)
    return float(np.sum(share[stratum[counted]] ** data.size[counted])) + 0.1


@compiled
def _list_meetings(
    start: Ints, host: Ints, period: Ints, pairs: Ints, keys: Ints, votes: Floats
) -> None:
    row = 0
    for workunit in range(len(pairs)):
        if not pairs[workunit]:
            continue
        day = np.int64(period[start[workunit]]) & (1 << _PERIOD_BITS) - 1
        for one in range(start[workunit], start[workunit + 1]):
            votes[host[one]] += 1
            for other in range(one + 1, start[workunit + 1]):
                pair = np.int64(host[one]) << _HOST_BITS | np.int64(host[other])
                keys[row] = pair << _PERIOD_BITS | day
                row += 1


@compiled
def _count_days(keys: Ints, days: Ints) -> int:
    """Overwrite the start of the sorted `keys` with the pairs that met on several days."""
    count, first, shift = 0, 0, np.uint64(_PERIOD_BITS)
    while first < len(keys):
        last, distinct = first + 1, 1
        while last < len(keys) and keys[last] >> shift == keys[first] >> shift:
            distinct += keys[last] != keys[last - 1]
            last += 1
        if distinct > 1:
            keys[count], days[count] = keys[first] >> shift, distinct
            count += 1
        first = last
    return count
