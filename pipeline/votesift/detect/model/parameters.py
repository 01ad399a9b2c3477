"""The model's parameters, and where their fitting starts. docs/method.md explains the model.

A host's *profile* is three shares that sum to one: it computes the result, errors, or gives its
favourite answer blindly. A ring's answer sheet has a profile of the same form.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints
from votesift.detect.data.labels import Answers
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.data.tenures import Tenures
from votesift.detect.data.traits import Trait
from votesift.detect.data.votes import VoteData

COMPUTES, ERRS, CONSTANT = range(3)

# The situations in which a ring decides whether to attack, by the replicas that it holds.
ALONE, OUTNUMBERED, MAJORITY, UNWITNESSED = range(4)
SITUATIONS = 4

# A host is followed in at most this many rings, so that a sweep takes no longer for many rings.
# With no more rings than seats, each has the seat of its own number.
SEATS, VACANT = 4, -1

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
    base_error: Floats  # by stratum: how often a host errs there, beyond its own rate
    hard: Floats  # by cell: the share of workunits that trip anyone up
    hard_error: Floats  # by stratum: how often they do
    ambiguous: float  # the share of workunits with a second plausible label
    coincidence: Floats  # by stratum: chance that two errors to a rare answer give the same one
    class_prior: Floats  # stratum x label: how often it is the correct answer
    confusion: Floats  # correct label x label given in an error

    def with_rare_coincidence(self, most: float = 0.02) -> NullParameters:
        """So that a new hypothesis gets the first claim on wrong results that coincide."""
        return self._replace(coincidence=self.coincidence.clip(max=most))


class Rings(NamedTuple):
    """One row for each ring."""

    prior: Floats  # its share of the hosts
    attack: Floats  # ring x situation: the chance of an attack at full activity
    activity: Floats  # ring x cell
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
        """Ring x cell x share: a member's behaviour among outsiders, as a profile."""
        zero = np.zeros_like(self.error)
        idle = np.stack([1 - self.error, self.error, zero], 1)
        held_back = np.stack([1 - self.spoil, self.spoil, zero], 1)
        attacking = self.join[:, None] * self.shared_answer + (1 - self.join[:, None]) * held_back
        attack = (self.attack[:, ALONE, None] * self.activity)[:, :, None]
        profiles: Floats = attack * attacking[:, None] + (1 - attack) * idle[:, None]
        return profiles

    def wrong_alone(self) -> Floats:
        """By ring: how often a member is wrong among outsiders, where the ring is most active."""
        wrong: Floats = 1 - self.lone_profiles()[:, :, COMPUTES].min(1)
        return wrong


class Faults(NamedTuple):
    """One row for each fault.

    On a share of the workunits, all votes with its trait give one wrong result, whoever else votes.
    """

    hosts: Flags  # these four are those of its Trait
    builds: Flags
    strata: Flags
    negated: Flags
    share: Floats  # fault x cell
    label: Ints  # of its result, if that recurs; else -1
    unanimous: Floats  # fault x (refuting, silent) x cell: the unanimous workunits with the trait

    def select(self, chosen: Ints) -> Faults:
        return Faults._make(column[chosen] for column in self)

    def extend(self, more: Faults) -> Faults:
        pairs = zip(self, more, strict=True)
        return Faults._make(map(np.concatenate, pairs)) if len(self.label) else more


NO_FAULTS = Faults(
    hosts=np.zeros((0, 0), np.bool_),
    builds=np.zeros((0, 0), np.bool_),
    strata=np.zeros((0, 0), np.bool_),
    negated=np.zeros(0, np.bool_),
    share=np.zeros((0, 0)),
    label=np.zeros(0, np.int8),
    unanimous=np.zeros((0, 0, 0)),
)


@dataclass(frozen=True)
class Model:
    null: NullParameters
    rings: Rings
    seats: Ints  # host x seat: the few rings that it may be in, or VACANT
    faults: Faults = NO_FAULTS
    traits: tuple[Trait, ...] = ()  # by fault
    tenures: Tenures | None = None  # where some members came late or left early

    def by_seat(self, by_ring: Floats) -> Floats:
        """Host x seat from host x ring."""
        if len(self.rings.prior) <= SEATS:
            return by_ring
        return np.where(self.seats == VACANT, 0, np.take_along_axis(by_ring, self.seats, 1))

    def by_ring(self, by_seat: Floats) -> Floats:
        """Host x ring, with 0 where a host has no seat."""
        if (rings := len(self.rings.prior)) <= SEATS:
            return by_seat
        by_ring = np.zeros((len(by_seat), rings + 1), by_seat.dtype)
        np.put_along_axis(by_ring, self.seats, by_seat, 1)
        return by_ring[:, :rings]


def first_null(data: VoteData) -> NullParameters:
    answers, strata = data.answers, data.strata
    profiles = _profiles(answers)
    wrong = 1 - profiles[:, COMPUTES]
    prior = np.ones(len(profiles)) if answers.few else 1 / (wrong + 0.02) ** 1.5
    errors = np.tile(answers.wins.sum(0) / answers.wins.sum(), (answers.count + 1, 1))
    if not answers.few:
        errors[:, -1] = 20  # a computation that goes wrong seldom lands on a known answer
    return NullParameters(
        profiles=profiles,
        profile_prior=prior / prior.sum(),
        bad_host_day_prior=np.full(len(BAD_HOST_DAYS), 0.002),
        base_error=_first_base_errors(data),
        hard=np.full(strata.cells, 0.005),
        hard_error=np.full(strata.count, 0.5 if answers.few else 0.4),
        ambiguous=0.2 if answers.few else 0.0,
        coincidence=np.full(strata.count, 0.05),
        class_prior=answers.winning_share,
        confusion=as_confusion(errors),
    )


def _first_base_errors(data: VoteData) -> Floats:
    """By how much each stratum's dissent exceeds that of the calmest one."""
    strata = data.strata
    if strata.count == 1 or data.answers.few:
        return np.zeros(strata.count)
    votes = np.bincount(strata.of, data.size * (data.size > 1), strata.count)
    disputes = np.bincount(strata.of[~data.unanimous], minlength=strata.count)
    rate = (disputes + 100 * disputes.sum() / max(votes.sum(), 1)) / (votes + 100)
    excess: Floats = (rate - rate.min()).clip(1e-3, 0.2)
    return excess


def typical_error(null: NullParameters) -> float:
    """How often the median host is wrong."""
    wrong = 1 - null.profiles[:, COMPUTES]
    order = np.argsort(wrong)
    mass = np.cumsum(null.profile_prior[order])
    return float(wrong[order][np.searchsorted(mass, mass[-1] / 2)])


def tripped_anyway(null: NullParameters) -> Floats:
    """By cell: how often even a flawless host is wrong."""
    base, hard = (np.repeat(it, TIME_BINS) for it in (null.base_error, null.hard_error))
    return (1 - null.hard) * base + null.hard * hard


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
