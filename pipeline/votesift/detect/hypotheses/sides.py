"""Which side is honest, when a ring holds nearly half of the votes or more.

Two camps that always disagree look alike from the log. The one with more votes is taken as honest,
unless spot checks or trusted hosts say otherwise (Staab and Engel, section 5.1).
"""

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.hypotheses.ring import needs_majority
from votesift.detect.inference.em import Fit, fit_model
from votesift.detect.inference.starts import change_rings
from votesift.detect.model.parameters import COMPUTES, MAJORITY

_LARGE_SHARE = 0.3  # of the votes
_SELDOM = 0.25  # a majority that wins no more disputes than this is just outvoting faults
_DECISIVE = 40.0  # log likelihood by which the log alone may overrule the count of votes


def swap_sides(graph: FactorGraph, fit: Fit) -> Fit | None:
    """The fit with a ring and the honest side exchanged, if that is the better latent state."""
    data, rings = graph.data, fit.model.rings
    share = data.votes @ fit.membership / len(data.host)
    wrong = rings.wrong_alone().mean(1)
    cleared = np.array([is_cleared(graph, members) for members in fit.membership.T], np.bool_)
    doubted = (wrong > 0.5) & (cleared | (share > _LARGE_SHARE))
    if not doubted.any():
        return None
    ring = int(np.where(doubted, share + cleared, -1).argmax())

    # Checks of a majority's results pass for a second ring that strikes only unwitnessed.
    others = [it for it in range(fit.rings) if it != ring and rings.attack[it, MAJORITY] > 0.05]
    elsewhere = fit.membership[:, [ring, *others]].sum(1)
    reliable = fit.profile @ fit.model.null.profiles[:, COMPUTES] > 0.5
    camp = np.flatnonzero(reliable & (elsewhere < 0.5) & ~data.trusted)
    if len(camp) < 2:
        return None
    swapped = fit_model(graph, change_rings(graph, fit, others, [camp]))

    lead, caught = (
        swapped.log_likelihood - fit.log_likelihood,
        is_borne_out(graph, swapped.membership[:, -1]),
    )
    if caught != is_borne_out(graph, fit.membership[:, ring]):
        swap = caught
    else:
        # A side that needs a looser strategy to be the ring only soaks up the model's misfit.
        as_strict = swapped.model.rings.wrong_alone()[-1].mean() > wrong[ring] - 0.1
        as_strict |= needs_majority(swapped.model.rings, len(others))
        swap = lead > -_DECISIVE if outnumbers(graph, fit, ring) else lead > _DECISIVE and as_strict
    return swapped if swap else None


def outnumbers(graph: FactorGraph, fit: Fit, ring: int) -> bool:
    """Whether a ring has more votes than the hosts in no ring."""
    votes = graph.data.votes
    return bool(votes @ fit.membership[:, ring] > votes @ (1 - fit.membership.sum(1)))


def is_the_honest_side(graph: FactorGraph, fit: Fit, ring: int) -> bool:
    """Whether it is the largest camp, and only other rings or failing hosts contradict it."""
    rings, largest = fit.model.rings, (graph.data.votes @ fit.membership).argmax()
    if ring != largest or not outnumbers(graph, fit, ring):
        return False
    if is_borne_out(graph, fit.membership[:, ring]):
        return False
    seldom = rings.attack[ring, MAJORITY] * rings.join[ring] < _SELDOM
    return bool(seldom or (fit.rings > 1 and not needs_majority(rings, ring)))


def is_borne_out(graph: FactorGraph, membership: Floats) -> bool:
    """Whether spot checks and trusted hosts mostly contradict a group."""
    against, in_favour = _testimony(graph, membership)
    return against > 2 * in_favour + 1


def is_cleared(graph: FactorGraph, membership: Floats) -> bool:
    """Whether they mostly side with it, against the hosts outside it."""
    against, in_favour = _testimony(graph, membership)
    return in_favour > 2 * against + 1


def _testimony(graph: FactorGraph, membership: Floats) -> tuple[int, int]:
    """The factors in which members are known to be wrong, and those in which only others are."""
    data, layout = graph.data, graph.layout
    checked, trusted = data.checked[layout.row], data.trusted[layout.factors.host]
    if not checked.any() and not trusted.any():
        return 0, 0
    witness = (checked > 0) | (trusted & (checked == 0))
    result = layout.factor * 8 + layout.factors.result_class
    right = np.isin(result, result[witness])
    wrong = (checked < 0) | (np.isin(layout.factor, layout.factor[witness]) & ~right)

    member, outsider = membership[layout.factors.host] > 0.9, membership[layout.factors.host] < 0.1
    outsider_wrong = np.isin(layout.factor, layout.factor[wrong & outsider])
    against = len(np.unique(layout.factor[member & wrong]))
    return against, len(np.unique(layout.factor[member & right & outsider_wrong]))
