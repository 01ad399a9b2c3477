"""Hosts change. A result that nobody repeated is judged by what its host was like at the time.

A hidden Markov chain runs over each host's votes in order. Its states are the profiles. Between two
votes the host keeps its profile, or with a small chance draws a new one from the prior.
"""

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints, compiled, inner, starts_of
from votesift.detect.data.factor_graph import NOT_UNANIMOUS, FactorGraph
from votesift.detect.inference.em import Fit
from votesift.detect.model.latent_states import RING_COLUMNS

_CHANGES = 0.5  # expected in a host's life


def profiles_at_the_time(graph: FactorGraph, fit: Fit, chosen: Flags) -> tuple[Ints, Floats]:
    """The votes of the `chosen` hosts, and each host's three shares as it cast them."""
    data, null = graph.data, fit.model.null
    rows = np.flatnonzero(chosen[data.host])
    rows = rows[
        np.argsort(data.host[rows].astype(np.int64) << 32 | data.second[rows], kind="stable")
    ]
    message = np.ones((len(rows), RING_COLUMNS))
    unanimous = graph.unanimous.kind[data.workunit_of(rows)] != NOT_UNANIMOUS
    message[unanimous, 1] = 0
    message[:, 2] = data.answers.label[rows] == data.answers.favourite[data.host[rows]]
    place = np.full(len(data.host), -1, np.int32)
    place[graph.layout.row] = np.arange(len(graph.layout.row))
    weighed = place[rows] >= 0
    message[weighed] = fit.posteriors.message[place[rows[weighed]], :RING_COLUMNS]

    sizes, shares = data.votes[chosen], np.empty_like(message)
    forward = np.empty((sizes.max(initial=0) + 1, len(null.profiles)))
    prior = null.profile_prior / null.profile_prior.sum()
    _smooth(starts_of(sizes), message, null.profiles, prior, forward, shares)
    return rows, shares


@compiled
def _smooth(
    start: Ints, message: Floats, profiles: Floats, prior: Floats, forward: Floats, shares: Floats
) -> None:
    """The forward-backward algorithm. A vote's own message is left out of its shares."""
    states, backward = len(prior), forward[-1]
    for host in range(len(start) - 1):
        begin, votes = start[host], start[host + 1] - start[host]
        change = _CHANGES / votes
        for state in range(states):
            forward[0, state], backward[state] = prior[state], 1.0
        for vote in range(1, votes):
            total = 0.0
            for state in range(states):
                seen = _emission(message, begin + vote - 1, profiles, state)
                forward[vote, state] = forward[vote - 1, state] * seen
                total += forward[vote, state]
            for state in range(states):
                kept = forward[vote, state] / total
                forward[vote, state] = (1 - change) * kept + change * prior[state]
        for vote in range(votes - 1, -1, -1):
            total, fresh = 0.0, 0.0
            for share in range(3):
                shares[begin + vote, share] = 0.0
            for state in range(states):
                belief = forward[vote, state] * backward[state]
                total += belief
                for share in range(3):
                    shares[begin + vote, share] += belief * profiles[state, share]
                backward[state] *= _emission(message, begin + vote, profiles, state)
                fresh += prior[state] * backward[state]
            for share in range(3):
                shares[begin + vote, share] /= total
            for state in range(states):
                backward[state] = (1 - change) * backward[state] / fresh + change


@inner
def _emission(message: Floats, vote: int, profiles: Floats, state: int) -> float:
    likelihood = 1e-12
    for share in range(3):
        likelihood += message[vote, share] * profiles[state, share]
    return likelihood
