"""New parameters from the expected counts of a sweep (the M step of EM)."""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.votes import TIME_BINS
from votesift.detect.inference.steps import fit_steps
from votesift.detect.model import attacks
from votesift.detect.model import workunit as counted
from votesift.detect.model.host import HostBeliefs
from votesift.detect.model.parameters import (
    SITUATIONS,
    Model,
    NullParameters,
    Rings,
    as_confusion,
    typical_error,
)
from votesift.detect.model.workunit import ExpectedCounts

# Errors are taken to coincide rarely until the log shows otherwise: as if it had these pairs.
_EQUAL_ERRORS, UNEQUAL_ERRORS = 0.02, 15.0
_IMAGINED_HOSTS = 4.0  # spread over the profiles, so that no kind of faulty host is ruled out
_STEADY = 0.85
_PRIOR_ROUNDS = 8
_MOST_PER_SEEN = 1.5
_LEAST_ATTACK, _LEAST_ACTIVITY, _MOST = 1e-4, 2e-3, 0.999


def log_prior(null: NullParameters) -> float:
    return float(UNEQUAL_ERRORS * np.log1p(-null.coincidence))


def unanimous_log_likelihood(graph: FactorGraph, null: NullParameters) -> float:
    """What the unanimous workunits cost for not having tripped anybody up."""
    ordinary, hard = _unanimous_odds(graph, null)
    counts = graph.unanimous_counts
    usual = graph.data.answers.usual
    voters = counts.by_size @ np.arange(counts.by_size.shape[1])
    by_kind = counts.by_host.sum(0) * counts.by_size.sum() / max(voters.sum(), 1)
    answers = by_kind @ np.log(null.class_prior[[-1, usual]]) if len(null.class_prior) > 1 else 0
    return float(np.sum(counts.by_size * np.log(ordinary + hard)) + answers)


def estimate_priors(graph: FactorGraph, model: Model, hosts: HostBeliefs, seen: Floats) -> Model:
    """The shares of the profiles and the rings. Their EM is slow but cheap, so it runs often.

    An idle member looks like a sound host, so an unbounded ring could swallow them all. It is
    held to a multiple of the hosts that were `seen` faking.
    """
    null, profiles = model.null, len(model.null.profiles)
    prior = np.concatenate([null.profile_prior, model.rings.prior]).astype(np.float32)
    imagined = np.where(np.arange(len(prior)) < profiles, _IMAGINED_HOSTS / profiles, 1e-3)
    for _ in range(_PRIOR_ROUNDS):
        counts = prior * ((1 / (hosts.likelihood @ prior)) @ hosts.likelihood) + imagined
        counts[profiles:] = counts[profiles:].clip(max=_MOST_PER_SEEN * (seen + 1))
        prior = (counts / counts.sum()).astype(np.float32)
    bad = ((hosts.bad_host_days + 0.05) / graph.host_day_count).clip(1e-7, 0.2)
    return Model(
        null._replace(profile_prior=prior[:profiles].astype(np.float64), bad_host_day_prior=bad),
        model.rings._replace(prior=prior[profiles:].astype(np.float64)),
    )


