"""The hosts' half of a sweep: what each host probably is, given what its workunits say.

A host's votes are grouped in host-days, one for each day. In a bad host-day it mostly errs,
whatever its profile, so that twenty losses on one bad day count as little more than one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled, in_pieces, inner
from votesift.detect.data.factor_graph import MOST_UNANIMOUS, HostDays
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import (
    BAD_HOST_DAYS,
    COMPUTES,
    CONSTANT,
    VACANT,
    Model,
    typical_error,
)

_TRUSTED_ERROR = 0.04  # a trusted host is in no ring, and errors at most this often or as most do
_RULED_OUT = -1000.0


@dataclass(frozen=True)
class HostBeliefs:
    likelihood: Floats  # host x (profiles, then rings), scaled so that its prior mean is one
    cavity: Floats  # by vote of the factors: the host as that factor should see it
    bad_host_days: Floats  # how many there are of each kind
    log_likelihood: float


class _HostStates(NamedTuple):
    """One row for each profile, then each seat, then each kind of bad host-day."""

    shares: Floats  # share x state; zero for seats
    log_unanimous: Floats  # 2 x state: the log likelihood of a unanimous vote
    unanimous: Floats  # 2 x count x state
    prior: Floats
    if_trusted: Floats  # log odds to add for a trusted host
    profiles: int
    lasting: int  # profiles and seats
    good: float  # the chance that a host-day is not bad
    seats: Ints
    ring_prior: Floats  # these two by ring, and last for a vacant seat
    ring_unanimous: Floats  # ring x count


def weigh_hosts(
    host_days: HostDays, model: Model, message: Floats, ring_odds: Floats
) -> HostBeliefs:
    """`ring_odds` is each host's log evidence for each ring from outside the factors."""
    states = _make_states(model)
    unanimous = host_days.other_unanimous.sum(1, keepdims=True)
    ring_odds = model.by_seat(ring_odds) + unanimous * np.log1p(-model.rings.error)[model.seats]
    ring_odds[model.seats == VACANT] = -1e30
    likelihood = np.empty((len(host_days.other_unanimous), states.lasting), np.float32)
    cavity = np.empty_like(message)
    longest = int(np.diff(host_days.host_start).max())

    def work(first: int, last: int) -> Floats:
        width = len(states.prior)
        totals = np.zeros(width + 1)
        _weigh(
            host_days, first, last, states, message, ring_odds,
            np.empty((longest, width)), np.empty((5, width)), likelihood, cavity, totals,
        )  # fmt: skip
        return totals

    totals = np.sum(in_pieces(host_days.start[host_days.host_start], work), axis=0)
    if states.lasting < states.profiles + len(model.rings.prior):
        profiles, seated = np.hsplit(likelihood, [states.profiles])
        likelihood = np.hstack([profiles, model.by_ring(seated)])
    return HostBeliefs(likelihood, cavity, totals[states.lasting : -1], float(totals[-1]))


def _make_states(model: Model) -> _HostStates:
    null, rings, seats = model.null, model.rings, model.seats.shape[1]
    shares = np.concatenate([null.profiles, np.zeros((seats, 3)), BAD_HOST_DAYS]).T.copy()
    lasting = len(null.profiles) + seats
    unanimous = np.stack([shares[COMPUTES], shares[COMPUTES] + shares[CONSTANT]])
    unanimous[:, len(null.profiles) : lasting] = 1
    sound = 1 - max(_TRUSTED_ERROR, typical_error(null)) - 1e-6
    return _HostStates(
        shares=shares,
        log_unanimous=np.log(unanimous),
        unanimous=(unanimous[:, None] ** np.arange(MOST_UNANIMOUS + 1)[:, None]).clip(1e-60),
        prior=np.concatenate([null.profile_prior, np.zeros(seats), null.bad_host_day_prior]),
        if_trusted=np.where(shares[COMPUTES] < sound, _RULED_OUT, 0.0),
        profiles=len(null.profiles),
        lasting=lasting,
        good=float(1 - null.bad_host_day_prior.sum()),
        seats=model.seats,
        ring_prior=np.append(rings.prior, 0),
        ring_unanimous=(
            np.append(1 - rings.error, 1)[:, None] ** np.arange(2 * MOST_UNANIMOUS + 1)
        ).clip(1e-60),
    )


@inner
def _expand(states: _HostStates, message: Floats, vote: int, out: Floats) -> None:
    """A vote's likelihood in each state."""
    computes, errors, constant = message[vote, 0], message[vote, 1], message[vote, 2]
    shares = states.shares
    for state in range(len(out)):
        out[state] = (
            shares[0, state] * computes + shares[1, state] * errors + shares[2, state] * constant
        )
    for state in range(states.profiles, states.lasting):
        out[state] = message[vote, RING_COLUMNS + state - states.profiles]


