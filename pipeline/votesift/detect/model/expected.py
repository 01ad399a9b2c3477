"""What a weighed factor adds to the posteriors and the expected counts (the E step of EM)."""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, inner
from votesift.detect.data.layout import CLASSES, UNSEEN, Factors
from votesift.detect.model.attacks import (
    ATTACKS,
    CHANCES,
    EVIDENCE,
    RING_COUNTS,
)
from votesift.detect.model.desk import Desk
from votesift.detect.model.latent_states import (
    AMBIGUOUS,
    HARD,
    OFF,
    SLOTS,
    struck_by,
)
from votesift.detect.model.parameters import (
    COMPUTES,
    ERRS,
    UNWITNESSED,
    Model,
)

# The rows of `ExpectedCounts.totals`. TRIPPED and SPARED have one for ORDINARY, one for HARD.
LOG_LIKELIHOOD, AMBIGUOUS_FACTORS, ERROR_PAIRS, EQUAL_ERROR_PAIRS, TRIPPED = range(5)
SPARED, _TOTALS = TRIPPED + 2, TRIPPED + 4
TRIALS, STRIKES = range(2)  # of a fault


class ExpectedCounts(NamedTuple):
    """Expected counts, from which the parameters are estimated."""

    totals: Floats  # row x stratum
    hard: Floats  # by cell
    class_prior: Floats  # stratum x label
    confusion: Floats  # correct label x given label
    ring_counts: Floats  # ring x cell x column
    fault_counts: Floats  # fault x (trials, strikes) x cell


class Posteriors(NamedTuple):
    message: Floats  # vote x (three shares, then each seat): the factor's likelihood, in proportion
    correct: Floats  # factor x result class: the chance that it is the correct result
    faked: Floats  # by vote: the chance that it is a ring's wrong result
    faked_by: Ints  # by vote: the likeliest such ring
    faulted: Floats  # by vote: the chance that it is a fault's wrong result
    faulted_by: Ints


def make_counts(model: Model) -> ExpectedCounts:
    (strata, labels), cells = model.null.class_prior.shape, len(model.null.hard)
    shapes = (
        *((_TOTALS, strata), (cells,), (strata, labels), (labels, labels)),
        *((len(model.rings.prior), cells, RING_COUNTS), (len(model.traits), 2, cells)),
    )
    return ExpectedCounts._make(np.zeros(shape) for shape in shapes)


def add_counts(pieces: list[ExpectedCounts]) -> ExpectedCounts:
    return ExpectedCounts._make(np.sum(parts, axis=0) for parts in zip(*pieces, strict=True))


@inner
def count_rings(
    factors: Factors,
    factor: int,
    present: int,
    apart: float,
    total: float,
    desk: Desk,
    posteriors: Posteriors,
    expected: ExpectedCounts,
) -> None:
    begin, cell = factors.start[factor], factors.cell[factor]
    for place in range(present):
        ring = desk.present[place]
        likelihood = desk.likelihood[ring]
        if likelihood == 0:
            continue
        if factors.ruled_out[factor] == 0:
            # Without a witness or a check, the log cannot say whether the ring attacked.
            desk.ring_counts[ring, CHANCES + UNWITNESSED] = 0.0
            desk.ring_counts[ring, ATTACKS + UNWITNESSED] = 0.0
        scale = 1 / max(total, likelihood)
        for column in range(RING_COUNTS):
            expected.ring_counts[ring, cell, column] += desk.ring_counts[ring, column] * scale
        without = max(total - (likelihood - apart), apart * total / max(likelihood, total))
        gain = total / without if likelihood > apart else likelihood / apart
        expected.ring_counts[ring, cell, EVIDENCE] += np.log(gain)
        for voter in range(factors.start[factor + 1] - begin):
            faked = desk.faked[ring, voter] * scale
            if faked > posteriors.faked[begin + voter]:
                posteriors.faked_by[begin + voter] = ring
            posteriors.faked[begin + voter] = min(posteriors.faked[begin + voter] + faked, 1.0)


