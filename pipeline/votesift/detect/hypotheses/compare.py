"""A ring stands only if it explains the log far better than its hosts failing independently."""

from dataclasses import dataclass

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.data.layout import UNSEEN
from votesift.detect.hypotheses.bias import LEAST_COPYING, copying
from votesift.detect.hypotheses.hard_batch import is_a_bad_batch
from votesift.detect.hypotheses.sides import is_the_honest_side
from votesift.detect.inference.em import Fit, fit_model
from votesift.detect.inference.m_step import UNEQUAL_SLIPS
from votesift.detect.inference.starts import change_rings
from votesift.detect.inference.witnessed import witnessed_fakes
from votesift.detect.model.attacks import AGREEMENTS, EVIDENCE
from votesift.detect.model.parameters import COMPUTES
from votesift.detect.model.workunit import EQUAL_SLIP_PAIRS, SLIP_PAIRS

# All in natural log likelihood.
RING_COST = 12.0  # the prior odds against a ring, and the price of fitting its strategy
WORTH_A_MENTION = -1.0
_MOST_PER_VOTE = 2.6  # so that three agreements of two hosts are the least that accuses
MANY_RINGS = 5
_OVERWHELMING = 150.0  # beyond this, fitting again without the ring could change nothing


@dataclass(frozen=True)
class Confirmed:
    fit: Fit
    log_odds: Floats  # by ring: that it exists


def confirm(evidence: Evidence, fit: Fit, ringless: Fit) -> Confirmed:
    """Drop the rings that fail, weakest first, and weigh those that are left."""
    while fit.rings:
        agreement = evidence_of_agreement(evidence, fit)
        gains = np.minimum(_rough_gains(fit, evidence), agreement)
        # A new fit for each of many rings would take quadratic time. The rough gain errs low.
        many = fit.rings > MANY_RINGS and not evidence.ballots.answers.few
        viable = (gains if many else agreement) > RING_COST + WORTH_A_MENTION
        viable &= (fit.membership > 0.5).sum(0) > 1
        for ring in np.flatnonzero(viable).tolist():
            excuses = (is_a_bad_batch, is_the_honest_side)
            viable[ring] = not any(holds(evidence, fit, ring) for holds in excuses)
        if evidence.ballots.answers.few:
            viable &= copying(evidence, fit) > LEAST_COPYING
        if not viable.all():
            fit = _keeping(evidence, fit, np.flatnonzero(viable).tolist(), ringless)
            continue

        for ring in np.argsort(gains, kind="stable").tolist():
            if many or (fit.rings > 1 and gains[ring] > _OVERWHELMING):
                continue
            others = [other for other in range(fit.rings) if other != ring]
            rival = _keeping(evidence, fit, others, ringless)
            if not others and fit.score - rival.score < _OVERWHELMING:
                # The ring's fit has had more sweeps to settle, so give its rival the same.
                again = fit_model(evidence, change_rings(evidence, fit, [], []))
                rival = max(rival, again, key=lambda candidate: candidate.score)
            gains[ring] = min(fit.score - rival.score, agreement[ring])
            if gains[ring] < RING_COST + WORTH_A_MENTION:
                fit = rival
                break
        else:
            return Confirmed(fit, gains - RING_COST)
    return Confirmed(fit, np.zeros(0))


def evidence_of_agreement(evidence: Evidence, fit: Fit) -> Floats:
    """By ring: its lead over the same hosts failing apart, if enough agreements stand behind it."""
    polls, (faked, chance) = evidence.polled.polls, witnessed_fakes(evidence, fit.verdicts)
    shared = (polls.group_size[faked] > 1) | (polls.slot[faked] == UNSEEN)
    votes = np.bincount(fit.verdicts.faked_by[faked], chance * shared, fit.rings)
    lead = fit.tally.conduct[:, :, EVIDENCE].sum(1)
    capped: Floats = np.minimum(lead, _MOST_PER_VOTE * votes)
    return capped


def _keeping(evidence: Evidence, fit: Fit, rings: list[int], ringless: Fit) -> Fit:
    return fit_model(evidence, change_rings(evidence, fit, rings, [])) if rings else ringless


def _rough_gains(fit: Fit, evidence: Evidence) -> Floats:
    """Each ring's lead over two rivals, without a new fit: chance, and slips that coincide."""
    if evidence.ballots.answers.few:
        return np.zeros(fit.rings)
    belief, prior = fit.membership.clip(1e-12, 1 - 1e-12), fit.model.rings.prior
    picking = belief * np.log(belief / prior) + (1 - belief) * np.log((1 - belief) / (1 - prior))
    picking = _picking_among_the_like(fit, picking.sum(0))
    conduct = fit.tally.conduct.sum(1)
    equal = fit.tally.totals[EQUAL_SLIP_PAIRS]
    unequal = fit.tally.totals[SLIP_PAIRS] - equal + UNEQUAL_SLIPS
    coinciding = _binomial(equal, unequal) - _binomial(equal + conduct[:, AGREEMENTS], unequal)
    gains: Floats = np.minimum(conduct[:, EVIDENCE] - picking, coinciding)
    return gains


def _picking_among_the_like(fit: Fit, among_all: Floats) -> Floats:
    """The cost of naming each ring's members among the hosts that are wrong about as often.

    A rival must name those too, as faulty. That holds only for a ring that is nearly always wrong.
    """
    world, rings = fit.model.world, fit.model.rings
    wrong = rings.wrong_alone().mean(1)
    alike = (1 - world.natures[:, COMPUTES] > 0.75 * wrong[:, None]) @ world.nature_prior
    every_member = -_binomial(rings.prior, alike + 1e-9) * len(fit.membership)
    as_known = (among_all + fit.membership.sum(0) * np.log(rings.prior + alike)).clip(0)
    return np.where(wrong > 0.6, np.minimum(every_member, as_known), among_all)


def _binomial(hits: Floats, misses: Floats) -> Floats:
    """The log likelihood of these counts at their own rate."""
    rate = (hits + 1e-9) / (hits + misses)
    return hits * np.log(rate) + misses * np.log1p(-rate)
