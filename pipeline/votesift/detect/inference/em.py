"""Fit the model: belief propagation between hosts and workunits, with EM for the parameters."""

from dataclasses import dataclass

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.inference import m_step
from votesift.detect.inference.witnessed import seen_faking
from votesift.detect.model.host import weigh_hosts
from votesift.detect.model.parameters import COMPUTES, Model, typical_slip
from votesift.detect.model.unanimous import Echo, weigh_calm
from votesift.detect.model.workunit import LOG_LIKELIHOOD, Tally, Verdicts, add_tallies, weigh_polls

_DAMPING = 0.25
_MOST_SWEEPS, _PATIENCE = 40, 5
_MANY_VOTES = 60_000  # in polls; with more, what is left to gain changes no verdict


@dataclass(frozen=True)
class Start:
    """Where a fit begins."""

    model: Model
    cavity: Floats  # by vote of the polls
    membership: Floats  # host x ring


@dataclass(frozen=True)
class Fit(Start):
    nature: Floats  # host x nature: its chance, if the host is in no ring
    verdicts: Verdicts
    tally: Tally
    score: float  # the Bethe estimate of the log likelihood
    settled: bool

    @property
    def rings(self) -> int:
        return len(self.model.rings.prior)

    def members(self, ring: int) -> Ints:
        return np.flatnonzero(self.membership[:, ring] > 0.5)


def explained_polls(evidence: Evidence, fit: Fit) -> Flags:
    """By poll: whether a ring of the fit probably attacked it. It then says nothing of others."""
    explained = np.zeros(len(evidence.polled.workunit), np.bool_)
    explained[evidence.polled.poll[fit.verdicts.faked > 0.5]] = not evidence.ballots.answers.few
    return explained


def chance_of_being_faulty(fit: Fit) -> Floats:
    """By host: that it is wrong far more often than the typical host, if it is in no ring."""
    wrong = 1 - fit.model.world.natures[:, COMPUTES]
    typical = typical_slip(fit.model.world)
    chance: Floats = fit.nature @ (wrong > max(0.03, min(4 * typical, typical + 0.2)))
    return chance


def fit_model(
    evidence: Evidence, start: Start, leaning: Floats | float = 0.0, sweeps: int = _MOST_SWEEPS
) -> Fit:
    """Sweep until beliefs and score settle. `leaning` adds to each host's prior log odds."""
    model, cavity, membership = start.model, start.cavity, start.membership
    ballots, polls = evidence.ballots, evidence.polled.polls
    room = len(ballots.host) if membership.size else 0
    echo = Echo(np.full(room, -1, np.int16), np.empty(room, np.float32))
    natures, scores = len(model.world.natures), []

    for sweep in range(sweeps):
        weighed = weigh_polls(polls, model, cavity)
        ring_odds, calm_tally = weigh_calm(
            evidence.calm, evidence.calm_counts, model, ballots.answers.usual, membership, echo
        )
        tally = add_tallies([weighed.tally, calm_tally])
        rings = m_step.estimate_rings(model.world, model.rings, tally)
        hosts = weigh_hosts(evidence.spells, model, weighed.verdicts.message, ring_odds + leaning)
        score = (
            tally.totals[LOG_LIKELIHOOD]
            + hosts.log_likelihood
            + evidence.spell_count * np.log1p(-model.world.bad_spell_prior.sum())
            + m_step.calm_log_likelihood(evidence, model.world)
            + m_step.log_prior(model.world)
        )
        believed = hosts.likelihood[:, natures:] * model.rings.prior
        moved = np.abs(believed - membership).sum()
        damped = sweep > 0 and membership.size > 0
        cavity, membership = _blend(cavity, hosts.cavity) if damped else hosts.cavity, believed
        world = m_step.estimate_world(evidence, model.world, tally)
        seen = seen_faking(evidence, weighed.verdicts, membership.shape[1]).sum(0)
        weighed_with = model
        model = m_step.estimate_priors(evidence, Model(world, rings), hosts, seen)
        scores.append(float(score))
        if settled := _has_settled(evidence, scores, moved < 0.1 + 0.004 * membership.sum()):
            break

    nature = hosts.likelihood[:, :natures] * weighed_with.world.nature_prior.astype(np.float32)
    nature /= nature.sum(1, keepdims=True)
    return Fit(model, cavity, membership, nature, weighed.verdicts, tally, scores[-1], settled)


def _blend(old: Floats, new: Floats) -> Floats:
    """Overwrites both, as with many rings they are the largest arrays."""
    old *= _DAMPING
    new *= 1 - _DAMPING
    old += new
    return old


def score_tolerance(evidence: Evidence) -> float:
    """What a sweep may still add to the score of a fit that counts as settled."""
    votes = len(evidence.polled.row)
    return 0.1 + 1e-4 * votes * min(max(votes / _MANY_VOTES, 1), 10)


def _has_settled(evidence: Evidence, scores: list[float], beliefs_rest: bool) -> bool:
    """Beliefs that swing to and fro never rest, so a score that has stopped rising will do."""
    tolerance = score_tolerance(evidence)
    if beliefs_rest and len(scores) > 1 and abs(scores[-1] - scores[-2]) < tolerance:
        return True
    return len(scores) > _PATIENCE and max(scores[-_PATIENCE:]) < scores[-_PATIENCE - 1] + tolerance
