"""The ways to read one factor if no two voters plot, and the likelihood of each.

A latent state says which result is correct; whether the workunit is ordinary, hard for everyone, or
ambiguous between two labels; and which result each fault gives, if it strikes. Given the state,
votes are independent but for errors that coincide, which follow the Ewens formula:

    P(vote) = computes * (hit + tripped * error) + errs * error + constant

`hit` is 1 - tripped for the result that the voter's machine should give, and else 0.
"""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints, inner
from votesift.detect.data.layout import CLASSES, MOST_VOTERS, UNSEEN, Factors
from votesift.detect.model.parameters import COMPUTES, CONSTANT, ERRS, Faults, NullParameters, Rings

MOST_STATES = 160
SLOTS = 2  # faults that are weighed in one factor
OFF = -1  # in place of a fault's result class
NO_SHARE = 1e-4  # a fault with this share of a cell is not looked for there
ORDINARY, HARD, AMBIGUOUS = range(3)
RING_COLUMNS = (
    3  # in a cavity, the chances of being in the ring of each seat follow the three shares
)

STRAY = 1e-5  # chance that an error lands on the rare result of a ring or a fault
_LURE = 1 / 3  # the second label's share of the answers to an ambiguous workunit
_MISTAKEN_CHECK = 1e-7


class Tables(NamedTuple):
    """What follows from the parameters, worked out once for a sweep."""

    seats: Ints
    lone: Floats  # ring x cell x share
    coincide: Floats  # stratum x group size: each error's part of the chance that they all coincide
    normaliser: Floats  # stratum x the number of errors to rare answers


class LatentStates(NamedTuple):
    """Room to work on one factor."""

    class_label: Ints
    class_size: Ints
    error_to: Floats  # correct result class x label
    error_if: Floats  # correct result class x voter: the likelihood of its vote if it errs
    correct: Ints  # by latent state, as are the next seven
    rare_errors: Ints
    kind: Ints
    struck: Ints  # latent state x slot: the result class that the slot's fault gives, or OFF
    prior: Floats
    tripped: Floats  # chance that a host which computes errs all the same
    weight: Floats  # prior times likelihood
    hit: (
        Floats  # latent state x voter: the likelihood of its vote if it computes and is not tripped
    )
    error: Floats  # latent state x voter, as is the next
    likelihood: Floats
    profile: Floats  # voter x share, averaged over what it may be; constant if its vote fits
    fault: Ints  # by slot; OFF for none
    carries: Flags  # slot x voter
    own_classes: Ints  # by slot: one bit for each result class that only carriers gave


def make_tables(null: NullParameters, rings: Rings, seats: Ints) -> Tables:
    sizes = np.arange(MOST_VOTERS + 1)
    odds = (null.coincidence / (1 - null.coincidence))[:, None]
    orders = np.cumsum(np.log((sizes - 1).clip(1)))  # log (size - 1)!
    coincide = np.exp((orders + (sizes - 1) * np.log(odds)) / sizes.clip(1))
    normaliser = np.exp(-np.cumsum(np.log1p((sizes - 1).clip(0) * odds), axis=1).clip(max=570))
    return Tables(seats, rings.lone_profiles(), coincide, normaliser)


def make_states(labels: int) -> LatentStates:
    return LatentStates(
        class_label=np.zeros(CLASSES + 1, np.int64),
        class_size=np.zeros(CLASSES + 1, np.int64),
        error_to=np.zeros((CLASSES + 1, labels)),
        error_if=np.zeros((CLASSES + 1, MOST_VOTERS)),
        error=np.zeros((MOST_STATES, MOST_VOTERS)),
        rare_errors=np.zeros(MOST_STATES, np.int64),
        correct=np.zeros(MOST_STATES, np.int64),
        kind=np.zeros(MOST_STATES, np.int64),
        struck=np.zeros((MOST_STATES, SLOTS), np.int64),
        prior=np.zeros(MOST_STATES),
        tripped=np.zeros(MOST_STATES),
        weight=np.zeros(MOST_STATES),
        hit=np.zeros((MOST_STATES, MOST_VOTERS)),
        likelihood=np.zeros((MOST_STATES, MOST_VOTERS)),
        profile=np.zeros((MOST_VOTERS, 3)),
        fault=np.zeros(SLOTS, np.int64),
        carries=np.zeros((SLOTS, MOST_VOTERS), np.bool_),
        own_classes=np.zeros(SLOTS, np.int64),
    )


