"""From a log to its groups: search, control, and the kindest explanation that fits each."""

from dataclasses import replace

import numpy as np
import polars as pl

from votesift.aggregate.pace import paces
from votesift.detect.control.agreement import Control, control, first_half
from votesift.detect.control.pairing import Meetings, count_meetings, find_cliques
from votesift.detect.data.arrays import Flags, Floats, meanwhile, rows_of
from votesift.detect.data.factor_graph import FactorGraph, build_graph
from votesift.detect.data.haste import find_haste
from votesift.detect.data.traits import find_facets
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.faults import constant_outputs, judge_fault
from votesift.detect.findings.groups import Explained, GroupFinding, fold_in
from votesift.detect.findings.haste import hasty_groups
from votesift.detect.findings.rings import RingJudge
from votesift.detect.findings.stored_outputs import stored_outputs
from votesift.detect.hypotheses.breakdown import unless_broken_down
from votesift.detect.hypotheses.fluke import unless_a_fluke
from votesift.detect.hypotheses.ring import ACTIVE
from votesift.detect.hypotheses.sides import is_borne_out
from votesift.detect.inference.em import Fit, fit_model, with_an_idle_member
from votesift.detect.inference.held_out import members_from
from votesift.detect.inference.pooling import pool_by_owner
from votesift.detect.inference.posterior import weigh_votes, without_chance_coincidences
from votesift.detect.inference.starts import change_rings
from votesift.detect.inference.witnessed import seen_faking
from votesift.detect.model.run_time import weigh_slow_fakes
from votesift.detect.search.loop import search
from votesift.detect.thresholds import CONTROL_VETO, RING_COST, UNDECIDED
from votesift.tables.findings import Group, Observation
from votesift.tables.votes import VoteLog


def explain_log(log: VoteLog, data: VoteData) -> Explained:
    counting = meanwhile(count_meetings, data)
    timing = meanwhile(paces, log)
    graph, facets = build_graph(data), find_facets(log, data)
    found = search(graph, facets)
    fit, (controls, in_sample) = found.fit, _controls(log, graph, found.fit)
    passed = [
        ring
        for ring, both in enumerate(zip(controls, in_sample, strict=True))
        if min(it.log_bayes_factor for it in both) > -np.log(CONTROL_VETO)
        or is_borne_out(graph, fit.membership[:, ring])
    ]
    if len(passed) < fit.rings:
        fit = fit_model(graph, change_rings(graph, fit, passed, []))
    fit = without_chance_coincidences(graph, pool_by_owner(graph, fit, log.hosts))
    fit = replace(fit, membership=_shown_membership(graph, fit))
    votes, pace = weigh_votes(graph, fit), timing.result()
    haste = None if pace is None else find_haste(log, data, pace, fit.model.null.class_prior)
    if haste and fit.rings and not data.answers.few:
        votes = weigh_slow_fakes(data, haste, votes)

    findings = [judge_fault(graph, fit, fault, votes) for fault in range(len(fit.model.traits))]
    if passed:
        rings = RingJudge(graph, fit, facets, log, votes)
        findings += [
            rings.judge(ring, float(found.log_odds[was]), controls[was])
            for ring, was in enumerate(passed)
        ]
    if pace is not None and haste:
        sized = bool(log.workunits.select("estimated_work").count().collect().item())
        for finding in hasty_groups(graph, haste, pace, sized=sized):
            fold_in(data, findings, finding)
    # One answer for everything may be a fault, but not from a host that takes no time over it.
    suspects = _members_of(data, [it for it in findings if it.group.kind == "suspect"])
    findings += constant_outputs(log, data, fit, votes, suspects)
    for finding in stored_outputs(log, data):
        fold_in(data, findings, finding)
    if meetings := counting.result():
        findings += _cliques(data, meetings, _members_of(data, findings) | data.trusted)
    return Explained(findings, votes, fit, times_read=pace is not None)


def _members_of(data: VoteData, findings: list[GroupFinding]) -> Flags:
    return sum((it.membership for it in findings), np.zeros(data.hosts)) > 0.5


def _controls(log: VoteLog, graph: FactorGraph, fit: Fit) -> tuple[list[Control], list[Control]]:
    """Each half of the workunits picks the members, and the other half tests them.

    A group of one day leaves nothing to hold out, so it is also tested on all of its workunits.
    That favours it, and failing there is all the more telling.
    """
    data, controls = graph.data, [Control()] * fit.rings
    if not fit.rings or data.answers.few:
        return controls, controls
    half, usable = first_half(log, data), ~graph.repeats & ~data.unanimous & (data.size > 2)
    usable[graph.layout.workunit[graph.layout.factor[fit.posteriors.faulted > 0.5]]] = False
    usable[with_an_idle_member(graph, fit)] = False

    def test(members: Flags, chosen: Flags) -> list[Control]:
        workunits = np.flatnonzero(usable & chosen)
        rows, place = rows_of(data.start, workunits)
        ring_of = np.where(members.any(1), members.argmax(1), -1).astype(np.int16)[data.host[rows]]
        met = (workunits[np.unique(place[ring_of == it])] for it in range(fit.rings))
        return [
            control(data, member, own[activity[data.cell[own]] > ACTIVE])
            for member, own, activity in zip(members.T, met, fit.model.rings.activity, strict=True)
        ]

    first, second = (test(members_from(graph, fit, known), ~known) for known in (half, ~half))
    held_out = list(map(Control.plus, first, second, strict=True))
    if all(it.log_bayes_factor > RING_COST for it in held_out):
        return held_out, held_out
    return held_out, test(fit.membership > 0.5, usable)


def _shown_membership(graph: FactorGraph, fit: Fit) -> Floats:
    """Host x ring: the chance of being a member, as far as the host's own votes bear that out."""
    belief = unless_broken_down(graph, replace(fit, membership=unless_a_fluke(graph, fit)))
    prior = fit.model.rings.prior
    if graph.data.answers.few:
        # People share more habits than the model knows of, so their evidence counts half.
        inside, outside = np.sqrt(belief * prior), np.sqrt((1 - belief) * (1 - prior))
        belief = np.minimum(belief, inside / (inside + outside))
    # Nobody is accused who was never seen to return the ring's result.
    seen = seen_faking(graph, fit.posteriors, fit.rings)
    return np.where(seen > 0.3, belief, belief.clip(max=UNDECIDED))


def _cliques(data: VoteData, meetings: Meetings, taken: Flags) -> list[GroupFinding]:
    findings = []
    for hosts, workunits, expected in find_cliques(data, meetings, taken):
        member = np.isin(np.arange(data.hosts), hosts)
        present = int(np.sum(data.count_by_workunit(member[data.host]) > 0))
        seen = Observation("workunits with no outsider", len(workunits), present, expected)
        cause = "holds every replica of a workunit far more often than chance allows"
        unchecked = data.start[workunits][data.checked[data.start[workunits]] == 0]
        own = pl.DataFrame({"row": unchecked}).with_columns(p_faked=1 - expected / len(workunits))
        group = Group("", "suspect", cause, 0, 0, observations=(seen,))
        findings.append(GroupFinding(group, member + 0.0, UNDECIDED, own))
    return findings