@inner
def count_null(
    factors: Factors,
    factor: int,
    count: int,
    total: float,
    desk: Desk,
    posteriors: Posteriors,
    expected: ExpectedCounts,
) -> None:
    states, begin, rare = desk.states, factors.start[factor], len(expected.confusion) - 1
    voters, stratum = factors.start[factor + 1] - begin, factors.stratum[factor]
    for state in range(count):
        posteriors.correct[factor, states.correct[state]] += desk.kept.weight[state] / total
    for state in range(count):
        chance, correct = desk.kept.weight[state] / total, states.correct[state]
        if chance < 1e-4:
            continue
        truth, kind = states.class_label[correct], states.kind[state]
        expected.class_prior[stratum, truth] += chance * (correct != UNSEEN)
        expected.hard[factors.cell[factor]] += chance * (kind == HARD)
        expected.totals[AMBIGUOUS_FACTORS, stratum] += chance * (kind == AMBIGUOUS)
        desk.erred[:] = 0.0
        rare_errors = 0.0
        for voter in range(voters):
            vote, error = begin + voter, states.error[state, voter]
            result_class = factors.result_class[vote]
            scale = 1 / (states.likelihood[state, voter] + 1e-300)
            if result_class != correct or correct == UNSEEN:
                wrong = (
                    1.0 if result_class > UNSEEN else 1 - posteriors.correct[factor, result_class]
                )
                scale *= max(1 - posteriors.faked[vote] / max(wrong, 1e-6), 0.0)
            tripped = scale * states.profile[voter, COMPUTES] * states.tripped[state] * error
            if kind != AMBIGUOUS:
                spared = scale * states.profile[voter, COMPUTES] * states.hit[state, voter]
                expected.totals[TRIPPED + kind, stratum] += chance * tripped
                expected.totals[SPARED + kind, stratum] += chance * spared
            erred = tripped + scale * states.profile[voter, ERRS] * error
            if result_class != UNSEEN and correct != UNSEEN:
                expected.confusion[truth, factors.label[vote]] += chance * erred
            # Losers that cannot be compared count as unequal: equal ones would have made a quorum.
            if factors.label[vote] == rare:
                expected.totals[ERROR_PAIRS, stratum] += chance * erred * rare_errors
                rare_errors += erred
                if result_class < CLASSES:
                    equal = chance * erred * desk.erred[result_class]
                    expected.totals[EQUAL_ERROR_PAIRS, stratum] += equal
                    desk.erred[result_class] += erred


@inner
def count_faults(
    factors: Factors,
    factor: int,
    count: int,
    total: float,
    desk: Desk,
    posteriors: Posteriors,
    expected: ExpectedCounts,
) -> None:
    states, begin, cell = desk.states, factors.start[factor], factors.cell[factor]
    for slot in range(SLOTS):
        fault = states.fault[slot]
        if fault == OFF:
            continue
        witnessed = factors.ruled_out[factor] != 0
        for voter in range(factors.start[factor + 1] - begin):
            vote, faulted = begin + voter, 0.0
            witnessed |= not states.carries[slot, voter]
            for state in range(count):
                if struck_by(states, state, voter) == slot:
                    hit = states.profile[voter, COMPUTES] * states.hit[state, voter]
                    likelihood = states.likelihood[state, voter] + 1e-300
                    faulted += desk.kept.weight[state] / total * hit / likelihood
            if faulted > posteriors.faulted[vote]:
                posteriors.faulted_by[vote] = fault
            posteriors.faulted[vote] = min(
                posteriors.faulted[vote] + faulted, 1 - posteriors.faked[vote]
            )
        if witnessed:  # else the log cannot say whether it struck
            expected.fault_counts[fault, TRIALS, cell] += 1
            for state in range(count):
                if states.struck[state, slot] != OFF:
                    expected.fault_counts[fault, STRIKES, cell] += desk.kept.weight[state] / total
