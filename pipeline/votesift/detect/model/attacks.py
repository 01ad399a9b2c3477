"""One ring's part in one factor: every latent state again, with the ring's members acting together.

For each latent state the ring either stays idle or attacks with one of the results. Given that,
votes are independent again but for the head count, on which the chance of an attack depends.
"""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, inner
from votesift.detect.data.layout import MOST_VOTERS, UNSEEN, Factors
from votesift.detect.model.headcount import NEGLIGIBLE, Headcount, count_heads, situation
from votesift.detect.model.latent_states import (
    MOST_STATES,
    ORDINARY,
    RING_COLUMNS,
    STRAY,
    LatentStates,
    Tables,
)
from votesift.detect.model.parameters import ALONE, COMPUTES, CONSTANT, ERRS, SITUATIONS, Rings

# The columns of a ring's conduct: expected counts, from which its parameters are estimated.
CHANCES = 0  # by situation
ATTACKS = CHANCES + SITUATIONS  # by situation
SHARED_ANSWER = ATTACKS + SITUATIONS  # by share
JOINED, HELD_BACK, SPOILED, IDLE_VOTES, IDLE_ERRORS, AGREEMENTS, EVIDENCE, RING_COUNTS = range(
    SHARED_ANSWER + 3, SHARED_ANSWER + 11
)

_IDLE = -1
_IMMATERIAL = 1e-5  # a term below this share of the likelihood changes no message that matters


class Sums(NamedTuple):
    """A factor's likelihood by latent state, and what it would be if one voter were different."""

    weight: Floats  # by latent state
    message: Floats  # voter x share: if it were an outsider who surely computes, errors or is blind
    as_member: Floats  # by voter


class Cast(NamedTuple):
    """Room to work on one ring."""

    chance: Floats  # by voter: of being a member
    outsider: Floats  # voter x share: its profile, times the chance of not being a member
    attack: Floats  # by number of members
    error: Floats  # by voter, as are the rest
    computed: Floats
    member: Floats
    either: Floats


def make_sums() -> Sums:
    return Sums(np.zeros(MOST_STATES), np.zeros((MOST_VOTERS, 3)), np.zeros(MOST_VOTERS))


def make_cast() -> Cast:
    room = MOST_VOTERS + 1
    return Cast(np.zeros(room), np.zeros((room, 3)), *(np.zeros(room) for _ in range(5)))


@inner
def weigh_ring(
    factors: Factors,
    factor: int,
    ring: int,
    rings: Rings,
    tables: Tables,
    cavity: Floats,
    states: LatentStates,
    count: int,
    cast: Cast,
    heads: Headcount,
    sums: Sums,
    ring_counts: Floats,
    faked: Floats,
) -> float:
    """Fill `sums`, the ring's `ring_counts` and who `faked`, unnormalised; give the likelihood."""
    begin, cell, classes = (
        factors.start[factor],
        factors.cell[factor],
        factors.classes[factor],
    )
    voters = factors.start[factor + 1] - begin
    planned = factors.planned[factor]
    for voter in range(voters):
        chance = 0.0
        for seat in range(tables.seats.shape[1]):
            if tables.seats[factors.host[begin + voter], seat] == ring:
                chance = np.float64(cavity[begin + voter, RING_COLUMNS + seat])
        cast.chance[voter] = chance if chance > NEGLIGIBLE else 0.0
        favoured = factors.label[begin + voter] == rings.favourite[ring]
        for share in range(3):
            lone = tables.lone[ring, cell, share] * (share != CONSTANT or favoured)
            left = states.profile[voter, share] - cast.chance[voter] * lone
            cast.outsider[voter, share] = max(left, 1e-15 * (share != CONSTANT))
            sums.message[voter, share] = 0.0
        sums.as_member[voter] = faked[voter] = 0.0
        attack = planned * rings.attack[ring, situation(voter + 1, voters)]
        attack += (1 - planned) * rings.attack[ring, ALONE]
        cast.attack[voter + 1] = attack * rings.activity[ring, cell]
    ring_counts[:] = 0.0

    total = 0.0
    for state in range(count):
        sums.weight[state] = 0.0
        for place in range(_IDLE, classes + 1):
            fake = UNSEEN if place == classes else place
            weight = _weigh_move(
                factors, factor, ring, rings, tables, states, state, fake, total,
                cast, heads, sums, ring_counts, faked,
            )  # fmt: skip
            sums.weight[state] += weight
            total += weight
    return total