@inner
def list_states(
    factors: Factors,
    factor: int,
    null: NullParameters,
    rings: Rings,
    faults: Faults,
    tables: Tables,
    cavity: Floats,
    out: LatentStates,
) -> int:
    """Fill `out`, and return the number of latent states."""
    classes, count = factors.classes[factor], 0
    _describe_voters(factors, factor, rings, tables, cavity, out)
    _find_carriers(factors, factor, faults, out)
    for place in range(classes + 1):
        correct = place if place < classes else UNSEEN
        prior = _suppose_correct(factors, factor, null, tables, correct, out)
        if factors.ruled_out[factor] >> correct & 1:
            prior *= _MISTAKEN_CHECK
        for first in range(OFF, UNSEEN + 1 if out.fault[0] != OFF else 0):
            one = _fault_chance(factors, factor, faults, out, 0, correct, first)
            for second in range(OFF, UNSEEN + 1 if out.fault[1] != OFF else 0):
                both = one * _fault_chance(factors, factor, faults, out, 1, correct, second)
                # States with a fault must leave room for all those without one.
                room = MOST_STATES - (classes + 1) * (classes + 3) - count
                distinct = first != second or first in (OFF, UNSEEN)
                if both > 0 and distinct and (room > 1 or first == second == OFF):
                    count = _add_states(
                        factors,
                        factor,
                        null,
                        tables,
                        correct,
                        first,
                        second,
                        prior * both,
                        count,
                        out,
                    )
    return count


@inner
def struck_by(states: LatentStates, state: int, voter: int) -> int:
    """The slot of the fault that decides a voter's result in a state, or OFF."""
    for slot in range(SLOTS):
        if states.struck[state, slot] != OFF and states.carries[slot, voter]:
            return slot
    return OFF


@inner
def _describe_voters(
    factors: Factors, factor: int, rings: Rings, tables: Tables, cavity: Floats, out: LatentStates
) -> None:
    begin, cell = factors.start[factor], factors.cell[factor]
    out.class_label[UNSEEN] = out.error_to.shape[1] - 1
    for voter in range(factors.start[factor + 1] - begin):
        vote = begin + voter
        if factors.result_class[vote] < CLASSES:
            out.class_label[factors.result_class[vote]] = factors.label[vote]
            out.class_size[factors.result_class[vote]] = factors.group_size[vote]
        outside, computes, errors, constant = 1.0, 0.0, 0.0, 0.0
        for seat in range(tables.seats.shape[1]):
            ring = tables.seats[factors.host[vote], seat]
            member = cavity[vote, RING_COLUMNS + seat]  # 0 for a vacant one
            outside -= member
            computes += member * tables.lone[ring, cell, COMPUTES]
            errors += member * tables.lone[ring, cell, ERRS]
            if factors.label[vote] == rings.favourite[ring]:
                constant += member * tables.lone[ring, cell, CONSTANT]
        out.profile[voter, COMPUTES] = computes + outside * cavity[vote, COMPUTES]
        out.profile[voter, ERRS] = errors + outside * cavity[vote, ERRS]
        out.profile[voter, CONSTANT] = (
            constant + outside * cavity[vote, CONSTANT] * factors.habitual[vote]
        )


@inner
def _find_carriers(factors: Factors, factor: int, faults: Faults, out: LatentStates) -> None:
    """Give a slot to each of the first faults that could strike here."""
    begin, slot = factors.start[factor], 0
    out.fault[0] = out.fault[1] = OFF
    for fault in range(len(faults.label)):
        if slot == SLOTS or faults.share[fault, factors.cell[factor]] <= NO_SHARE:
            continue
        with_it, without = 0, 0
        for voter in range(factors.start[factor + 1] - begin):
            vote = begin + voter
            carries = faults.negated[fault] != (
                faults.hosts[fault, factors.host[vote]]
                and faults.builds[fault, factors.build[vote]]
                and faults.strata[fault, factors.stratum[factor]]
            )
            out.carries[slot, voter] = carries
            with_it |= carries << factors.result_class[vote]
            without |= (not carries) << factors.result_class[vote]
        if with_it:
            out.fault[slot], out.own_classes[slot] = fault, with_it & ~without
            slot += 1


@inner
def _fault_chance(
    factors: Factors,
    factor: int,
    faults: Faults,
    states: LatentStates,
    slot: int,
    correct: int,
    struck: int,
) -> float:
    """The prior of a slot's fault giving this result class."""
    fault = states.fault[slot]
    if fault == OFF:
        return 1.0
    share = float(faults.share[fault, factors.cell[factor]])
    if struck in (OFF, UNSEEN):
        return 1 - share if struck == OFF else share
    if struck == correct or not states.own_classes[slot] >> struck & 1:
        return 0.0
    label = states.class_label[struck]
    if label == states.class_label[UNSEEN]:
        return share
    return share if label == faults.label[fault] else float(share * states.error_to[correct, label])


