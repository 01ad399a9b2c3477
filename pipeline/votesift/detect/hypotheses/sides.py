"""Which of two camps is wrong. Two that always disagree look alike from the votes alone.

The larger is taken as honest where it is clearly larger. Otherwise spot checks, trusted hosts
(Staab and Engel, section 5.1) or what changed must decide.
"""

import numpy as np

from votesift.detect.data.arrays import Flags, Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.data.traits import Trait
from votesift.detect.data.votes import VoteData
from votesift.detect.hypotheses.ring import ACTIVE, needs_majority
from votesift.detect.inference.em import Fit, fit_model
from votesift.detect.inference.starts import change_rings
from votesift.detect.model.parameters import COMPUTES, MAJORITY
from votesift.detect.thresholds import FAULTY_SHARE, LOCAL_MAJORITY

_LARGE_SHARE = 0.3  # of the votes, from which the other side is tried as the ring
_SELDOM = 0.25  # a majority that wins no more disputes than this is just outvoting faults
_CLEARLY = 4.0  # standard deviations
_LONE_ERROR = 0.4
_DECISIVE = 40.0  # log likelihood by which the log alone may overrule the count of votes


class Camps:
    """A ring of the fit, and the hosts in no ring that vote where it attacks."""

    def __init__(self, graph: FactorGraph, fit: Fit, ring: int) -> None:
        data, layout = graph.data, graph.layout
        inside, outside = fit.membership[:, ring], 1 - fit.membership.sum(1).clip(max=1)
        there = data.votes + 0.0
        if data.strata.count > 1:
            faked = fit.posteriors.faked * (fit.posteriors.faked_by == ring)
            fakes = np.bincount(layout.factors.stratum[layout.factor], faked, data.strata.count)
            attacked = data.by_vote((fakes >= ACTIVE * fakes.max())[data.strata.of])
            there = np.bincount(data.host[attacked], minlength=data.hosts) + 0.0
        self.opponents: Flags = (there > 0) & (outside > 0.5)
        self.share = float(there @ inside / there.sum())  # of the votes there
        self.unallied = float(there @ outside / there.sum())  # the share of the hosts in no ring
        # Members of a ring that waits for a majority vote like outsiders most of the time.
        computing = 1 - fit.model.rings.wrong_alone()
        outside = outside + fit.membership @ (computing * (np.arange(fit.rings) != ring))
        self._votes = float(data.votes @ inside)
        self._against = float(data.votes @ (outside * (there > 0)))
        self._project = float(data.votes @ outside)

    @property
    def outnumbers(self) -> bool:
        """Whether it has more votes than all other hosts that compute."""
        return self._votes > self._project

    @property
    def outnumbered(self) -> bool:
        """Whether its opponents are so many that they can be believed."""
        local = 2 * self._against < self._project
        return self._against > self._votes * (LOCAL_MAJORITY if local else 1)


def swap_sides(graph: FactorGraph, fit: Fit) -> Fit | None:
    """The fit with a ring and its opponents exchanged, if that is the better account."""
    data, rings = graph.data, fit.model.rings
    wrong = rings.wrong_alone()
    camps = {ring: Camps(graph, fit, ring) for ring in np.flatnonzero(wrong > 0.5).tolist()}
    doubt = {it: camps[it].share + is_cleared(graph, fit.membership[:, it]) for it in camps}
    if not doubt or doubt[ring := max(doubt, key=doubt.__getitem__)] <= _LARGE_SHARE:
        return None

    # Checks of a majority's results pass for a second ring that strikes only unwitnessed.
    others = [it for it in range(fit.rings) if it != ring and rings.attack[it, MAJORITY] > 0.05]
    dropped = fit.membership[:, [it for it in range(fit.rings) if it not in (ring, *others)]]
    reliable = fit.profile @ fit.model.null.profiles[:, COMPUTES] > 0.5
    camp = np.flatnonzero(
        reliable & (camps[ring].opponents | (dropped.sum(1) > 0.5)) & ~data.trusted
    )
    if len(camp) < 2:
        return None
    swapped = fit_model(graph, change_rings(graph, fit, others, [camp]))

    lead = swapped.log_likelihood - fit.log_likelihood
    caught = is_borne_out(graph, swapped.membership[:, -1])
    if caught != is_borne_out(graph, fit.membership[:, ring]):
        return swapped if caught else None
    # A side that needs a looser strategy to be the ring only soaks up the model's misfit.
    as_strict = swapped.model.rings.wrong_alone()[-1] > wrong[ring] - 0.1
    as_strict |= needs_majority(swapped.model.rings, len(others))
    swap = lead > -_DECISIVE if camps[ring].outnumbers else lead > _DECISIVE and as_strict
    return swapped if swap else None