def estimate_null(
    graph: FactorGraph, null: NullParameters, expected: ExpectedCounts
) -> NullParameters:
    totals, unanimous = expected.totals, graph.unanimous_counts.by_size
    ordinary, hard = _unanimous_odds(graph, null)
    unanimous_hard = unanimous * hard / (ordinary + hard)
    factors = np.bincount(graph.layout.factors.time_bin, minlength=TIME_BINS)
    ambiguous = (totals[counted.AMBIGUOUS_FACTORS] + 1) / (factors.sum() + 5) * (null.ambiguous > 0)
    clear = factors * (1 - ambiguous) + unanimous.sum(1)
    tripped = totals[counted.TRIPPED] + 1
    not_tripped = (
        totals[counted.NOT_TRIPPED] + unanimous_hard.sum(0) @ np.arange(unanimous.shape[1]) + 1
    )
    equal = totals[counted.EQUAL_ERROR_PAIRS] + _EQUAL_ERRORS
    error_pairs = totals[counted.ERROR_PAIRS] + _EQUAL_ERRORS + UNEQUAL_ERRORS
    answers = graph.data.answers
    truth = expected.class_prior + 0.5 if answers.few else answers.winning_share
    return null._replace(
        hard=fit_steps(expected.hard + unanimous_hard.sum(1), clear).clip(1e-5, 0.9),
        hard_error=float(
            np.clip(tripped / (tripped + not_tripped), 0.2, 0.5 if answers.few else 0.95)
        ),
        ambiguous=float(min(ambiguous, 0.9)),
        coincidence=float(min(equal / error_pairs, 0.95)),
        class_prior=truth / truth.sum(),
        confusion=as_confusion(
            expected.confusion
            + 2 * as_confusion(np.tile(expected.confusion.sum(0) + 0.1, (len(truth), 1)))
        ),
    )


def estimate_rings(null: NullParameters, rings: Rings, expected: ExpectedCounts) -> Rings:
    chances = expected.ring_counts[:, :, attacks.CHANCES : attacks.CHANCES + SITUATIONS]
    made = expected.ring_counts[:, :, attacks.ATTACKS : attacks.ATTACKS + SITUATIONS]
    relative = rings.attack / rings.attack.max(1, keepdims=True)
    activity = np.empty_like(rings.activity)
    for ring in range(len(activity)):
        rate = fit_steps(made[ring].sum(1), chances[ring] @ relative[ring]) + 1e-12
        # In a huge log even a trifling step is significant, and steps are slower to weigh.
        steady = rate.min() > _STEADY * rate.max()
        activity[ring] = 1 if steady else (rate / rate.max()).clip(_LEAST_ACTIVITY)

    total = expected.ring_counts.sum(1).T
    typical = typical_error(null)
    shared_answer = (total[attacks.SHARED_ANSWER : attacks.SHARED_ANSWER + 3].T + 0.1) * (
        rings.shared_answer > 0
    )
    joined, held_back = total[attacks.JOINED], total[attacks.HELD_BACK]
    error = (total[attacks.IDLE_ERRORS] + 5 * typical) / (total[attacks.IDLE_VOTES] + 5)
    return rings._replace(
        attack=_attack_rates(made.sum(1), np.einsum("res,re->rs", chances, activity)),
        activity=activity,
        join=((joined + 0.9) / (joined + held_back + 1)).clip(0.02, _MOST),
        spoil=((total[attacks.SPOILED] + 2 * typical) / (held_back + 2)).clip(1e-4, _MOST),
        error=error.clip(1e-4, 0.5),
        shared_answer=shared_answer / shared_answer.sum(1, keepdims=True),
    )


def _attack_rates(made: Floats, chances: Floats) -> Floats:
    """A ring is no shyer when it holds more replicas, and where unobserved it does as before."""
    rates = np.empty_like(made)
    for ring in range(len(made)):
        pools: list[tuple[float, float, int]] = []
        for attacks_made, trials in zip(made[ring], chances[ring], strict=True):
            before = pools[-1][0] / pools[-1][1] if pools else 0.5
            pools.append((attacks_made + 0.5 * before, trials + 0.5, 1))
            while len(pools) > 1 and pools[-1][0] / pools[-1][1] < pools[-2][0] / pools[-2][1]:
                last, previous = pools.pop(), pools.pop()
                pools.append((last[0] + previous[0], last[1] + previous[1], last[2] + previous[2]))
        rates[ring] = [hits / trials for hits, trials, span in pools for _ in range(span)]
    return rates.clip(_LEAST_ATTACK, _MOST)


def _unanimous_odds(graph: FactorGraph, null: NullParameters) -> tuple[Floats, Floats]:
    """Time bin x voters: the chance of an ordinary workunit, and of a hard one tripping none."""
    voters = np.arange(graph.unanimous_counts.by_size.shape[1])
    hard = null.hard[:, None]
    return 1 - hard, hard * (1 - null.hard_error) ** voters
