"""The ways to read one factor if no two voters act together, and the likelihood of each.

A latent state says which result is correct, and whether the workunit is ordinary, hard for
everyone, or ambiguous between two labels. Given the state, votes are independent but for errors
that coincide, which follow the Ewens formula. Every likelihood is linear in the voters' profiles.
"""

from math import factorial
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled
from votesift.detect.data.layout import CLASSES, MOST_VOTERS, UNSEEN, Factors
from votesift.detect.model.parameters import COMPUTES, CONSTANT, ERRS, NullParameters, Rings

MOST_STATES = (CLASSES + 1) * (CLASSES + 3)
ORDINARY, HARD, AMBIGUOUS = range(3)
RING_COLUMNS = 3  # in a cavity, the chances of being in each ring follow the three shares

_LURE = 1 / 3  # the second label's share of the answers to an ambiguous workunit
_MISTAKEN_CHECK = 1e-7


class Tables(NamedTuple):
    """What follows from the parameters, worked out once for a sweep."""

    lone: Floats  # ring x time bin x share
    coincide: Floats  # by group size: each error's part of the chance that they all coincide
    normaliser: Floats  # by the number of errors to rare answers


class LatentStates(NamedTuple):
    """Room to work on one factor."""

    class_label: Ints
    class_size: Ints
    error_to: Floats  # correct result class x label
    error: Floats  # correct result class x voter: the likelihood of its vote if it errs
    rare_errors: Ints  # by correct result class
    correct: Ints  # by latent state, as are the next five
    kind: Ints
    prior: Floats
    tripped: Floats  # chance that a host which computes errs all the same
    weight: Floats  # prior times likelihood
    hit: (
        Floats  # latent state x voter: the likelihood of its vote if it computes and is not tripped
    )
    likelihood: Floats  # latent state x voter
    profile: Floats  # voter x share, averaged over what it may be; blind counts if its vote fits


def make_tables(null: NullParameters, rings: Rings) -> Tables:
    sizes = np.arange(MOST_VOTERS + 1)
    odds = null.coincidence / (1 - null.coincidence)
    orders = np.log([float(factorial(max(size - 1, 0))) for size in sizes.tolist()])
    coincide = np.exp((orders + (sizes - 1) * np.log(odds)) / sizes.clip(1))
    normaliser = np.exp(-np.cumsum(np.log1p((sizes - 1).clip(0) * odds)).clip(max=570))
    return Tables(rings.lone_profiles(), coincide, normaliser)


def make_states(labels: int) -> LatentStates:
    return LatentStates(
        class_label=np.zeros(CLASSES + 1, np.int64),
        class_size=np.zeros(CLASSES + 1, np.int64),
        error_to=np.zeros((CLASSES + 1, labels)),
        error=np.zeros((CLASSES + 1, MOST_VOTERS)),
        rare_errors=np.zeros(CLASSES + 1, np.int64),
        correct=np.zeros(MOST_STATES, np.int64),
        kind=np.zeros(MOST_STATES, np.int64),
        prior=np.zeros(MOST_STATES),
        tripped=np.zeros(MOST_STATES),
        weight=np.zeros(MOST_STATES),
        hit=np.zeros((MOST_STATES, MOST_VOTERS)),
        likelihood=np.zeros((MOST_STATES, MOST_VOTERS)),
        profile=np.zeros((MOST_VOTERS, 3)),
    )


