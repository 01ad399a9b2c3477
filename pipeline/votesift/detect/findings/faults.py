"""Shared faults: those of a trait or a release, and hosts that are stuck on one output."""

import msgspec
import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import GroupFinding, placed, with_other_camp
from votesift.detect.hypotheses.bias import is_human
from votesift.detect.hypotheses.ring import ACTIVE
from votesift.detect.hypotheses.sides import is_new, testimony
from votesift.detect.inference.em import Fit
from votesift.detect.model.parameters import CONSTANT
from votesift.detect.thresholds import CAMP_SHARE, SURE, UNDECIDED
from votesift.tables.findings import Group, Observation
from votesift.tables.votes import VoteLog

_TELLING = 0.3  # a vote less likely to be the fault's does not make its host a member


def judge_fault(graph: FactorGraph, fit: Fit, fault: int, votes: pl.DataFrame) -> GroupFinding:
    """`votes` is the table of `weigh_votes`."""
    data, trait, share = graph.data, fit.model.traits[fault], fit.model.faults.share[fault]
    own = votes.filter(pl.col("p_faulted") > 0.01, fault=fault)
    telling = own.filter(pl.col("p_faulted") > _TELLING)
    spared = np.log1p(-telling["p_faulted"].to_numpy().clip(max=0.999))
    membership = -np.expm1(np.bincount(telling["host"].to_numpy(), spared, data.hosts))
    own = own.select("row", p_faked="p_faulted")

    carried = trait.by_vote(data)
    there = data.by_vote((share > ACTIVE * share.max())[data.cell] & (data.size > 1))
    carriers = data.count_by_workunit(carried)
    mixed = there & data.by_vote((carriers > 0) & (carriers < data.size))
    others = there & ~data.by_vote(carriers > 0)
    usual = (~data.accepted[others]).sum() / max(int(others.sum()), 1)
    lost, met = int((mixed & carried & ~data.accepted).sum()), int((mixed & carried).sum())
    seen = Observation(
        "votes with it that lost beside hosts without it", lost, met, float(usual * met)
    )
    group = Group("", "shared_fault", trait.description, 0, 0, observations=(seen,) * (met > 0))
    group = placed(group, data, own)

    minority = (carried & there).sum() < CAMP_SHARE * there.sum()
    borne_out = testimony(graph, carried[graph.layout.row] + 0.0) > 0
    if minority or borne_out or is_new(data, trait, carried):
        return GroupFinding(group, membership, 1.0, own, intent=0.0)
    cause = f"{trait.description}, or the lack of it: only spot checks can show which side is right"
    both = with_other_camp(data, own, ~carried, share)
    return GroupFinding(
        msgspec.structs.replace(group, cause=cause, two_camps=True),
        membership,
        UNDECIDED,
        both,
        intent=0.0,
    )


def constant_outputs(
    log: VoteLog, data: VoteData, fit: Fit, votes: pl.DataFrame, taken: Flags
) -> list[GroupFinding]:
    """Hosts that give one answer whatever the workunit, grouped by that answer."""
    answers, constant = data.answers, fit.model.null.profiles[:, CONSTANT]
    # Among people a leaning is ordinary bias; among machines that seldom err it is a fault.
    stuck = (
        fit.profile
        @ (constant > (0.9 if is_human(data, fit) else 0.2))
        * (1 - fit.membership.sum(1))
        * ~taken
    )
    findings = []
    for label in np.unique(answers.favourite[(stuck > SURE) & (answers.favourite >= 0)]).tolist():
        member = (stuck > SURE) & (answers.favourite == label)
        gave = member[data.host] & (answers.label == label)
        answer = log.votes.select("result").slice(int(gave.argmax()), 1).collect().item()
        others = ~member[data.host]
        share = np.sum(others & (answers.label == label)) / max(others.sum(), 1)
        total = int(data.votes[member].sum())
        seen = Observation("votes with this answer", int(gave.sum()), total, float(share * total))
        cause = f'a constant output, "{answer[:60]}", whatever the workunit'
        own = votes.filter(gave[votes["row"].to_numpy()]).select(
            "row", p_faked=1 - pl.col("p_correct")
        )
        group = Group("", "shared_fault", cause, 0, 0, observations=(seen,))
        findings.append(
            GroupFinding(placed(group, data, own), stuck * member, 1.0, own, intent=0.0)
        )
    return findings
