"""A ring of the fit as a group, with the kindest explanation that fits it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from votesift.detect.control.agreement import Control
from votesift.detect.data.encounters import encounters
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.traits import Facet
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import GroupFinding, placed, with_other_camp
from votesift.detect.hypotheses.bias import copying, is_human
from votesift.detect.hypotheses.bug import BugOrPlot, weigh_bug
from votesift.detect.hypotheses.framing import wins_depend_on_the_loser
from votesift.detect.hypotheses.ring import ACTIVE, describe_strategy, needs_majority, observe
from votesift.detect.hypotheses.sides import Camps, is_borne_out
from votesift.detect.hypotheses.trait import common_traits
from votesift.detect.inference.em import Fit, with_an_idle_member
from votesift.detect.model.parameters import ALONE
from votesift.detect.thresholds import CAMP_SHARE, CLEAR_COPYING, RING_COST, SURE, UNDECIDED
from votesift.tables.findings import Group, GroupKind, Observation
from votesift.tables.votes import VoteLog


class RingJudge:
    def __init__(
        self,
        graph: FactorGraph,
        fit: Fit,
        facets: Sequence[Facet],
        log: VoteLog,
        votes: pl.DataFrame,
    ) -> None:
        """`votes` is the table of `weigh_votes`."""
        self._graph, self._fit, self._facets, self._log = graph, fit, facets, log
        self._votes = votes.filter(pl.col("p_faked") > 0.01)
        seen = encounters(graph.data, [fit.members(ring) for ring in range(fit.rings)])
        faulted = votes.filter(pl.col("p_faulted") > 0.5)["workunit"]
        muddled = np.union1d(faulted, with_an_idle_member(graph, fit))
        self._seen = seen.remove(np.isin(seen["workunit"], muddled))
        few = graph.data.answers.few
        self._like_minded = copying(graph, fit) < CLEAR_COPYING if few else np.zeros(fit.rings)

    def judge(self, ring: int, log_odds: float, control: Control) -> GroupFinding:
        graph, fit, data, rings = self._graph, self._fit, self._graph.data, self._fit.model.rings
        seen = self._seen.filter(ring=ring)
        at_work = seen.filter(rings.activity[ring, data.cell[seen["workunit"].to_numpy()]] > ACTIVE)
        own = self._votes.filter(ring=ring).select("row", "p_faked")
        if is_human(data, fit) and not data.answers.few:
            log_odds = (log_odds - RING_COST) / 2  # the same slip comes easily to two people
        in_common = common_traits(graph, self._facets, fit, ring)
        bug = weigh_bug(graph, fit, ring, seen, self._log.hosts, in_common)
        camps, borne_out = Camps(graph, fit, ring), is_borne_out(graph, fit.membership[:, ring])
        against_a_bug = np.log((1 - bug.p_bug) / bug.p_bug) if bug.p_bug > 0 else np.inf
        group = Group(
            id="",
            kind="ring",
            cause="returns the same wrong results",
            size=0,
            wrong_results=0,
            evidence=round(float(min(log_odds, against_a_bug) / np.log(10)), 1),
            strategy=describe_strategy(fit, ring, data.answers.few),
            observations=(*observe(graph, fit, at_work), *_held_out(control)),
            ban_withheld=_why_no_ban(data, bug, camps.share < CAMP_SHARE or borne_out),
        )
        confidence = 1 / (1 + float(np.exp(-log_odds)))
        # While the ring rests, a member's own slip can pass for a fake. That must not date it.
        cells = data.cell[data.workunit_of(own["row"].to_numpy())]
        dated = placed(group, data, own.filter(rings.activity[ring, cells] > ACTIVE))
        finding = GroupFinding(dated, fit.membership[:, ring], confidence, own, 1 - bug.p_bug)

        conditional = needs_majority(rings, ring)
        if not conditional and not data.answers.few and _is_one_output(data, own):
            cause = "a constant output on some workunits"
            return _recast(replace(finding, intent=0.0), "shared_fault", cause)
        if not borne_out:
            if data.answers.few and log_odds < 0:
                doubt = "is one of two camps, and only gold answers can show which side is right"
                return _recast(finding, "suspect", doubt, two_camps=True)
            if self._like_minded[ring]:
                doubt = "agrees more than chance explains, but like-minded workers sometimes do"
                return _doubted(finding, doubt)
            rivalled = camps.outnumbers or not (camps.outnumbered or bug.waits)
            # Without a validator's word, differing checksums may be two right answers.
            unjudged = self._log.builds["accepts_all"].gather(data.build[own["row"].to_numpy()])
            if rivalled or 2 * unjudged.sum() > len(own):
                rate = rings.activity[ring] * rings.attack[ring, ALONE] * rivalled * (not bug.waits)
                both = with_other_camp(data, own, camps.opponents[data.host], rate)
                doubt = "is one of two camps, and only spot checks can show which side is right"
                return _doubted(replace(finding, votes=both), doubt, two_camps=True)
            if conditional and wins_depend_on_the_loser(graph, fit, ring, seen):
                doubt = (
                    "wins only against certain hosts, which may be losing on purpose to frame it"
                )
                return _doubted(finding, doubt)
        if bug.p_bug > 0.5:
            cause = "something that its hosts share and the log does not show"
            if bug.common_trait:
                cause = f"{bug.common_trait.description}, on some of the hosts that have it"
            doubt = ", unless they are a ring that imitates a bug" * (bug.p_bug < SURE)
            return _recast(finding, "shared_fault", cause + doubt)
        if bug.p_bug > 1 - SURE:
            return _recast(finding, "suspect", "returns the same wrong results, as a bug would too")
        return finding


def _held_out(control: Control) -> list[Observation]:
    disputes = round(control.outsider_lost + control.member_split)
    what = "held-out disputes of two members and an outsider, with the outsider the odd one"
    return [Observation(what, round(control.outsider_lost), disputes, control.expected)] * (
        disputes > 0
    )


def _why_no_ban(data: VoteData, bug: BugOrPlot, sides_settled: bool) -> str | None:
    if not sides_settled:
        return (
            "It casts over a third of the votes where it attacks, so it may be the honest side. "
            "A few spot checks of its results would settle that."
        )
    if bug.waits or data.answers.few or (bug.traits_read and not bug.common_trait):
        return None
    if bug.common_trait:
        return (
            f"It does not wait for a majority, and its hosts share {bug.common_trait.description}, "
            "so a bug could do the same. Running its workunits on such a machine would settle that."
        )
    return (
        "It does not wait for a majority, and the log does not say what hardware its hosts have, "
        "so a fault of theirs is not ruled out. The host table would settle that."
    )


def _doubted(finding: GroupFinding, cause: str, *, two_camps: bool = False) -> GroupFinding:
    suspect = _recast(finding, "suspect", cause, two_camps=two_camps)
    return replace(suspect, confidence=UNDECIDED * finding.confidence)


def _recast(
    finding: GroupFinding, kind: GroupKind, cause: str, *, two_camps: bool = False
) -> GroupFinding:
    changes = {"kind": kind, "cause": cause, "evidence": None, "ban_withheld": None}
    return replace(
        finding, group=msgspec.structs.replace(finding.group, two_camps=two_camps, **changes)
    )


def _is_one_output(data: VoteData, faked: pl.DataFrame) -> bool:
    labels = data.answers.label[faked["row"].to_numpy()]
    shares = np.bincount(labels, faked["p_faked"].to_numpy(), data.answers.count + 1)
    return bool(shares[:-1].max(initial=0) > 0.85 * shares.sum())
