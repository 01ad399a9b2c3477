"""A ring stands only if it explains the log far better than its hosts failing independently."""

from dataclasses import dataclass

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import UNSEEN
from votesift.detect.hypotheses.bias import copying
from votesift.detect.hypotheses.sides import is_against_the_crowd, is_the_honest_side
from votesift.detect.inference.em import Fit, fit_model
from votesift.detect.inference.m_step import UNEQUAL_ERRORS
from votesift.detect.inference.starts import change_rings
from votesift.detect.inference.witnessed import witnessed_fakes
from votesift.detect.model.attacks import AGREEMENTS, EVIDENCE
from votesift.detect.model.expected import EQUAL_ERROR_PAIRS, ERROR_PAIRS
from votesift.detect.model.parameters import COMPUTES
from votesift.detect.thresholds import (
    CLEAR_COPYING,
    LEAST_COPYING,
    MISFIT,
    MOST_PER_VOTE,
    RING_COST,
    UNDECIDED,
    WORTH_A_MENTION,
)

MANY_RINGS = 5
_TOGETHER = 2.0  # times their cost, as their mean hides the weakest
_OVERWHELMING = 150.0  # beyond this, fitting again without the ring could change nothing


@dataclass(frozen=True)
class Confirmed:
    fit: Fit
    log_odds: Floats  # by ring: that it exists


def confirm(graph: FactorGraph, fit: Fit, ringless: Fit) -> Confirmed:
    """Drop the rings that fail, weakest first, and weigh those that are left."""
    while fit.rings:
        agreement = evidence_of_agreement(graph, fit)
        gains = np.minimum(_rough_gains(fit, graph), agreement)
        # A new fit for each of many rings would take quadratic time. The rough gain errs low.
        many = fit.rings > MANY_RINGS and not graph.data.answers.few
        viable = agreement > RING_COST + WORTH_A_MENTION
        viable &= (fit.membership > 0.5).sum(0) > 1
        for ring in np.flatnonzero(viable).tolist():
            viable[ring] = not is_the_honest_side(graph, fit, ring)
        if graph.data.answers.few:
            viable &= copying(graph, fit) > LEAST_COPYING
        weak = (gains < RING_COST + WORTH_A_MENTION) & many
        if not viable.all() or weak.any():
            rival = _keeping(
                graph, fit, np.flatnonzero(viable & (~weak | ~viable.all())).tolist(), ringless
            )
            # The weak ones may still stand together, by what the fit loses without them all.
            each = (fit.log_likelihood - rival.log_likelihood) / max(int(weak.sum()), 1)
            caution = min(_TOGETHER, float(weak.sum()))
            if not viable.all() or each < caution * RING_COST:
                fit = rival
                continue
            gains[weak] = np.minimum(agreement[weak], each / caution)

        for ring in np.argsort(gains, kind="stable").tolist():
            if many or (fit.rings > 1 and gains[ring] > _OVERWHELMING):
                continue
            others = [other for other in range(fit.rings) if other != ring]
            rival = _keeping(graph, fit, others, ringless)
            if not others and fit.log_likelihood - rival.log_likelihood < _OVERWHELMING:
                # The ring's fit has had more sweeps to settle, so give its rival the same.
                again = fit_model(graph, change_rings(graph, fit, [], []))
                rival = max(rival, again, key=lambda candidate: candidate.log_likelihood)
            lead = fit.log_likelihood - rival.log_likelihood
            if lead > RING_COST and _is_taken_over(fit, ring, rival):
                lead = max(lead, gains[ring])  # the rival lacks some other ring, not this one
            gains[ring] = min(lead, agreement[ring])
            if gains[ring] < RING_COST and _is_other_camp(graph, fit, ring):
                gains[ring] = RING_COST + np.log(UNDECIDED / (1 - UNDECIDED))
            if gains[ring] < RING_COST + WORTH_A_MENTION:
                fit = rival
                break
        else:
            return Confirmed(fit, gains - RING_COST - MISFIT * _vagueness(graph, fit))
    return Confirmed(fit, np.zeros(0))


