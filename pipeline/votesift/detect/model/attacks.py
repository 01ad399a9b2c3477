"""One ring's part in one poll: every reading again, with the ring's members acting together.

For each reading the ring either stays idle or attacks with one of the results. Given that, votes
are independent again but for the head count, on which the chance of an attack depends.
"""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, compiled
from votesift.detect.data.layout import MOST_VOTERS, UNSEEN, Polls
from votesift.detect.model.headcount import NEGLIGIBLE, Headcount, count_heads, situation
from votesift.detect.model.latent_states import MOST_READINGS, RING_COLUMNS, Readings, Tables
from votesift.detect.model.parameters import ALONE, BLIND, COMPUTES, SITUATIONS, SLIPS, Rings

# The columns of a ring's conduct: expected counts, from which its parameters are estimated.
CHANCES = 0  # by situation
ATTACKS = CHANCES + SITUATIONS  # by situation
SHEET = ATTACKS + SITUATIONS  # by share
JOINED, HELD_BACK, SPOILED, IDLE_VOTES, IDLE_SLIPS, AGREEMENTS, EVIDENCE, CONDUCT = range(
    SHEET + 3, SHEET + 11
)

_IDLE = -1
_STRAY = 1e-5  # chance that an outsider's slip lands on a ring's rare result
_IMMATERIAL = 1e-5  # a term below this share of the likelihood changes no message that matters


class Sums(NamedTuple):
    """A poll's likelihood, split by reading, and what it would be if one voter were different."""

    weight: Floats  # by reading
    reply: Floats  # voter x share: if it were an outsider who surely computes, slips or is blind
    as_member: Floats  # by voter


class Cast(NamedTuple):
    """Room to work on one ring."""

    chance: Floats  # by voter: of being a member
    outsider: Floats  # voter x share: its nature, times the chance of not being a member
    attack: Floats  # by number of members
    slip: Floats  # by voter, as are the rest
    computed: Floats
    member: Floats
    either: Floats


def make_sums() -> Sums:
    return Sums(np.zeros(MOST_READINGS), np.zeros((MOST_VOTERS, 3)), np.zeros(MOST_VOTERS))


def make_cast() -> Cast:
    room = MOST_VOTERS + 1
    return Cast(np.zeros(room), np.zeros((room, 3)), *(np.zeros(room) for _ in range(5)))


@compiled
def weigh_ring(
    polls: Polls,
    poll: int,
    ring: int,
    rings: Rings,
    tables: Tables,
    cavity: Floats,
    readings: Readings,
    count: int,
    cast: Cast,
    heads: Headcount,
    sums: Sums,
    conduct: Floats,
    faked: Floats,
) -> float:
    """Fill `sums`, the ring's `conduct` and who `faked`, unnormalised; return the likelihood."""
    begin, era, slots = polls.start[poll], polls.era[poll], polls.slots[poll]
    voters = polls.start[poll + 1] - begin
    planned = polls.planned[poll]
    for voter in range(voters):
        chance = np.float64(cavity[begin + voter, RING_COLUMNS + ring])
        cast.chance[voter] = chance if chance > NEGLIGIBLE else 0.0
        favoured = polls.label[begin + voter] == rings.favourite[ring]
        for share in range(3):
            lone = tables.lone[ring, era, share] * (share != BLIND or favoured)
            left = readings.nature[voter, share] - cast.chance[voter] * lone
            cast.outsider[voter, share] = max(left, 1e-15 * (share != BLIND))
            sums.reply[voter, share] = 0.0
        sums.as_member[voter] = faked[voter] = 0.0
        attack = planned * rings.attack[ring, situation(voter + 1, voters)]
        attack += (1 - planned) * rings.attack[ring, ALONE]
        cast.attack[voter + 1] = attack * rings.activity[ring, era]
    conduct[:] = 0.0

    total = 0.0
    for reading in range(count):
        sums.weight[reading] = 0.0
        for place in range(_IDLE, slots + 1):
            fake = UNSEEN if place == slots else place
            weight = _weigh_move(
                polls, poll, ring, rings, tables, readings, reading, fake, total,
                cast, heads, sums, conduct, faked,
            )  # fmt: skip
            sums.weight[reading] += weight
            total += weight
    return total


@compiled
def _sheet_chances(
    polls: Polls, poll: int, ring: int, rings: Rings, readings: Readings, correct: int, fake: int
) -> tuple[float, float, float]:
    """The chance that the sheet holds this result: because it is right, by a slip, and blindly."""
    rare = readings.slip_to.shape[1] - 1
    if fake != UNSEEN:
        label = readings.slot_label[fake]
        slip = 0.0 if fake == correct else readings.slip_to[correct, label]
        blind = label == rings.favourite[ring]
    else:
        slip, blind = 1.0, True
        for slot in range(polls.slots[poll]):
            label = readings.slot_label[slot]
            if label != rare:
                slip -= readings.slip_to[correct, label]
                blind &= label != rings.favourite[ring]
    return (
        rings.sheet[ring, COMPUTES] * (fake == correct),
        rings.sheet[ring, SLIPS] * max(slip, 0.0),
        rings.sheet[ring, BLIND] * blind,
    )


