"""Sums over how many of a workunit's voters belong to a ring, in time quadratic in the voters."""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, compiled, inner
from votesift.detect.data.layout import MOST_VOTERS
from votesift.detect.model.parameters import ALONE, MAJORITY, OUTNUMBERED, UNWITNESSED

NEGLIGIBLE = 1e-3  # a chance of membership below this is not followed into a workunit


class Headcount(NamedTuple):
    member: Floats  # given, by voter: the chance that it is a member
    value: Floats  # given, by number of members
    spread: Floats  # voters so far x members among them -> chance; the last row covers all
    if_member: Floats  # by voter: the expected value if it is a member
    if_outsider: Floats


def make_headcount() -> Headcount:
    room = MOST_VOTERS + 2
    return Headcount(
        np.zeros(room), np.zeros(room), np.zeros((room, room)), np.zeros(room), np.zeros(room)
    )


@inner
def situation(members: int, voters: int) -> int:
    if members == voters:
        return UNWITNESSED
    if 2 * members > voters:
        return MAJORITY
    return ALONE if members == 1 else OUTNUMBERED


@compiled
def count_heads(voters: int, count: Headcount) -> int:
    """Fill `count`, using up its values. Returns the row of `spread` that covers all voters.

    Afterwards `value[0]` is the expected value. Voters who cannot be members cost next to nothing.
    """
    spread, value = count.spread, count.value
    spread[0, 0] = 1.0
    row = 0
    for voter in range(voters):
        member = count.member[voter]
        if member > 0:
            carried = 0.0
            for members in range(row + 1):
                spread[row + 1, members] = carried + spread[row, members] * (1 - member)
                carried = spread[row, members] * member
            row += 1
            spread[row, row] = carried

    as_is, with_one_more = 0.0, 0.0
    for members in range(row + 1):
        as_is += spread[row, members] * value[members]
        if members < voters:
            with_one_more += spread[row, members] * value[members + 1]

    last = row
    for voter in range(voters - 1, -1, -1):
        member = count.member[voter]
        outside, inside = as_is, with_one_more
        if member > 0:
            row -= 1
            outside, inside = 0.0, 0.0
            for members in range(row + 1):
                outside += spread[row, members] * value[members]
                inside += spread[row, members] * value[members + 1]
                value[members] = (1 - member) * value[members] + member * value[members + 1]
        count.if_outsider[voter], count.if_member[voter] = outside, inside
    return last
