"""Fit the model: belief propagation between hosts and workunits, with EM for the parameters."""

from dataclasses import dataclass, replace

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference import m_step
from votesift.detect.inference.witnessed import seen_faking
from votesift.detect.model.expected import (
    LOG_LIKELIHOOD,
    ExpectedCounts,
    Posteriors,
    add_counts,
)
from votesift.detect.model.host import weigh_hosts
from votesift.detect.model.parameters import COMPUTES, CONSTANT, Model, typical_error
from votesift.detect.model.tenure import weigh_agreements, weigh_factors
from votesift.detect.model.unanimous import SentMessages

_DAMPING = 0.25
_MOST_SWEEPS, _PATIENCE = 40, 5
_MANY_VOTES = 60_000  # in factors; with more, what is left to gain changes no verdict


@dataclass(frozen=True)
class Start:
    """Where a fit begins."""

    model: Model
    cavity: Floats  # by vote of the factors
    membership: Floats  # host x ring


@dataclass(frozen=True)
class Fit(Start):
    profile: Floats  # host x profile: its chance, if the host is in no ring
    posteriors: Posteriors
    expected: ExpectedCounts
    ring_odds: Floats  # host x ring: the log odds from its unanimous workunits
    log_likelihood: float  # the Bethe estimate of the log likelihood
    settled: bool

    @property
    def rings(self) -> int:
        return len(self.model.rings.prior)

    def members(self, ring: int) -> Ints:
        return np.flatnonzero(self.membership[:, ring] > 0.5)


def explained_factors(graph: FactorGraph, fit: Fit) -> Flags:
    """By factor: whether a ring or a fault probably struck it. It then says nothing of others."""
    explained = np.zeros(len(graph.layout.workunit), np.bool_)
    struck = fit.posteriors.faked + fit.posteriors.faulted > 0.5
    explained[graph.layout.factor[struck]] = not graph.data.answers.few
    return explained


def beliefs(graph: FactorGraph, fit: Fit) -> Floats:
    """By host, as a cavity is by vote: for workunits that had little part in the fit."""
    profile = fit.profile @ fit.model.null.profiles
    profile[:, CONSTANT] *= graph.data.answers.favourite >= 0
    return np.hstack([profile, fit.model.by_seat(fit.membership) * (1 - 1e-6)], dtype=np.float32)


def with_an_idle_member(graph: FactorGraph, fit: Fit) -> Ints:
    """The workunits in which a member voted outside its tenure."""
    if not (tenures := fit.model.tenures):
        return np.zeros(0, np.int64)
    return graph.data.workunit_of(np.flatnonzero(tenures.off_duty))


def chance_of_being_faulty(fit: Fit) -> Floats:
    """By host: that it is wrong far more often than the typical host, if it is in no ring."""
    wrong = 1 - fit.model.null.profiles[:, COMPUTES]
    typical = typical_error(fit.model.null)
    chance: Floats = fit.profile @ (wrong > max(0.03, min(4 * typical, typical + 0.2)))
    return chance


def fit_model(
    graph: FactorGraph, start: Start, leaning: Floats | float = 0.0, sweeps: int = _MOST_SWEEPS
) -> Fit:
    """Sweep until beliefs and score settle. `leaning` adds to each host's prior log odds."""
    model, cavity, membership = start.model, start.cavity, start.membership
    data = graph.data
    room = len(data.host) if membership.size else 0
    sent = SentMessages(np.full(room, -1, np.int16), np.empty(room, np.float32))
    profiles, history, settling = len(model.null.profiles), [], membership

    for sweep in range(sweeps):
        weighed = weigh_factors(graph.layout, model, cavity)
        ring_odds, unanimous_expected = weigh_agreements(graph, model, settling, sent)
        expected = add_counts([weighed.expected, unanimous_expected])
        rings = m_step.estimate_rings(data.strata, model, expected)
        faults = m_step.estimate_faults(data.strata, model, expected)
        hosts = weigh_hosts(graph.host_days, model, weighed.posteriors.message, ring_odds + leaning)
        log_likelihood = (
            expected.totals[LOG_LIKELIHOOD].sum()
            + hosts.log_likelihood
            + graph.host_day_count * np.log1p(-model.null.bad_host_day_prior.sum())
            + m_step.unanimous_log_likelihood(graph, model)
            + m_step.log_prior(model)
        )
        believed = hosts.likelihood[:, profiles:] * model.rings.prior
        moved = np.abs(believed - membership).sum()
        damped = sweep > 0 and membership.size > 0
        # Undamped, hosts that meet each other often would all join a ring and leave it by turns.
        cavity = _blend(cavity, hosts.cavity) if damped else hosts.cavity
        settling = _blend(settling, believed.copy()) if damped else believed.copy()
        membership = believed
        null = m_step.estimate_null(graph, model, expected)
        seen = seen_faking(graph, weighed.posteriors, membership.shape[1]).sum(0)
        weighed_with = model
        model = replace(model, null=null, rings=rings, faults=faults)
        model = m_step.estimate_priors(graph, model, hosts, seen)
        history.append(float(log_likelihood))
        if settled := _has_settled(graph, history, moved < 0.1 + 0.004 * membership.sum()):
            break

    profile = hosts.likelihood[:, :profiles] * weighed_with.null.profile_prior.astype(np.float32)
    profile /= profile.sum(1, keepdims=True)
    return Fit(
        model,
        cavity,
        membership,
        profile,
        weighed.posteriors,
        expected,
        ring_odds,
        history[-1],
        settled,
    )


def _blend(old: Floats, new: Floats) -> Floats:
    """Overwrites both, as with many rings they are the largest arrays."""
    old *= _DAMPING
    new *= 1 - _DAMPING
    old += new
    return old


def _tolerance_of(graph: FactorGraph) -> float:
    """What a sweep may still add to the score of a fit that counts as settled."""
    votes = len(graph.layout.row)
    return 0.1 + 1e-4 * votes * min(max(votes / _MANY_VOTES, 1), 10)


def least_gain(graph: FactorGraph, cost: float) -> float:
    """What a rival must gain: its `cost`, and more than further sweeps alone would have brought."""
    return cost + 3 * _tolerance_of(graph)


def _has_settled(graph: FactorGraph, history: list[float], beliefs_rest: bool) -> bool:
    """Beliefs that swing to and fro never rest, so a score that has stopped rising will do."""
    tolerance = _tolerance_of(graph)
    if beliefs_rest and len(history) > 1 and abs(history[-1] - history[-2]) < tolerance:
        return True
    return (
        len(history) > _PATIENCE and max(history[-_PATIENCE:]) < history[-_PATIENCE - 1] + tolerance
    )