@compiled
def list_states(
    factors: Factors,
    factor: int,
    null: NullParameters,
    rings: Rings,
    tables: Tables,
    cavity: Floats,
    out: LatentStates,
) -> int:
    """Fill `out`, and return the number of latent states."""
    begin, time_bin, classes = (
        factors.start[factor],
        factors.time_bin[factor],
        factors.classes[factor],
    )
    voters = factors.start[factor + 1] - begin
    rare = len(null.class_prior) - 1
    out.class_label[UNSEEN] = rare
    for voter in range(voters):
        vote = begin + voter
        if factors.result_class[vote] < CLASSES:
            out.class_label[factors.result_class[vote]] = factors.label[vote]
            out.class_size[factors.result_class[vote]] = factors.group_size[vote]
        outside, computes, errors, constant = 1.0, 0.0, 0.0, 0.0
        for ring in range(len(rings.prior)):
            member = cavity[vote, RING_COLUMNS + ring]
            outside -= member
            computes += member * tables.lone[ring, time_bin, COMPUTES]
            errors += member * tables.lone[ring, time_bin, ERRS]
            if factors.label[vote] == rings.favourite[ring]:
                constant += member * tables.lone[ring, time_bin, CONSTANT]
        out.profile[voter, COMPUTES] = computes + outside * cavity[vote, COMPUTES]
        out.profile[voter, ERRS] = errors + outside * cavity[vote, ERRS]
        out.profile[voter, CONSTANT] = (
            constant + outside * cavity[vote, CONSTANT] * factors.habitual[vote]
        )

    count = 0
    for place in range(classes + 1):
        correct = place if place < classes else UNSEEN
        prior = _suppose_correct(factors, factor, null, tables, correct, out)
        if factors.ruled_out[factor] >> correct & 1:
            prior *= _MISTAKEN_CHECK
        clear = prior * (1 - null.ambiguous)
        unseen_lure = 1.0
        for option in range(classes + 3 if null.ambiguous > 0 else 2):
            lure, drawn, tripped = -1, 0.0, 0.0
            if option == ORDINARY:
                chance = clear * (1 - null.hard[time_bin])
            elif option == HARD:
                chance, tripped = clear * null.hard[time_bin], null.hard_error
            elif option - 2 == classes:
                chance, drawn = prior * null.ambiguous * max(unseen_lure, 0.0), _LURE
            elif option - 2 != correct and out.class_label[option - 2] != rare:
                lure, drawn = option - 2, _LURE
                unseen_lure -= out.error_to[correct, out.class_label[lure]]
                chance = prior * null.ambiguous * out.error_to[correct, out.class_label[lure]]
            else:
                continue
            out.correct[count], out.kind[count] = correct, min(option, AMBIGUOUS)
            out.prior[count], out.tripped[count] = chance, tripped
            for voter in range(voters):
                result_class, error = factors.result_class[begin + voter], out.error[correct, voter]
                hit = (1 - tripped - drawn) * (result_class == correct) + drawn * (
                    result_class == lure
                )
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


@compiled
def _suppose_correct(
    factors: Factors,
    factor: int,
    null: NullParameters,
    tables: Tables,
    correct: int,
    out: LatentStates,
) -> float:
    """Work out the errors that this correct result implies, and return its prior."""
    begin, rare = factors.start[factor], len(null.class_prior) - 1
    if correct == UNSEEN:
        prior = 0.0
        out.error_to[correct] = 0
        for label in range(rare + 1):
            absent = True
            for result_class in range(factors.classes[factor]):
                absent &= label == rare or label != out.class_label[result_class]
            if absent:
                prior += null.class_prior[label]
                for given in range(rare + 1):
                    out.error_to[correct, given] += (
                        null.class_prior[label] * null.confusion[label, given]
                    )
        for given in range(rare + 1):
            out.error_to[correct, given] /= prior
    else:
        prior = null.class_prior[out.class_label[correct]]
        for given in range(rare + 1):
            out.error_to[correct, given] = null.confusion[out.class_label[correct], given]

    rare_errors = 0
    for voter in range(factors.start[factor + 1] - begin):
        result_class, label = factors.result_class[begin + voter], factors.label[begin + voter]
        error = out.error_to[correct, label]
        if result_class == UNSEEN:
            error = 1.0
        elif result_class == correct:
            error = 0.0
        elif label == rare:
            error *= tables.coincide[factors.group_size[begin + voter]]
            rare_errors += 1
        out.error[correct, voter] = error
    out.rare_errors[correct] = rare_errors
    return float(prior * tables.normaliser[rare_errors])
