"""The hosts' half of a sweep: what each host probably is, given what its workunits say.

A host's votes are grouped in spells, one for each day. In a bad spell it mostly slips, whatever its
nature, so that twenty losses on one bad day count as little more than one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, compiled, in_pieces
from votesift.detect.data.factor_graph import MOST_CALM, Spells
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import BAD_SPELLS, BLIND, COMPUTES, Model, typical_slip

_TRUSTED_SLIP = 0.04  # a trusted host is in no ring, and slips at most this often or as most do
_RULED_OUT = -1000.0


@dataclass(frozen=True)
class HostBeliefs:
    likelihood: Floats  # host x (natures, then rings), scaled so that its prior mean is one
    cavity: Floats  # by vote of the polls: the host as that poll should see it
    bad_spells: Floats  # how many there are of each kind
    log_likelihood: float


class _States(NamedTuple):
    """One row for each nature, then each ring, then each kind of bad spell."""

    shares: Floats  # share x state; zero for rings
    log_calm: Floats  # 2 x state: the log likelihood of a calm vote
    calm: Floats  # 2 x count x state
    prior: Floats
    if_trusted: Floats  # log odds to add for a trusted host
    natures: int
    lasting: int  # natures and rings
    good: float  # the chance that a spell is not bad


def weigh_hosts(spells: Spells, model: Model, message: Floats, ring_odds: Floats) -> HostBeliefs:
    """`ring_odds` is each host's log evidence for each ring from outside the polls."""
    states = _make_states(model)
    likelihood = np.empty((len(spells.other_calm), states.lasting), np.float32)
    cavity = np.empty_like(message)
    longest = int(np.diff(spells.host_start).max())

    def work(first: int, last: int) -> Floats:
        width = len(states.prior)
        totals = np.zeros(width + 1)
        _weigh(
            spells, first, last, states, message, ring_odds,
            np.empty((longest, width)), np.empty((4, width)), likelihood, cavity, totals,
        )  # fmt: skip
        return totals

    totals = np.sum(in_pieces(spells.start[spells.host_start], work), axis=0)
    return HostBeliefs(likelihood, cavity, totals[states.lasting : -1], float(totals[-1]))


def _make_states(model: Model) -> _States:
    world, rings = model.world, model.rings
    shares = np.concatenate([world.natures, np.zeros((len(rings.prior), 3)), BAD_SPELLS]).T.copy()
    lasting = len(world.natures) + len(rings.prior)
    calm = np.stack([shares[COMPUTES], shares[COMPUTES] + shares[BLIND]])
    calm[:, len(world.natures) : lasting] = 1 - rings.slip
    sound = 1 - max(_TRUSTED_SLIP, typical_slip(world)) - 1e-6
    return _States(
        shares=shares,
        log_calm=np.log(calm),
        calm=(calm[:, None] ** np.arange(MOST_CALM + 1)[:, None]).clip(1e-60),
        prior=np.concatenate([world.nature_prior, rings.prior, world.bad_spell_prior]),
        if_trusted=np.where(shares[COMPUTES] < sound, _RULED_OUT, 0.0),
        natures=len(world.natures),
        lasting=lasting,
        good=float(1 - world.bad_spell_prior.sum()),
    )


@compiled
def _expand(states: _States, message: Floats, vote: int, out: Floats) -> None:
    """A vote's likelihood in each state."""
    computes, slips, blind = message[vote, 0], message[vote, 1], message[vote, 2]
    shares = states.shares
    for state in range(len(out)):
        out[state] = (
            shares[0, state] * computes + shares[1, state] * slips + shares[2, state] * blind
        )
    for state in range(states.natures, states.lasting):
        out[state] = message[vote, RING_COLUMNS + state - states.natures]


@compiled
def _weigh(
    spells: Spells,
    first: int,
    last: int,
    states: _States,
    message: Floats,
    ring_odds: Floats,
    by_spell: Floats,
    room: Floats,
    likelihood: Floats,
    cavity: Floats,
    totals: Floats,
) -> None:
    width, lasting = len(states.prior), states.lasting
    belief, product, single = room[0], room[1], room[2]
    for host in range(first, last):
        for state in range(lasting):
            belief[state] = (
                spells.other_calm[host, 0] * states.log_calm[0, state]
                + spells.other_calm[host, 1] * states.log_calm[1, state]
                + spells.trusted[host] * states.if_trusted[state]
            )
            product[state] = 1.0
        for ring in range(lasting - states.natures):
            belief[states.natures + ring] += ring_odds[host, ring]

        begin, end = spells.host_start[host], spells.host_start[host + 1]
        for spell in range(begin, end):
            joint = by_spell[spell - begin]
            plain, favoured = (
                states.calm[0, spells.calm[spell, 0]],
                states.calm[1, spells.calm[spell, 1]],
            )
            for state in range(width):
                joint[state] = plain[state] * favoured[state]
            for entry in range(spells.start[spell], spells.start[spell + 1]):
                _expand(states, message, spells.vote[entry], single)
                for state in range(width):
                    joint[state] *= single[state]
            bad = _bad_mass(states, joint)
            extreme = False
            for state in range(lasting):
                product[state] *= joint[state] + bad
                extreme |= (product[state] < 1e-30) | (product[state] > 1e30)
            if extreme or spell == end - 1:
                for state in range(lasting):
                    belief[state] += np.log(product[state])
                    product[state] = 1.0

        most, total = -np.inf, 0.0
        for state in range(lasting):
            most = max(most, belief[state])
        for state in range(lasting):
            gap = belief[state] - most
            belief[state] = np.exp(gap) if gap > -60 else 1e-26
            total += belief[state] * states.prior[state]
        totals[width] += most + np.log(total)
        for state in range(lasting):
            likelihood[host, state] = belief[state] / total
            belief[state] *= states.prior[state] / total

        for spell in range(begin, end):
            _tell_polls(
                spells, spell, states, message, by_spell[spell - begin], room, cavity, totals
            )


@compiled
def _bad_mass(states: _States, joint: Floats) -> float:
    """The odds of a bad spell, times the likelihood of this spell's votes in one."""
    bad = 0.0
    for state in range(states.lasting, len(joint)):
        bad += states.prior[state] * joint[state]
    return bad / states.good


@compiled
def _tell_polls(
    spells: Spells,
    spell: int,
    states: _States,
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

    for entry in range(spells.start[spell], spells.start[spell + 1]):
        vote = spells.vote[entry]
        _expand(states, message, vote, single)
        computes, slips, blind, total = 1e-30, 1e-30, 0.0, 0.0
        for state in range(width):
            single[state] = now[state] / single[state]
        for state in range(width):
            computes += single[state] * states.shares[0, state]
            slips += single[state] * states.shares[1, state]
            blind += single[state] * states.shares[2, state]
            total += single[state]
        for share, mass in enumerate((computes, slips, blind)):
            cavity[vote, share] = mass / (computes + slips + blind)
        for ring in range(lasting - states.natures):
            # The cap keeps the chance of being an outsider above a float's rounding.
            cavity[vote, RING_COLUMNS + ring] = single[states.natures + ring] / total * (1 - 1e-6)