@inner
def _add_states(
    factors: Factors,
    factor: int,
    null: NullParameters,
    tables: Tables,
    correct: int,
    first: int,
    second: int,
    prior: float,
    count: int,
    out: LatentStates,
) -> int:
    """One state for each kind of workunit, given the correct result and those of the faults."""
    begin, classes, stratum = (
        factors.start[factor],
        factors.classes[factor],
        factors.stratum[factor],
    )
    ambiguous = null.ambiguous * (first == second == OFF)
    hard, unseen_lure, rare = null.hard[factors.cell[factor]], 1.0, out.class_label[UNSEEN]
    rare_errors = 0
    for vote in range(begin, factors.start[factor + 1]):
        given = int(factors.result_class[vote])
        erred = given not in (correct, UNSEEN, first, second)
        rare_errors += erred and factors.label[vote] == rare
    prior *= tables.normaliser[stratum, rare_errors]
    for option in range(classes + 3 if ambiguous > 0 else 2):
        lure, drawn, tripped = -1, 0.0, 0.0
        if option == ORDINARY:
            chance, tripped = prior * (1 - ambiguous) * (1 - hard), null.base_error[stratum]
        elif option == HARD:
            chance, tripped = prior * (1 - ambiguous) * hard, null.hard_error[stratum]
        elif option - 2 == classes:
            chance, drawn = prior * ambiguous * max(unseen_lure, 0.0), _LURE
        elif option - 2 != correct and out.class_label[option - 2] != rare:
            lure, drawn = option - 2, _LURE
            unseen_lure -= out.error_to[correct, out.class_label[lure]]
            chance = prior * ambiguous * out.error_to[correct, out.class_label[lure]]
        else:
            continue
        out.correct[count], out.kind[count] = correct, min(option, AMBIGUOUS)
        out.struck[count, 0], out.struck[count, 1] = first, second
        out.prior[count], out.tripped[count], out.rare_errors[count] = chance, tripped, rare_errors
        for voter in range(factors.start[factor + 1] - begin):
            given, error = factors.result_class[begin + voter], out.error_if[correct, voter]
            if given < CLASSES and given in (first, second) and out.class_label[given] == rare:
                error = STRAY
            out.error[count, voter] = error
            slot = struck_by(out, count, voter)
            due = correct if slot == OFF else out.struck[count, slot]
            hit = (1 - tripped - drawn) * (given == due) + drawn * (given == lure)
            likelihood = (
                out.profile[voter, COMPUTES] * (hit + tripped * error)
                + out.profile[voter, ERRS] * error
                + out.profile[voter, CONSTANT]
            )
            out.hit[count, voter], out.likelihood[count, voter] = hit, likelihood
            chance *= likelihood
        out.weight[count] = chance
        count += 1
    return count


@inner
def _suppose_correct(
    factors: Factors,
    factor: int,
    null: NullParameters,
    tables: Tables,
    correct: int,
    out: LatentStates,
) -> float:
    """Work out the errors that this correct result implies, and return its prior."""
    begin, stratum = factors.start[factor], factors.stratum[factor]
    rare = len(null.confusion) - 1
    if correct == UNSEEN:
        prior = 0.0
        out.error_to[correct] = 0
        for label in range(rare + 1):
            absent = True
            for result_class in range(factors.classes[factor]):
                absent &= label == rare or label != out.class_label[result_class]
            if absent:
                prior += null.class_prior[stratum, label]
                for given in range(rare + 1):
                    out.error_to[correct, given] += (
                        null.class_prior[stratum, label] * null.confusion[label, given]
                    )
        for given in range(rare + 1):
            out.error_to[correct, given] /= prior
    else:
        prior = null.class_prior[stratum, out.class_label[correct]]
        for given in range(rare + 1):
            out.error_to[correct, given] = null.confusion[out.class_label[correct], given]

    for voter in range(factors.start[factor + 1] - begin):
        result_class, label = factors.result_class[begin + voter], factors.label[begin + voter]
        error = out.error_to[correct, label]
        if result_class == UNSEEN:
            error = 1.0
        elif result_class == correct:
            error = 0.0
        elif label == rare:
            error *= tables.coincide[stratum, factors.group_size[begin + voter]]
        out.error_if[correct, voter] = error
    return float(prior)
