"""The workunits' half of a sweep: what each factor says about its voters, given the rest.

Each ring is weighed exactly, with the members of other rings taken as lone hosts, and the rings'
effects are then combined. That is exact for one ring and costs time only for those present.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.compiling import is_cached
from votesift.detect.data.arrays import Floats, Ints, compiled, in_pieces, inner
from votesift.detect.data.layout import CLASSES, MOST_VOTERS, UNSEEN, Factors
from votesift.detect.model.attacks import (
    ATTACKS,
    CHANCES,
    EVIDENCE,
    RING_COUNTS,
    Cast,
    Sums,
    make_cast,
    make_sums,
    weigh_ring,
)
from votesift.detect.model.headcount import NEGLIGIBLE, Headcount, make_headcount
from votesift.detect.model.latent_states import (
    AMBIGUOUS,
    HARD,
    MOST_STATES,
    OFF,
    RING_COLUMNS,
    SLOTS,
    LatentStates,
    Tables,
    list_states,
    make_states,
    make_tables,
    struck_by,
)
from votesift.detect.model.parameters import (
    COMPUTES,
    CONSTANT,
    ERRS,
    UNWITNESSED,
    VACANT,
    Faults,
    Model,
    NullParameters,
    Rings,
)

# The rows of `ExpectedCounts.totals`. TRIPPED and SPARED have one for ORDINARY, one for HARD.
LOG_LIKELIHOOD, AMBIGUOUS_FACTORS, ERROR_PAIRS, EQUAL_ERROR_PAIRS, TRIPPED = range(5)
SPARED, _TOTALS = TRIPPED + 2, TRIPPED + 4
TRIALS, STRIKES = range(2)  # of a fault

_LEAST_MESSAGE, _MOST_MESSAGE = 1e-9, 1e9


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


@dataclass(frozen=True)
class Weighed:
    posteriors: Posteriors
    expected: ExpectedCounts


class _Desk(NamedTuple):
    states: LatentStates
    cast: Cast
    heads: Headcount
    apart: Sums
    together: Sums
    kept: Sums  # the part of `apart` that no ring argues against
    added: Sums  # what the rings add to it
    present: Ints  # the rings that have a likely member here
    seen_in: Ints  # by ring: the last factor in which it was present
    likelihood: Floats  # by ring
    ring_counts: Floats  # ring x column
    faked: Floats  # ring x voter
    as_lone: Floats  # ring x voter: the likelihood with it as a lone host of a member's profile
    as_member: Floats  # ring x voter
    erred: Floats  # by result class
    refund: Floats  # 2 x latent state: what its errors paid for not coinciding; what is unclaimed


def is_compiled() -> bool:
    """Whether the largest loop is, which takes most of a first run."""
    return is_cached(_weigh)


def make_counts(model: Model) -> ExpectedCounts:
    (strata, labels), cells = model.null.class_prior.shape, len(model.null.hard)
    shapes = (
        *((_TOTALS, strata), (cells,), (strata, labels), (labels, labels)),
        *((len(model.rings.prior), cells, RING_COUNTS), (len(model.traits), 2, cells)),
    )
    return ExpectedCounts._make(np.zeros(shape) for shape in shapes)


def add_counts(pieces: list[ExpectedCounts]) -> ExpectedCounts:
    return ExpectedCounts._make(np.sum(parts, axis=0) for parts in zip(*pieces, strict=True))


def weigh_workunits(factors: Factors, model: Model, cavity: Floats) -> Weighed:
    """`cavity` holds, for each vote, what the rest of the log says of its host."""
    rings, votes = len(model.rings.prior), len(factors.host)
    tables = make_tables(model.null, model.rings, model.seats)
    posteriors = Posteriors(
        np.empty_like(cavity),
        np.zeros((len(factors.cell), CLASSES + 1), np.float32),
        np.zeros(votes, np.float32),
        np.zeros(votes, np.int16),
        np.zeros(votes, np.float32),
        np.zeros(votes, np.int16),
    )

    def work(first: int, last: int) -> ExpectedCounts:
        desk = _Desk(
            make_states(len(model.null.confusion)),
            make_cast(),
            make_headcount(),
            apart=make_sums(),
            together=make_sums(),
            kept=make_sums(),
            added=make_sums(),
            present=np.zeros(rings, np.int64),
            seen_in=np.full(rings, -1),
            likelihood=np.zeros(rings),
            ring_counts=np.zeros((rings, RING_COUNTS)),
            faked=np.zeros((rings, MOST_VOTERS)),
            as_lone=np.zeros((rings, MOST_VOTERS)),
            as_member=np.zeros((rings, MOST_VOTERS)),
            erred=np.zeros(CLASSES + 2),
            refund=np.zeros((2, MOST_STATES)),
        )
        expected = make_counts(model)
        _weigh(
            factors,
            first,
            last,
            model.null,
            model.rings,
            model.faults,
            tables,
            cavity,
            desk,
            posteriors,
            expected,
        )
        return expected

    return Weighed(posteriors, add_counts(in_pieces(factors.start, work)))


@compiled
def _weigh(
    factors: Factors,
    first: int,
    last: int,
    null: NullParameters,
    rings: Rings,
    faults: Faults,
    tables: Tables,
    cavity: Floats,
    desk: _Desk,
    posteriors: Posteriors,
    expected: ExpectedCounts,
) -> None:
    states, kept, added = desk.states, desk.kept, desk.added
    seats = tables.seats.shape[1]
    for factor in range(first, last):
        begin, cell = factors.start[factor], factors.cell[factor]
        voters = factors.start[factor + 1] - begin
        count = list_states(factors, factor, null, rings, faults, tables, cavity, states)
        apart = _weigh_apart(states, count, voters, desk.apart, kept, added)
        present = 0
        for seat in range(seats):
            for vote in range(begin, begin + voters):
                ring = tables.seats[factors.host[vote], seat]
                if cavity[vote, RING_COLUMNS + seat] > NEGLIGIBLE and desk.seen_in[ring] != factor:
                    desk.present[present], desk.seen_in[ring] = ring, factor
                    present += 1
        for state in range(count * (present > 0)):
            paid = 1 / tables.normaliser[factors.stratum[factor], states.rare_errors[state]] - 1
            desk.refund[0, state] = desk.refund[1, state] = paid * states.weight[state]

        for place in range(present):
            ring = desk.present[place]
            desk.likelihood[ring] = weigh_ring(
                factors, factor, ring, rings, tables, cavity, states, count,
                desk.cast, desk.heads, desk.together, desk.ring_counts[ring], desk.faked[ring],
            )  # fmt: skip
            _combine(count, voters, desk.apart, desk.together, kept, added, desk.refund)
            for voter in range(voters):
                lone = _as_lone(factors, begin, voter, cell, ring, rings, tables, desk.together)
                desk.as_lone[ring, voter] = lone
                desk.as_member[ring, voter] = desk.together.as_member[voter]

        total = 1e-300
        for state in range(count):
            kept.weight[state] += added.weight[state]
            total += kept.weight[state]
        expected.totals[LOG_LIKELIHOOD, factors.stratum[factor]] += np.log(total)
        for voter in range(voters):
            vote, outside, as_member = begin + voter, 1.0, 0.0
            for share in range(3):
                kept.message[voter, share] += added.message[voter, share]
                message = kept.message[voter, share] * (share != CONSTANT or factors.habitual[vote])
                posteriors.message[vote, share] = _bounded(message / total)
            for seat in range(seats):
                ring, message = tables.seats[factors.host[vote], seat], total
                if ring != VACANT:
                    message = _as_lone(factors, begin, voter, cell, ring, rings, tables, kept)
                if ring != VACANT and desk.seen_in[ring] == factor:
                    before, after = desk.as_lone[ring, voter], desk.as_member[ring, voter]
                    message = (
                        message * after / before if after < before else message + after - before
                    )
                posteriors.message[vote, RING_COLUMNS + seat] = _bounded(message / total)
                outside -= cavity[vote, RING_COLUMNS + seat]
                as_member += cavity[vote, RING_COLUMNS + seat] * _bounded(message / total)
            if len(rings.prior) > 1:
                # Combined messages do not quite average to one, which would add up in the score.
                as_outsider = 0.0
                for share in range(3):
                    as_outsider += cavity[vote, share] * posteriors.message[vote, share]
                expected.totals[LOG_LIKELIHOOD, 0] -= np.log(
                    as_member + max(outside, 0.0) * as_outsider
                )
        _count_rings(factors, factor, present, apart, total, desk, posteriors, expected)
        _count_null(factors, factor, count, total, desk, posteriors, expected)
        if states.fault[0] != OFF:
            _count_faults(factors, factor, count, total, desk, posteriors, expected)


@inner
def _bounded(message: float) -> float:
    return min(max(message, _LEAST_MESSAGE), _MOST_MESSAGE)


@inner
def _as_lone(
    factors: Factors,
    begin: int,
    voter: int,
    cell: int,
    ring: int,
    rings: Rings,
    tables: Tables,
    sums: Sums,
) -> float:
    favoured = factors.label[begin + voter] == rings.favourite[ring]
    return float(
        tables.lone[ring, cell, COMPUTES] * sums.message[voter, COMPUTES]
        + tables.lone[ring, cell, ERRS] * sums.message[voter, ERRS]
        + tables.lone[ring, cell, CONSTANT] * sums.message[voter, CONSTANT] * favoured
    )


@inner
def _weigh_apart(
    states: LatentStates, count: int, voters: int, apart: Sums, kept: Sums, added: Sums
) -> float:
    total = 1e-300
    for state in range(count):
        apart.weight[state] = kept.weight[state] = states.weight[state]
        added.weight[state] = 0.0
        total += states.weight[state]
    for voter in range(voters):
        computes, errors, constant = 0.0, 0.0, 0.0
        for state in range(count):
            others = states.weight[state] / (states.likelihood[state, voter] + 1e-300)
            error = states.error[state, voter]
            computes += others * (states.hit[state, voter] + states.tripped[state] * error)
            errors += others * error
            constant += others
        for share, message in enumerate((computes, errors, constant)):
            apart.message[voter, share] = kept.message[voter, share] = message
            added.message[voter, share] = 0.0
    return total


@inner
def _combine(
    count: int, voters: int, apart: Sums, together: Sums, kept: Sums, added: Sums, refund: Floats
) -> None:
    """What rings add are rival explanations, which sum; what they take away multiplies.

    A fake is no error, so it need not pay for differing from one. That is refunded only once.
    """
    for state in range(count):
        before, after = apart.weight[state], together.weight[state]
        if after < before:
            kept.weight[state] *= after / before
        else:
            claim = min(after - before, refund[0, state])
            granted = min(claim, refund[1, state])
            refund[1, state] -= granted
            added.weight[state] += after - before - claim + granted
    for voter in range(voters):
        for share in range(3):
            before, after = apart.message[voter, share], together.message[voter, share]
            if after < before:
                kept.message[voter, share] *= after / before
            else:
                added.message[voter, share] += after - before


@inner
def _count_rings(
    factors: Factors,
    factor: int,
    present: int,
    apart: float,
    total: float,
    desk: _Desk,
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
def _count_null(
    factors: Factors,
    factor: int,
    count: int,
    total: float,
    desk: _Desk,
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
def _count_faults(
    factors: Factors,
    factor: int,
    count: int,
    total: float,
    desk: _Desk,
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