@inner
def _shared_answer_chances(
    factors: Factors,
    factor: int,
    ring: int,
    rings: Rings,
    states: LatentStates,
    correct: int,
    fake: int,
) -> tuple[float, float, float]:
    """The chance that the sheet holds this result: as the right one, by an error, and blindly."""
    rare = states.error_to.shape[1] - 1
    if fake != UNSEEN:
        label = states.class_label[fake]
        error = 0.0 if fake == correct else states.error_to[correct, label]
        constant = label == rings.favourite[ring]
    else:
        error, constant = 1.0, True
        for result_class in range(factors.classes[factor]):
            label = states.class_label[result_class]
            if label != rare:
                error -= states.error_to[correct, label]
                constant &= label != rings.favourite[ring]
    return (
        rings.shared_answer[ring, COMPUTES] * (fake == correct),
        rings.shared_answer[ring, ERRS] * max(error, 0.0),
        rings.shared_answer[ring, CONSTANT] * constant,
    )


@inner
def _weigh_move(
    factors: Factors,
    factor: int,
    ring: int,
    rings: Rings,
    tables: Tables,
    states: LatentStates,
    state: int,
    fake: int,
    so_far: float,
    cast: Cast,
    heads: Headcount,
    sums: Sums,
    ring_counts: Floats,
    faked: Floats,
) -> float:
    """Add one latent state with one move of the ring: idle, or an attack with the result `fake`."""
    begin = factors.start[factor]
    voters = factors.start[factor + 1] - begin
    correct, tripped = states.correct[state], states.tripped[state]
    weight, join, own_error = states.prior[state], 0.0, rings.error[ring]
    right, erred, constant, exclusive = 0.0, 0.0, 0.0, False
    if fake != _IDLE:
        right, erred, constant = _shared_answer_chances(
            factors, factor, ring, rings, states, correct, fake
        )
        weight *= right + erred + constant
        if weight == 0:
            return 0.0
        join, own_error = rings.join[ring], rings.spoil[ring]
        rare = states.error_to.shape[1] - 1
        exclusive = fake != UNSEEN and fake != correct and states.class_label[fake] == rare
        if exclusive and fake in (states.struck[state, 0], states.struck[state, 1]):
            return 0.0  # that result is a fault's
        if exclusive:
            errors = states.rare_errors[state]
            normaliser = tables.normaliser[factors.stratum[factor]]
            weight *= normaliser[errors - states.class_size[fake]] / normaliser[errors]

    # A fake is safe from the stratum's errors. But that must not make calm hosts look like a ring,
    # as the disputes that would tell against it grow in size and no longer show who was first.
    gives = join * (1 - tripped * (states.kind[state] == ORDINARY))
    least = 1.0
    for voter in range(voters):
        gave_shared = factors.result_class[begin + voter] == fake
        error = STRAY if exclusive and gave_shared else states.error[state, voter]
        computed = states.hit[state, voter] + tripped * error
        member = gives * gave_shared + (1 - join) * ((1 - own_error) * computed + own_error * error)
        either = (
            cast.outsider[voter, COMPUTES] * computed
            + cast.outsider[voter, ERRS] * error
            + cast.outsider[voter, CONSTANT]
            + cast.chance[voter] * member
        )
        cast.error[voter], cast.computed[voter] = error, computed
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
        sums.message[voter, COMPUTES] += outside * cast.computed[voter]
        sums.message[voter, ERRS] += outside * cast.error[voter]
        sums.message[voter, CONSTANT] += outside
        sums.as_member[voter] += inside * cast.member[voter]
        inside *= cast.chance[voter]
        own_errors = inside * (1 - join) * own_error * cast.error[voter]
        if fake == _IDLE:
            ring_counts[IDLE_VOTES] += inside * cast.member[voter]
            ring_counts[IDLE_ERRORS] += own_errors
        else:
            joined = inside * gives * (factors.result_class[begin + voter] == fake)
            ring_counts[JOINED] += joined
            ring_counts[HELD_BACK] += inside * cast.member[voter] - joined
            ring_counts[SPOILED] += own_errors
            faked[voter] += joined * (fake != correct)

    planned = factors.planned[factor]
    for members in range(1, row + 1):
        held, attack = situation(members, voters), cast.attack[members]
        mass = weight * heads.spread[row, members] * (1 - attack if fake == _IDLE else attack)
        as_planned = planned * rings.attack[ring, held] * rings.activity[ring, factors.cell[factor]]
        # The move was made either at this size, or before a dispute added replicas.
        part = (planned - as_planned) / (1 - attack) if fake == _IDLE else as_planned / attack
        ring_counts[CHANCES + held] += mass * part
        ring_counts[CHANCES + ALONE] += mass * (1 - part)
        if fake != _IDLE:
            ring_counts[ATTACKS + held] += mass * part
            ring_counts[ATTACKS + ALONE] += mass * (1 - part)
            ring_counts[AGREEMENTS] += mass * (exclusive and states.class_size[fake] > 1)
    weight *= heads.value[0]
    if fake != _IDLE:
        portion = weight / (right + erred + constant)
        ring_counts[SHARED_ANSWER + COMPUTES] += portion * right
        ring_counts[SHARED_ANSWER + ERRS] += portion * erred
        ring_counts[SHARED_ANSWER + CONSTANT] += portion * constant
    return float(weight)
