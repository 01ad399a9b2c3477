"""The ways to read one poll if no two voters act together, and the likelihood of each.

A reading says which result is correct, and whether the workunit is ordinary, hard for everyone, or
ambiguous between two labels. Given a reading, votes are independent but for slips that coincide,
which follow the Ewens formula. Every likelihood is linear in the voters' natures.
"""

from math import factorial
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled
from votesift.detect.data.layout import MOST_VOTERS, SLOTS, UNSEEN, Polls
from votesift.detect.model.parameters import BLIND, COMPUTES, SLIPS, Rings, World

MOST_READINGS = (SLOTS + 1) * (SLOTS + 3)
ORDINARY, HARD, AMBIGUOUS = range(3)
RING_COLUMNS = 3  # in a cavity, the chances of being in each ring follow the three shares

_LURE = 1 / 3  # the second label's share of the answers to an ambiguous workunit
_MISTAKEN_CHECK = 1e-7


class Tables(NamedTuple):
    """What follows from the parameters, worked out once for a sweep."""

    lone: Floats  # ring x era x share
    coincide: Floats  # by group size: each slip's part of the chance that they all coincide
    normaliser: Floats  # by the number of slips to rare answers


class Readings(NamedTuple):
    """Room to work on one poll."""

    slot_label: Ints
    slot_size: Ints
    slip_to: Floats  # correct slot x label
    slip: Floats  # correct slot x voter: the likelihood of its vote if it slips
    rare_slips: Ints  # by correct slot
    correct: Ints  # by reading, as are the next five
    kind: Ints
    prior: Floats
    tripped: Floats  # chance that a host which computes slips all the same
    weight: Floats  # prior times likelihood
    hit: Floats  # reading x voter: the likelihood of its vote if it computes and is not tripped
    likelihood: Floats  # reading x voter
    nature: Floats  # voter x share, averaged over what it may be; blind counts if its vote fits


def make_tables(world: World, rings: Rings) -> Tables:
    sizes = np.arange(MOST_VOTERS + 1)
    odds = world.coincidence / (1 - world.coincidence)
    orders = np.log([float(factorial(max(size - 1, 0))) for size in sizes.tolist()])
    coincide = np.exp((orders + (sizes - 1) * np.log(odds)) / sizes.clip(1))
    normaliser = np.exp(-np.cumsum(np.log1p((sizes - 1).clip(0) * odds)).clip(max=570))
    return Tables(rings.lone_natures(), coincide, normaliser)


def make_readings(labels: int) -> Readings:
    return Readings(
        slot_label=np.zeros(SLOTS + 1, np.int64),
        slot_size=np.zeros(SLOTS + 1, np.int64),
        slip_to=np.zeros((SLOTS + 1, labels)),
        slip=np.zeros((SLOTS + 1, MOST_VOTERS)),
        rare_slips=np.zeros(SLOTS + 1, np.int64),
        correct=np.zeros(MOST_READINGS, np.int64),
        kind=np.zeros(MOST_READINGS, np.int64),
        prior=np.zeros(MOST_READINGS),
        tripped=np.zeros(MOST_READINGS),
        weight=np.zeros(MOST_READINGS),
        hit=np.zeros((MOST_READINGS, MOST_VOTERS)),
        likelihood=np.zeros((MOST_READINGS, MOST_VOTERS)),
        nature=np.zeros((MOST_VOTERS, 3)),
    )


