"""New parameters from the expected counts of a sweep (the M step of EM)."""

from dataclasses import replace

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import RARE, USUAL, FactorGraph
from votesift.detect.data.strata import TIME_BINS, Strata
from votesift.detect.inference.steps import fit_levels, fit_steps
from votesift.detect.model import attacks
from votesift.detect.model import expected as counted
from votesift.detect.model.expected import ExpectedCounts
from votesift.detect.model.host import HostBeliefs
from votesift.detect.model.latent_states import HARD, NO_SHARE, ORDINARY
from votesift.detect.model.parameters import (
    SITUATIONS,
    Faults,
    Model,
    NullParameters,
    Rings,
    as_confusion,
    typical_error,
)

# Errors are taken to coincide rarely until the log shows otherwise: as if it had these pairs.
_EQUAL_ERRORS, UNEQUAL_ERRORS = 0.02, 15.0
_IMAGINED_HOSTS = 4.0  # spread over the profiles, so that no kind of faulty host is ruled out
_STEADY = 0.85
_PRIOR_ROUNDS = 8
_MOST_PER_SEEN = 1.5
_LEAST_ATTACK, _LEAST_ACTIVITY, _MOST = 1e-4, 2e-3, 0.999


def log_prior(model: Model) -> float:
    return float(UNEQUAL_ERRORS * np.log1p(-model.null.coincidence).mean())


def unanimous_log_likelihood(graph: FactorGraph, model: Model) -> float:
    """What the unanimous workunits cost for having tripped nobody up, and shown no fault."""
    null, counts = model.null, graph.unanimous_counts
    ordinary, hard = _unanimous_odds(graph, null)
    prior = np.repeat(null.class_prior[:, [-1, graph.data.answers.usual]], TIME_BINS, axis=0)
    total = np.sum(counts.by_size * np.log(ordinary + hard)) + np.sum(
        counts.by_kind * np.log(prior)
    )
    for share, (refuting, silent) in zip(model.faults.share, model.faults.unanimous, strict=True):
        # Where all have the trait and give a rare answer, that may be the fault's.
        total += refuting @ np.log1p(-share) + silent @ np.log(1 - share + share / prior[:, 0])
    return float(total)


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
    return replace(
        model,
        null=null._replace(
            profile_prior=prior[:profiles].astype(np.float64), bad_host_day_prior=bad
        ),
        rings=model.rings._replace(prior=prior[profiles:].astype(np.float64)),
    )


def estimate_null(graph: FactorGraph, model: Model, expected: ExpectedCounts) -> NullParameters:
    null = model.null
    totals, unanimous = expected.totals, graph.unanimous_counts.by_size
    answers, strata = graph.data.answers, graph.data.strata
    ordinary, hard = _unanimous_odds(graph, null)
    unanimous_hard = unanimous * hard / (ordinary + hard)
    factors = np.bincount(graph.layout.factors.cell, minlength=strata.cells)
    ambiguous = (totals[counted.AMBIGUOUS_FACTORS].sum() + 1) / (factors.sum() + 5)
    ambiguous *= null.ambiguous > 0
    by_stratum = (strata.count, TIME_BINS)
    hard_ones = (expected.hard + unanimous_hard.sum(1)).reshape(by_stratum)
    clear = (factors * (1 - ambiguous) + unanimous.sum(1)).reshape(by_stratum)

    def error_rate(kind: int, workunits: Floats, imagined: tuple[float, float]) -> Floats:
        votes = (workunits @ np.arange(unanimous.shape[1])).reshape(by_stratum).sum(1)
        tripped = totals[counted.TRIPPED + kind] + imagined[0]
        rate: Floats = tripped / (tripped + totals[counted.SPARED + kind] + votes + imagined[1])
        return rate

    base_error = error_rate(ORDINARY, unanimous - unanimous_hard, (0.01, 10))
    truth = _correct_answers(graph, model, expected)
    return null._replace(
        base_error=base_error.clip(max=0.4) * (null.base_error > 0),
        hard=np.concatenate(list(map(fit_steps, hard_ones, clear, strict=True))).clip(1e-5, 0.9),
        hard_error=error_rate(HARD, unanimous_hard, (1, 1)).clip(0.2, 0.5 if answers.few else 0.95),
        ambiguous=float(min(ambiguous, 0.9)),
        coincidence=estimate_coincidence(expected),
        class_prior=truth / truth.sum(1, keepdims=True),
        confusion=as_confusion(
            expected.confusion
            + 2 * as_confusion(np.tile(expected.confusion.sum(0) + 0.1, (truth.shape[1], 1)))
        ),
    )