def is_the_honest_side(graph: FactorGraph, fit: Fit, ring: int) -> bool:
    """Whether it is the largest camp, and only other rings or failing hosts contradict it."""
    rings, largest = fit.model.rings, (graph.data.votes @ fit.membership).argmax()
    if ring != largest or not (camps := Camps(graph, fit, ring)).outnumbers:
        return False
    if is_borne_out(graph, fit.membership[:, ring]):
        return False
    seldom = rings.attack[ring, MAJORITY] * rings.join[ring] < _SELDOM
    few_against = camps.share > 1 - FAULTY_SHARE
    only_rings = camps.unallied < FAULTY_SHARE and not needs_majority(rings, ring)
    return bool(seldom or few_against or only_rings)


def is_against_the_crowd(graph: FactorGraph, member: Flags) -> bool:
    """Whether outsiders agree with each other clearly more than with it, as never with experts."""
    data = graph.data
    inside, result = member[data.host], data.by_vote(data.start[:-1]) + data.group
    met = data.by_vote(data.count_by_workunit(inside) + 0.0)
    peers = data.by_vote(data.size) - met - 1
    votes = ~inside & (met > 0) & (peers > 0)
    with_it, with_peers = (
        np.bincount(result, it, len(result))[result[votes]] for it in (inside, ~inside)
    )
    lead = np.bincount(
        result[votes] - data.group[votes], (with_peers - 1) / peers[votes] - with_it / met[votes]
    )
    return bool(lead.sum() > _CLEARLY * np.sqrt(lead @ lead))


def is_new(data: VoteData, trait: Trait, carried: Flags) -> bool:
    """Whether it is a release that came after the log began. What changed takes the blame."""
    if not trait.of_software or not data.timed or not carried.any():
        return False
    cells = data.cell[data.workunit_of(np.flatnonzero(carried))]
    return bool(np.quantile(cells % TIME_BINS, 0.01) > 1)


def is_borne_out(graph: FactorGraph, membership: Floats) -> bool:
    """Whether spot checks and trusted hosts mostly contradict a group."""
    return testimony(graph, membership[graph.layout.factors.host]) > 0


def is_cleared(graph: FactorGraph, membership: Floats) -> bool:
    """Whether they mostly side with it, against the hosts outside it."""
    return testimony(graph, membership[graph.layout.factors.host]) < 0


def testimony(graph: FactorGraph, inside: Floats) -> int:
    """1 if checks and trusted hosts are against these votes of the factors, -1 if for; else 0."""
    data, layout = graph.data, graph.layout
    checked, trusted = data.checked[layout.row], data.trusted[layout.factors.host]
    if not checked.any() and not trusted.any():
        return 0
    witness = (checked > 0) | (trusted & (checked == 0))
    result = layout.factor * 8 + layout.factors.result_class
    right = np.isin(result, result[witness])
    wrong = (checked < 0) | (np.isin(layout.factor, layout.factor[witness]) & ~right)

    def weight(votes: Flags) -> float:
        """Anybody errs now and then, so a wrong result counts fully only where it was shared."""
        _, givers = np.unique_counts(result[votes])
        return float(np.where(givers > 1, 1, _LONE_ERROR).sum())

    member, outsider = inside > 0.9, inside < 0.1
    opposed = np.isin(layout.factor, layout.factor[member & right])
    against, in_favour = weight(member & wrong), weight(outsider & wrong & opposed)
    return (against > 2 * in_favour + 1) - (in_favour > 2 * against + 1)