@compiled
def _weigh(
    host_days: HostDays,
    first: int,
    last: int,
    states: _HostStates,
    message: Floats,
    ring_odds: Floats,
    by_host_day: Floats,
    room: Floats,
    likelihood: Floats,
    cavity: Floats,
    totals: Floats,
) -> None:
    width, lasting = len(states.prior), states.lasting
    belief, product, single, prior = room[0], room[1], room[2], room[4]
    for state in range(width):
        prior[state] = states.prior[state]
    for host in range(first, last):
        for state in range(lasting):
            belief[state] = (
                host_days.other_unanimous[host, 0] * states.log_unanimous[0, state]
                + host_days.other_unanimous[host, 1] * states.log_unanimous[1, state]
                + host_days.trusted[host] * states.if_trusted[state]
            )
            product[state] = 1.0
        for seat in range(lasting - states.profiles):
            belief[states.profiles + seat] += ring_odds[host, seat]
            prior[states.profiles + seat] = states.ring_prior[states.seats[host, seat]]

        begin, end = host_days.host_start[host], host_days.host_start[host + 1]
        # A host's votes lie far apart. A loop that only touches them waits for all at once.
        for entry in range(host_days.start[begin], host_days.start[end]):
            cavity[host_days.vote[entry], 0] = message[host_days.vote[entry], 0]
        for host_day in range(begin, end):
            joint = by_host_day[host_day - begin]
            plain, favoured = (
                states.unanimous[0, host_days.unanimous[host_day, 0]],
                states.unanimous[1, host_days.unanimous[host_day, 1]],
            )
            for state in range(width):
                joint[state] = plain[state] * favoured[state]
            agreed = host_days.unanimous[host_day, 0] + host_days.unanimous[host_day, 1]
            for seat in range(lasting - states.profiles):
                joint[states.profiles + seat] = states.ring_unanimous[
                    states.seats[host, seat], agreed
                ]
            for entry in range(host_days.start[host_day], host_days.start[host_day + 1]):
                _expand(states, message, host_days.vote[entry], single)
                for state in range(width):
                    joint[state] *= single[state]
            bad = _bad_mass(states, joint)
            extreme = False
            for state in range(lasting):
                product[state] *= joint[state] + bad
                extreme |= (product[state] < 1e-30) | (product[state] > 1e30)
            if extreme or host_day == end - 1:
                for state in range(lasting):
                    belief[state] += np.log(product[state])
                    product[state] = 1.0

        most, total = -np.inf, 0.0
        for state in range(lasting):
            most = max(most, belief[state])
        for state in range(lasting):
            gap = belief[state] - most
            belief[state] = np.exp(gap) if gap > -60 else 1e-26
            total += belief[state] * prior[state]
        totals[width] += most + np.log(total)
        for state in range(lasting):
            likelihood[host, state] = belief[state] / total
            belief[state] *= prior[state] / total

        for host_day in range(begin, end):
            _send_to_factors(
                host_days,
                host_day,
                states,
                message,
                by_host_day[host_day - begin],
                room,
                cavity,
                totals,
            )


@inner
def _bad_mass(states: _HostStates, joint: Floats) -> float:
    """The odds of a bad host-day, times the likelihood of this host-day's votes in one."""
    bad = 0.0
    for state in range(states.lasting, len(joint)):
        bad += states.prior[state] * joint[state]
    return bad / states.good


@inner
def _send_to_factors(
    host_days: HostDays,
    host_day: int,
    states: _HostStates,
    message: Floats,
    joint: Floats,
    room: Floats,
    cavity: Floats,
    totals: Floats,
) -> None:
    belief, single, now = room[0], room[2], room[3]
    width, lasting = len(joint), states.lasting
    bad, elsewhere = _bad_mass(states, joint), 0.0
    for state in range(lasting):
        part = belief[state] / (joint[state] + bad)
        now[state] = part * joint[state]
        elsewhere += part
    for state in range(lasting, width):
        now[state] = elsewhere * states.prior[state] * joint[state] / states.good
        totals[state] += now[state]

    for entry in range(host_days.start[host_day], host_days.start[host_day + 1]):
        vote = host_days.vote[entry]
        _expand(states, message, vote, single)
        computes, errors, constant, total = 1e-30, 1e-30, 0.0, 0.0
        for state in range(width):
            single[state] = now[state] / single[state]
        for state in range(width):
            computes += single[state] * states.shares[0, state]
            errors += single[state] * states.shares[1, state]
            constant += single[state] * states.shares[2, state]
            total += single[state]
        for share, mass in enumerate((computes, errors, constant)):
            cavity[vote, share] = mass / (computes + errors + constant)
        for seat in range(lasting - states.profiles):
            # The cap keeps the chance of being an outsider above a float's rounding.
            cavity[vote, RING_COLUMNS + seat] = single[states.profiles + seat] / total * (1 - 1e-6)