@compiled
def read_poll(
    polls: Polls,
    poll: int,
    world: World,
    rings: Rings,
    tables: Tables,
    cavity: Floats,
    out: Readings,
) -> int:
    """Fill `out`, and return the number of readings."""
    begin, era, slots = polls.start[poll], polls.era[poll], polls.slots[poll]
    voters = polls.start[poll + 1] - begin
    rare = len(world.truth) - 1
    out.slot_label[UNSEEN] = rare
    for voter in range(voters):
        vote = begin + voter
        if polls.slot[vote] < SLOTS:
            out.slot_label[polls.slot[vote]] = polls.label[vote]
            out.slot_size[polls.slot[vote]] = polls.group_size[vote]
        outside, computes, slips, blind = 1.0, 0.0, 0.0, 0.0
        for ring in range(len(rings.prior)):
            member = cavity[vote, RING_COLUMNS + ring]
            outside -= member
            computes += member * tables.lone[ring, era, COMPUTES]
            slips += member * tables.lone[ring, era, SLIPS]
            if polls.label[vote] == rings.favourite[ring]:
                blind += member * tables.lone[ring, era, BLIND]
        out.nature[voter, COMPUTES] = computes + outside * cavity[vote, COMPUTES]
        out.nature[voter, SLIPS] = slips + outside * cavity[vote, SLIPS]
        out.nature[voter, BLIND] = blind + outside * cavity[vote, BLIND] * polls.habitual[vote]

    count = 0
    for place in range(slots + 1):
        correct = place if place < slots else UNSEEN
        prior = _suppose_correct(polls, poll, world, tables, correct, out)
        if polls.ruled_out[poll] >> correct & 1:
            prior *= _MISTAKEN_CHECK
        clear = prior * (1 - world.ambiguous)
        unseen_lure = 1.0
        for option in range(slots + 3 if world.ambiguous > 0 else 2):
            lure, drawn, tripped = -1, 0.0, 0.0
            if option == ORDINARY:
                chance = clear * (1 - world.hard[era])
            elif option == HARD:
                chance, tripped = clear * world.hard[era], world.hard_slip
            elif option - 2 == slots:
                chance, drawn = prior * world.ambiguous * max(unseen_lure, 0.0), _LURE
            elif option - 2 != correct and out.slot_label[option - 2] != rare:
                lure, drawn = option - 2, _LURE
                unseen_lure -= out.slip_to[correct, out.slot_label[lure]]
                chance = prior * world.ambiguous * out.slip_to[correct, out.slot_label[lure]]
            else:
                continue
            out.correct[count], out.kind[count] = correct, min(option, AMBIGUOUS)
            out.prior[count], out.tripped[count] = chance, tripped
            for voter in range(voters):
                slot, slip = polls.slot[begin + voter], out.slip[correct, voter]
                hit = (1 - tripped - drawn) * (slot == correct) + drawn * (slot == lure)
                likelihood = (
                    out.nature[voter, COMPUTES] * (hit + tripped * slip)
                    + out.nature[voter, SLIPS] * slip
                    + out.nature[voter, BLIND]
                )
                out.hit[count, voter], out.likelihood[count, voter] = hit, likelihood
                chance *= likelihood
            out.weight[count] = chance
            count += 1
    return count


@compiled
def _suppose_correct(
    polls: Polls, poll: int, world: World, tables: Tables, correct: int, out: Readings
) -> float:
    """Work out the slips that this correct result implies, and return its prior."""
    begin, rare = polls.start[poll], len(world.truth) - 1
    if correct == UNSEEN:
        prior = 0.0
        out.slip_to[correct] = 0
        for label in range(rare + 1):
            absent = True
            for slot in range(polls.slots[poll]):
                absent &= label == rare or label != out.slot_label[slot]
            if absent:
                prior += world.truth[label]
                for given in range(rare + 1):
                    out.slip_to[correct, given] += world.truth[label] * world.slips[label, given]
        for given in range(rare + 1):
            out.slip_to[correct, given] /= prior
    else:
        prior = world.truth[out.slot_label[correct]]
        for given in range(rare + 1):
            out.slip_to[correct, given] = world.slips[out.slot_label[correct], given]

    rare_slips = 0
    for voter in range(polls.start[poll + 1] - begin):
        slot, label = polls.slot[begin + voter], polls.label[begin + voter]
        slip = out.slip_to[correct, label]
        if slot == UNSEEN:
            slip = 1.0
        elif slot == correct:
            slip = 0.0
        elif label == rare:
            slip *= tables.coincide[polls.group_size[begin + voter]]
            rare_slips += 1
        out.slip[correct, voter] = slip
    out.rare_slips[correct] = rare_slips
    return float(prior * tables.normaliser[rare_slips])
