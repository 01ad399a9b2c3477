"""Which side is honest, when a ring holds nearly half of the votes or more.

Two camps that always disagree look alike from the log. The one with more votes is taken as honest,
unless spot checks or trusted hosts say otherwise (Staab and Engel, section 5.1).
"""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.hypotheses.ring import needs_majority
from votesift.detect.inference.em import Fit, fit_model
from votesift.detect.inference.starts import change_rings
from votesift.detect.model.parameters import COMPUTES, MAJORITY

_LARGE_SHARE = 0.3  # of the votes
_SELDOM = 0.25  # a majority that wins no more disputes than this is just outvoting faults
_DECISIVE = 40.0  # log likelihood by which the log alone may overrule the count of votes


def swap_sides(evidence: Evidence, fit: Fit) -> Fit | None:
    """The fit with a ring and the honest side exchanged, if that is the better reading."""
    ballots, rings = evidence.ballots, fit.model.rings
    share = ballots.votes @ fit.membership / len(ballots.host)
    wrong = rings.wrong_alone().mean(1)
    cleared = np.array([is_cleared(evidence, members) for members in fit.membership.T], np.bool_)
    doubted = (wrong > 0.5) & (cleared | (share > _LARGE_SHARE))
    if not doubted.any():
        return None
    ring = int(np.where(doubted, share + cleared, -1).argmax())

    # Checks of a majority's results pass for a second ring that strikes only unwitnessed.
    others = [it for it in range(fit.rings) if it != ring and rings.attack[it, MAJORITY] > 0.05]
    elsewhere = fit.membership[:, [ring, *others]].sum(1)
    reliable = fit.nature @ fit.model.world.natures[:, COMPUTES] > 0.5
    camp = np.flatnonzero(reliable & (elsewhere < 0.5) & ~ballots.trusted)
    if len(camp) < 2:
        return None
    swapped = fit_model(evidence, change_rings(evidence, fit, others, [camp]))

    lead, caught = swapped.score - fit.score, is_borne_out(evidence, swapped.membership[:, -1])
    if caught != is_borne_out(evidence, fit.membership[:, ring]):
        swap = caught
    else:
        # A side that needs a looser strategy to be the ring only soaks up the model's misfit.
        as_strict = swapped.model.rings.wrong_alone()[-1].mean() > wrong[ring] - 0.1
        as_strict |= needs_majority(swapped.model.rings, len(others))
        swap = (
            lead > -_DECISIVE if outnumbers(evidence, fit, ring) else lead > _DECISIVE and as_strict
        )
    return swapped if swap else None


def outnumbers(evidence: Evidence, fit: Fit, ring: int) -> bool:
    """Whether a ring has more votes than the hosts in no ring."""
    votes = evidence.ballots.votes
    return bool(votes @ fit.membership[:, ring] > votes @ (1 - fit.membership.sum(1)))


def is_the_honest_side(evidence: Evidence, fit: Fit, ring: int) -> bool:
    """Whether it is the largest camp, and only other rings or failing hosts contradict it."""
    rings, largest = fit.model.rings, (evidence.ballots.votes @ fit.membership).argmax()
    if ring != largest or not outnumbers(evidence, fit, ring):
        return False
    if is_borne_out(evidence, fit.membership[:, ring]):
        return False
    seldom = rings.attack[ring, MAJORITY] * rings.join[ring] < _SELDOM
    return bool(seldom or (fit.rings > 1 and not needs_majority(rings, ring)))


def is_borne_out(evidence: Evidence, membership: Floats) -> bool:
    """Whether spot checks and trusted hosts mostly contradict a group."""
    against, in_favour = _testimony(evidence, membership)
    return against > 2 * in_favour + 1


def is_cleared(evidence: Evidence, membership: Floats) -> bool:
    """Whether they mostly side with it, against the hosts outside it."""
    against, in_favour = _testimony(evidence, membership)
    return in_favour > 2 * against + 1


def _testimony(evidence: Evidence, membership: Floats) -> tuple[int, int]:
    """The polls in which members are known to be wrong, and those in which only others are."""
    ballots, polled = evidence.ballots, evidence.polled
    checked, trusted = ballots.checked[polled.row], ballots.trusted[polled.polls.host]
    if not checked.any() and not trusted.any():
        return 0, 0
    witness = (checked > 0) | (trusted & (checked == 0))
    result = polled.poll * 8 + polled.polls.slot
    right = np.isin(result, result[witness])
    wrong = (checked < 0) | (np.isin(polled.poll, polled.poll[witness]) & ~right)

    member, outsider = membership[polled.polls.host] > 0.9, membership[polled.polls.host] < 0.1
    outsider_wrong = np.isin(polled.poll, polled.poll[wrong & outsider])
    against = len(np.unique(polled.poll[member & wrong]))
    return against, len(np.unique(polled.poll[member & right & outsider_wrong]))
