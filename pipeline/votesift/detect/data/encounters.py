"""Plain counts of what a group's members did in each workunit, which anyone can check by hand."""

from typing import Any

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints, compiled
from votesift.detect.data.votes import VoteData

_COLUMNS = ("workunit", "ring", "voters", "held", "apart", "equal_pairs", "lost")

WITNESSED = pl.col("held") < pl.col("voters")
ALONE = WITNESSED & (pl.col("held") == 1)
SEVERAL = WITNESSED & (pl.col("held") > 1)
MAJORITY = WITNESSED & (2 * pl.col("held") > pl.col("voters"))
AGREED_APART = pl.col("apart") > 1


def encounters(data: VoteData, groups: list[Ints]) -> pl.DataFrame:
    """One row for each workunit and group with a member in it.

    `ring` is the group's place in `groups`, `held` its replicas, and `apart` the most members that
    share a result which no outsider gave.
    """
    ring_of = np.full(data.hosts, -1, np.int16)
    for ring, members in enumerate(groups):
        ring_of[members] = ring
    table = np.empty((len(_COLUMNS), data.votes[ring_of >= 0].sum()), np.int32)
    room = np.zeros((2, int(data.size.max())), np.int64)
    seen = np.full(len(groups), -1, np.int64)
    rows = _count(data.start, data.host, data.group, data.accepted, ring_of, room, seen, table)
    return pl.DataFrame(dict(zip(_COLUMNS, table[:, :rows], strict=True)))


@compiled
def _count(
    start: Ints,
    host: Ints,
    group: Ints,
    accepted: Flags,
    ring_of: Ints,
    room: Ints,
    seen: Ints,
    table: Ints,
) -> int:
    members, outsiders, row = room[0], room[1], 0
    for workunit in range(len(start) - 1):
        begin, end = start[workunit], start[workunit + 1]
        for first in range(begin, end):
            ring = ring_of[host[first]]
            if ring < 0 or seen[ring] == workunit:
                continue
            seen[ring] = workunit
            held, apart, equal_pairs, lost, decided = 0, 0, 0, 0, False
            for vote in range(begin, end):
                decided |= accepted[vote]
                if ring_of[host[vote]] == ring:
                    held += 1
                    lost += not accepted[vote]
                    equal_pairs += members[group[vote]]
                    members[group[vote]] += 1
                else:
                    outsiders[group[vote]] += 1
            for vote in range(begin, end):
                if outsiders[group[vote]] == 0:
                    apart = max(apart, members[group[vote]])
                members[group[vote]] = outsiders[group[vote]] = 0
            values: tuple[Any, ...] = (
                workunit,
                np.int64(ring),
                end - begin,
                held,
                apart,
                equal_pairs,
                lost * decided,
            )
            for column, value in enumerate(values):
                table[column, row] = value
            row += 1
    return row