def _correct_answers(graph: FactorGraph, model: Model, expected: ExpectedCounts) -> Floats:
    """Stratum x label. A unanimous workunit counts unless a fault may have given its answer."""
    answers, agreed = graph.data.answers, graph.unanimous_counts.by_kind.copy()
    for share, (_, silent) in zip(model.faults.share, model.faults.unanimous, strict=True):
        agreed[:, RARE] -= silent * _struck(model, share)
    agreed = agreed.clip(0).reshape(-1, TIME_BINS, 2).sum(1)
    truth = expected.class_prior + 0.5
    truth[:, -1] += agreed[:, RARE]
    truth[:, answers.usual] += agreed[:, USUAL]
    return truth


def _struck(model: Model, share: Floats) -> Floats:
    """By cell: the chance that a rare answer, on which carriers alone agree, is the fault's."""
    return share / (share + (1 - share) * np.repeat(model.null.class_prior[:, -1], TIME_BINS))


def estimate_coincidence(expected: ExpectedCounts) -> Floats:
    """By stratum, shrunk toward that of all the others."""
    equal, pairs = expected.totals[[counted.EQUAL_ERROR_PAIRS, counted.ERROR_PAIRS]]
    imagined = _EQUAL_ERRORS + UNEQUAL_ERRORS
    elsewhere = (equal.sum() - equal + _EQUAL_ERRORS) / (pairs.sum() - pairs + imagined)
    rate: Floats = ((equal + imagined * elsewhere) / (pairs + imagined)).clip(max=0.95)
    return rate


def estimate_rings(strata: Strata, model: Model, expected: ExpectedCounts) -> Rings:
    null, rings = model.null, model.rings
    chances = expected.ring_counts[:, :, attacks.CHANCES : attacks.CHANCES + SITUATIONS]
    made = expected.ring_counts[:, :, attacks.ATTACKS : attacks.ATTACKS + SITUATIONS]
    relative = rings.attack / rings.attack.max(1, keepdims=True)
    activity = np.empty_like(rings.activity)
    for ring in range(len(activity)):
        hits, trials = map(strata.by_app, (made[ring].sum(1), chances[ring] @ relative[ring]))
        scope = _relative(fit_levels(hits.sum(1), trials.sum(1)))
        course = _relative(fit_steps(hits.sum(0), scope @ trials))
        activity[ring] = strata.by_cell(np.outer(scope, course)).clip(_LEAST_ACTIVITY)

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


def _relative(rate: Floats) -> Floats:
    """In a huge log even a trifling step is significant, and steps are slower to weigh."""
    return np.ones(len(rate)) if rate.min() > _STEADY * rate.max() else rate / rate.max()


def estimate_faults(strata: Strata, model: Model, expected: ExpectedCounts) -> Faults:
    """A fault has a share of its own in each app, and that may change with time."""
    faults, share = model.faults, np.empty_like(model.faults.share)
    rare = np.repeat(model.null.class_prior[:, -1], TIME_BINS)
    for fault, (trials, strikes) in enumerate(expected.fault_counts):
        before, (refuting, silent) = faults.share[fault], faults.unanimous[fault]
        telling = silent * (rare < 0.5)  # where a rare answer is seldom the right one
        tried = strata.by_app(trials + refuting + telling)
        struck = strata.by_app(strikes + telling * _struck(model, before))
        rates = np.array([fit_steps(*counts) for counts in zip(struck, tried, strict=True)])
        # A strike or two in an app are no sign of the fault there.
        seen = struck.sum(1, keepdims=True)
        share[fault] = strata.by_cell(rates * seen / (seen + 1))
    # Cells that were not looked at have no counts, and stay as they are.
    return faults._replace(share=np.where(faults.share > NO_SHARE, share, 0).clip(NO_SHARE, _MOST))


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
    """Cell x voters: the chances of an ordinary and of a hard workunit that trips nobody up."""
    voters = np.arange(graph.unanimous_counts.by_size.shape[1])
    ordinary, hard = (
        np.repeat((1 - error)[:, None] ** voters, TIME_BINS, axis=0)
        for error in (null.base_error, null.hard_error)
    )
    return (1 - null.hard[:, None]) * ordinary, null.hard[:, None] * hard
