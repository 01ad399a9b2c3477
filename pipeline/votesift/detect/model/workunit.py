"""The workunits' half of a sweep: what each factor says about its voters, given the rest.

Each ring is weighed exactly, with the members of other rings taken as lone hosts, and the rings'
effects are then combined. That is exact for one ring and costs time only for those present.
"""

from dataclasses import dataclass

import numpy as np

from votesift.compiling import is_cached
from votesift.detect.data.arrays import Floats, compiled, in_pieces, inner
from votesift.detect.data.layout import CLASSES, Factors
from votesift.detect.model.attacks import (
    Sums,
    weigh_ring,
)
from votesift.detect.model.desk import Desk, make_desk
from votesift.detect.model.expected import (
    LOG_LIKELIHOOD,
    ExpectedCounts,
    Posteriors,
    add_counts,
    count_faults,
    count_null,
    count_rings,
    make_counts,
)
from votesift.detect.model.headcount import NEGLIGIBLE
from votesift.detect.model.latent_states import (
    OFF,
    RING_COLUMNS,
    LatentStates,
    Tables,
    list_states,
    make_tables,
)
from votesift.detect.model.parameters import (
    COMPUTES,
    CONSTANT,
    ERRS,
    VACANT,
    Faults,
    Model,
    NullParameters,
    Rings,
)

_LEAST_MESSAGE, _MOST_MESSAGE = 1e-9, 1e9


@dataclass(frozen=True)
class Weighed:
    posteriors: Posteriors
    expected: ExpectedCounts


def is_compiled() -> bool:
    """Whether the largest loop is, which takes most of a first run."""
    return is_cached(_weigh)


def weigh_workunits(factors: Factors, model: Model, cavity: Floats) -> Weighed:
    """`cavity` holds, for each vote, what the rest of the log says of its host."""
    votes = len(factors.host)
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
        desk = make_desk(model)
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
    desk: Desk,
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
        count_rings(factors, factor, present, apart, total, desk, posteriors, expected)
        count_null(factors, factor, count, total, desk, posteriors, expected)
        if states.fault[0] != OFF:
            count_faults(factors, factor, count, total, desk, posteriors, expected)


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
