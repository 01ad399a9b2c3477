"""The model's parameters, and where their fitting starts. docs/method.md explains the model.

A host's *profile* is three shares that sum to one: it computes the result, errors, or gives its
favourite answer blindly. A ring's answer sheet has a profile of the same form.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.labels import Answers
from votesift.detect.data.votes import TIME_BINS

COMPUTES, ERRS, CONSTANT = range(3)

# The situations in which a ring decides whether to attack, by the replicas that it holds.
ALONE, OUTNUMBERED, MAJORITY, UNWITNESSED = range(4)
SITUATIONS = 4

_ERROR_RATES = (
    *(0.0002, 0.001, 0.0025, 0.005, 0.01, 0.02, 0.035, 0.055, 0.085, 0.12),
    *(0.16, 0.22, 0.3, 0.4, 0.5, 0.6, 0.72, 0.85, 0.95, 0.995),
)
BAD_HOST_DAYS = np.array([[0.5, 0.5, 0.0], [0.08, 0.92, 0.0]])  # profiles of a host on a bad day


class NullParameters(NamedTuple):
    """How hosts go wrong without a ring."""

    profiles: Floats  # profile x share
    profile_prior: Floats  # what is left of one belongs to the rings
    bad_host_day_prior: Floats
    hard: Floats  # by time bin: the share of workunits that trip anyone up
    hard_error: float  # how often they do
    ambiguous: float  # the share of workunits with a second plausible label
    coincidence: float  # chance that two errors to a rare answer give the same one
    class_prior: Floats  # by label: how often it is the correct answer
    confusion: Floats  # correct label x label given in an error


class Rings(NamedTuple):
    """One row for each ring."""

    prior: Floats  # its share of the hosts
    attack: Floats  # ring x situation: the chance of an attack at full activity
    activity: Floats  # ring x time bin
    join: Floats  # chance that a member gives the sheet's answer in an attack
    spoil: Floats  # chance that a member who does not join errs
    error: Floats  # chance that a member errs outside attacks
    shared_answer: Floats  # ring x share
    favourite: Ints

    def select(self, chosen: Ints) -> Rings:
        return Rings._make(column[chosen] for column in self)

    def extend(self, more: Rings) -> Rings:
        return Rings._make(map(np.concatenate, zip(self, more, strict=True)))

    def lone_profiles(self) -> Floats:
        """Ring x time bin x share: a member's behaviour among outsiders, as a profile."""
        zero = np.zeros_like(self.error)
        idle = np.stack([1 - self.error, self.error, zero], 1)
        held_back = np.stack([1 - self.spoil, self.spoil, zero], 1)
        attacking = self.join[:, None] * self.shared_answer + (1 - self.join[:, None]) * held_back
        attack = (self.attack[:, ALONE, None] * self.activity)[:, :, None]
        profiles: Floats = attack * attacking[:, None] + (1 - attack) * idle[:, None]
        return profiles

    def wrong_alone(self) -> Floats:
        """Ring x time bin: how often a member is wrong among outsiders."""
        wrong: Floats = 1 - self.lone_profiles()[:, :, COMPUTES]
        return wrong


@dataclass(frozen=True)
class Model:
    null: NullParameters
    rings: Rings


def first_null(answers: Answers) -> NullParameters:
    profiles = _profiles(answers)
    wrong = 1 - profiles[:, COMPUTES]
    prior = np.ones(len(profiles)) if answers.few else 1 / (wrong + 0.02) ** 1.5
    errors = np.tile(answers.winning_share, (answers.count + 1, 1))
    if not answers.few:
        errors[:, -1] = 20  # a computation that goes wrong seldom lands on a known answer
    return NullParameters(
        profiles=profiles,
        profile_prior=prior / prior.sum(),
        bad_host_day_prior=np.full(len(BAD_HOST_DAYS), 0.002),
        hard=np.full(TIME_BINS, 0.003),
        hard_error=0.5,
        ambiguous=0.2 if answers.few else 0.0,
        coincidence=0.05,
        class_prior=answers.winning_share,
        confusion=as_confusion(errors),
    )


def typical_error(null: NullParameters) -> float:
    """How often the median host is wrong."""
    wrong = 1 - null.profiles[:, COMPUTES]
    order = np.argsort(wrong)
    mass = np.cumsum(null.profile_prior[order])
    return float(wrong[order][np.searchsorted(mass, mass[-1] / 2)])


def as_confusion(counts: Floats) -> Floats:
    """Rows that sum to one, in which no error gives the correct label."""
    counts = counts.copy()
    labels = np.arange(len(counts) - 1)
    counts[labels, labels] = 0
    errors: Floats = counts / counts.sum(1, keepdims=True)
    return errors


def _profiles(answers: Answers) -> Floats:
    if answers.few:
        errors = (0.005, 0.02, 0.05, 0.09, 0.14, 0.2, 0.27, 0.34, 0.42, 0.5, 0.6, 0.72, 0.85, 0.95)
        pairs = [
            (error, constant)
            for error in errors
            for constant in (0, 0.12, 0.25, 0.4, 0.55, 0.7, 0.85)
        ]
        pairs += [(0.3, 0.95), (0.3, 0.998)]
    else:
        pairs = [(error, 0) for error in _ERROR_RATES]
        pairs += [(0.005, constant) for constant in (0.1, 0.3, 0.6, 0.9, 0.998) if answers.count]
    error, constant = np.array(pairs).T
    return np.stack([(1 - constant) * (1 - error), (1 - constant) * error, constant], 1)