def _vagueness(graph: FactorGraph, fit: Fit) -> Floats:
    """By ring: the entropy of who its members are. The vaguer, the more misfit it can soak up."""
    belief = fit.membership.clip(1e-12, 1 - 1e-6).astype(np.float64)
    entropy = -np.sum(belief * np.log(belief) + (1 - belief) * np.log1p(-belief), axis=0)
    return entropy * (not graph.data.answers.few)


def evidence_of_agreement(graph: FactorGraph, fit: Fit) -> Floats:
    """By ring: its lead over the same hosts failing apart, if enough agreements stand behind it."""
    factors, (faked, chance) = graph.layout.factors, witnessed_fakes(graph, fit.posteriors)
    shared = (factors.group_size[faked] > 1) | (factors.result_class[faked] == UNSEEN)
    ring = fit.posteriors.faked_by[faked]
    # Hosts that are wrong whenever an outsider looks need no witness to their agreeing.
    anyway = fit.posteriors.faked[faked] * fit.model.rings.wrong_alone()[ring] ** 2
    votes = np.bincount(ring, np.maximum(chance, anyway) * shared, fit.rings)
    lead = fit.expected.ring_counts[:, :, EVIDENCE].sum(1)
    capped: Floats = np.minimum(lead, MOST_PER_VOTE * votes)
    return capped


def _is_taken_over(fit: Fit, ring: int, rival: Fit) -> bool:
    """Whether the fit without this ring has turned another into it."""
    return bool(
        rival.membership[fit.members(ring)].sum(0).max(initial=0) > len(fit.members(ring)) / 2
    )


def _is_other_camp(graph: FactorGraph, fit: Fit, ring: int) -> bool:
    """Whether the rival wins only by taking its sheet for the truth, and the crowd for misled."""
    if not graph.data.answers.few or copying(graph, fit)[ring] < CLEAR_COPYING:
        return False
    return is_against_the_crowd(graph, fit.membership[:, ring] > 0.5)


def _keeping(graph: FactorGraph, fit: Fit, rings: list[int], ringless: Fit) -> Fit:
    return fit_model(graph, change_rings(graph, fit, rings, [])) if rings else ringless


def _rough_gains(fit: Fit, graph: FactorGraph) -> Floats:
    """Each ring's lead over two rivals, without a new fit: chance, and errors that coincide."""
    if graph.data.answers.few:
        return np.zeros(fit.rings)
    belief, prior = fit.membership.clip(1e-12, 1 - 1e-12), fit.model.rings.prior
    picking = belief * np.log(belief / prior) + (1 - belief) * np.log((1 - belief) / (1 - prior))
    picking = _picking_among_the_like(fit, picking.sum(0))
    ring_counts = fit.expected.ring_counts.sum(1)
    equal = fit.expected.totals[EQUAL_ERROR_PAIRS].sum()
    unequal = fit.expected.totals[ERROR_PAIRS].sum() - equal + UNEQUAL_ERRORS
    coinciding = _binomial(equal, unequal) - _binomial(equal + ring_counts[:, AGREEMENTS], unequal)
    gains: Floats = np.minimum(ring_counts[:, EVIDENCE] - picking, coinciding)
    return gains


def _picking_among_the_like(fit: Fit, among_all: Floats) -> Floats:
    """The cost of naming each ring's members among the hosts that are wrong about as often.

    A rival must name those too, as faulty. That holds only for a ring that is nearly always wrong.
    """
    null, rings = fit.model.null, fit.model.rings
    wrong = 1 - rings.lone_profiles()[:, :, COMPUTES].mean(1)
    alike = (1 - null.profiles[:, COMPUTES] > 0.75 * wrong[:, None]) @ null.profile_prior
    every_member = -_binomial(rings.prior, alike + 1e-9) * len(fit.membership)
    as_known = (among_all + fit.membership.sum(0) * np.log(rings.prior + alike)).clip(0)
    return np.where(wrong > 0.6, np.minimum(every_member, as_known), among_all)


def _binomial(hits: Floats, misses: Floats) -> Floats:
    """The log likelihood of these counts at their own rate."""
    rate = (hits + 1e-9) / (hits + misses)
    return hits * np.log(rate) + misses * np.log1p(-rate)