@compiled
def _weigh_move(
    polls: Polls,
    poll: int,
    ring: int,
    rings: Rings,
    tables: Tables,
    readings: Readings,
    reading: int,
    fake: int,
    so_far: float,
    cast: Cast,
    heads: Headcount,
    sums: Sums,
    conduct: Floats,
    faked: Floats,
) -> float:
    """Add one reading with one move of the ring: idle, or an attack with the result `fake`."""
    begin = polls.start[poll]
    voters = polls.start[poll + 1] - begin
    correct, tripped = readings.correct[reading], readings.tripped[reading]
    weight, join, own_slip = readings.prior[reading], 0.0, rings.slip[ring]
    right, slipped, blind, exclusive = 0.0, 0.0, 0.0, False
    if fake != _IDLE:
        right, slipped, blind = _sheet_chances(polls, poll, ring, rings, readings, correct, fake)
        weight *= right + slipped + blind
        if weight == 0:
            return 0.0
        join, own_slip = rings.join[ring], rings.spoil[ring]
        rare = readings.slip_to.shape[1] - 1
        exclusive = fake != UNSEEN and fake != correct and readings.slot_label[fake] == rare
        if exclusive:
            slips = readings.rare_slips[correct]
            weight *= tables.normaliser[slips - readings.slot_size[fake]] / tables.normaliser[slips]

    least = 1.0
    for voter in range(voters):
        on_sheet = polls.slot[begin + voter] == fake
        slip = _STRAY if exclusive and on_sheet else readings.slip[correct, voter]
        computed = readings.hit[reading, voter] + tripped * slip
        member = join * on_sheet + (1 - join) * ((1 - own_slip) * computed + own_slip * slip)
        either = (
            cast.outsider[voter, COMPUTES] * computed
            + cast.outsider[voter, SLIPS] * slip
            + cast.outsider[voter, BLIND]
            + cast.chance[voter] * member
        )
        cast.slip[voter], cast.computed[voter] = slip, computed
        cast.member[voter], cast.either[voter] = member, either
        weight *= either
        least = min(least, either)
    if weight <= _IMMATERIAL * least * so_far:
        return 0.0

    for voter in range(voters):
        heads.member[voter] = cast.chance[voter] * cast.member[voter] / cast.either[voter]
    for members in range(voters + 1):
        heads.value[members] = 1 - cast.attack[members] if fake == _IDLE else cast.attack[members]
    row = count_heads(voters, heads)

    for voter in range(voters):
        others = weight / cast.either[voter]
        outside, inside = others * heads.if_outsider[voter], others * heads.if_member[voter]
        sums.reply[voter, COMPUTES] += outside * cast.computed[voter]
        sums.reply[voter, SLIPS] += outside * cast.slip[voter]
        sums.reply[voter, BLIND] += outside
        sums.as_member[voter] += inside * cast.member[voter]
        inside *= cast.chance[voter]
        own_slips = inside * (1 - join) * own_slip * cast.slip[voter]
        if fake == _IDLE:
            conduct[IDLE_VOTES] += inside * cast.member[voter]
            conduct[IDLE_SLIPS] += own_slips
        else:
            joined = inside * join * (polls.slot[begin + voter] == fake)
            conduct[JOINED] += joined
            conduct[HELD_BACK] += inside * cast.member[voter] - joined
            conduct[SPOILED] += own_slips
            faked[voter] += joined * (fake != correct)

    planned = polls.planned[poll]
    for members in range(1, row + 1):
        held, attack = situation(members, voters), cast.attack[members]
        mass = weight * heads.spread[row, members] * (1 - attack if fake == _IDLE else attack)
        as_planned = planned * rings.attack[ring, held] * rings.activity[ring, polls.era[poll]]
        # The move was made either at this size, or before a dispute added replicas.
        part = (planned - as_planned) / (1 - attack) if fake == _IDLE else as_planned / attack
        conduct[CHANCES + held] += mass * part
        conduct[CHANCES + ALONE] += mass * (1 - part)
        if fake != _IDLE:
            conduct[ATTACKS + held] += mass * part
            conduct[ATTACKS + ALONE] += mass * (1 - part)
            conduct[AGREEMENTS] += mass * (exclusive and readings.slot_size[fake] > 1)
    weight *= heads.value[0]
    if fake != _IDLE:
        portion = weight / (right + slipped + blind)
        conduct[SHEET + COMPUTES] += portion * right
        conduct[SHEET + SLIPS] += portion * slipped
        conduct[SHEET + BLIND] += portion * blind
    return float(weight)
