"""The model's parameters, and where their fitting starts. docs/method.md explains the model.

A host's *nature* is three shares that sum to one: it computes the result, slips, or gives its
favourite answer blindly. A ring's answer sheet has a nature of the same form.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.labels import Answers
from votesift.detect.data.votes import ERAS

COMPUTES, SLIPS, BLIND = range(3)

# The situations in which a ring decides whether to attack, by the replicas that it holds.
ALONE, OUTNUMBERED, MAJORITY, UNWITNESSED = range(4)
SITUATIONS = 4

_SLIP_RATES = (
    *(0.0002, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.035, 0.055, 0.085, 0.12),
    *(0.16, 0.22, 0.3, 0.4, 0.5, 0.6, 0.72, 0.85, 0.95, 0.995),
)
BAD_SPELLS = np.array([[0.5, 0.5, 0.0], [0.08, 0.92, 0.0]])  # natures of a host on a bad day


class World(NamedTuple):
    """How hosts go wrong without a ring."""

    natures: Floats  # nature x share
    nature_prior: Floats  # what is left of one belongs to the rings
    bad_spell_prior: Floats
    hard: Floats  # by era: the share of workunits that trip anyone up
    hard_slip: float  # how often they do
    ambiguous: float  # the share of workunits with a second plausible label
    coincidence: float  # chance that two slips to a rare answer give the same one
    truth: Floats  # by label: how often it is the correct answer
    slips: Floats  # correct label x label given in a slip


class Rings(NamedTuple):
    """One row for each ring."""

    prior: Floats  # its share of the hosts
    attack: Floats  # ring x situation: the chance of an attack at full activity
    activity: Floats  # ring x era
    join: Floats  # chance that a member gives the sheet's answer in an attack
    spoil: Floats  # chance that a member who does not join slips
    slip: Floats  # chance that a member slips outside attacks
    sheet: Floats  # ring x share
    favourite: Ints

    def select(self, chosen: Ints) -> Rings:
        return Rings._make(column[chosen] for column in self)

    def extend(self, more: Rings) -> Rings:
        return Rings._make(map(np.concatenate, zip(self, more, strict=True)))

    def lone_natures(self) -> Floats:
        """Ring x era x share: how a member behaves among outsiders, like a host with a nature."""
        zero = np.zeros_like(self.slip)
        idle = np.stack([1 - self.slip, self.slip, zero], 1)
        held_back = np.stack([1 - self.spoil, self.spoil, zero], 1)
        attacking = self.join[:, None] * self.sheet + (1 - self.join[:, None]) * held_back
        attack = (self.attack[:, ALONE, None] * self.activity)[:, :, None]
        natures: Floats = attack * attacking[:, None] + (1 - attack) * idle[:, None]
        return natures

    def wrong_alone(self) -> Floats:
        """Ring x era: how often a member is wrong among outsiders."""
        wrong: Floats = 1 - self.lone_natures()[:, :, COMPUTES]
        return wrong


@dataclass(frozen=True)
class Model:
    world: World
    rings: Rings


def first_world(answers: Answers) -> World:
    natures = _natures(answers)
    wrong = 1 - natures[:, COMPUTES]
    prior = np.ones(len(natures)) if answers.few else 1 / (wrong + 0.02) ** 1.5
    slips = np.tile(answers.winning_share, (answers.count + 1, 1))
    if not answers.few:
        slips[:, -1] = 20  # a computation that goes wrong seldom lands on a known answer
    return World(
        natures=natures,
        nature_prior=prior / prior.sum(),
        bad_spell_prior=np.full(len(BAD_SPELLS), 0.002),
        hard=np.full(ERAS, 0.003),
        hard_slip=0.5,
        ambiguous=0.2 if answers.few else 0.0,
        coincidence=0.05,
        truth=answers.winning_share,
        slips=as_slips(slips),
    )


def typical_slip(world: World) -> float:
    """How often the median host is wrong."""
    wrong = 1 - world.natures[:, COMPUTES]
    order = np.argsort(wrong)
    mass = np.cumsum(world.nature_prior[order])
    return float(wrong[order][np.searchsorted(mass, mass[-1] / 2)])


def as_slips(counts: Floats) -> Floats:
    """Rows that sum to one, in which no slip gives the correct label."""
    counts = counts.copy()
    labels = np.arange(len(counts) - 1)
    counts[labels, labels] = 0
    slips: Floats = counts / counts.sum(1, keepdims=True)
    return slips


def _natures(answers: Answers) -> Floats:
    if answers.few:
        slips = (0.005, 0.02, 0.05, 0.09, 0.14, 0.2, 0.27, 0.34, 0.42, 0.5, 0.6, 0.72, 0.85, 0.95)
        pairs = [(slip, blind) for slip in slips for blind in (0, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85)]
        pairs += [(0.3, 0.95), (0.3, 0.998)]
    else:
        pairs = [(slip, 0) for slip in _SLIP_RATES]
        pairs += [(0.005, blind) for blind in (0.1, 0.3, 0.6, 0.9, 0.998) if answers.count]
    slip, blind = np.array(pairs).T
    return np.stack([(1 - blind) * (1 - slip), (1 - blind) * slip, blind], 1)
