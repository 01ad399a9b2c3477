"""A verdict for each host, and a name for each group."""

from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import Explained, GroupFinding
from votesift.detect.inference.em import chance_of_being_faulty
from votesift.detect.thresholds import LEAST_COMPARED, LEAST_LOST, SURE, UNCLEARED
from votesift.tables.findings import Group

_LIKELY, _FAR_MORE = 0.5, 5
_VERDICTS = {
    "ring": ("colluding", "in a ring that {}"),
    "suspect": ("suspect", "in a group that {}"),
    "shared_fault": ("shared_fault", "wrong together with others, explained by {}"),
}


@dataclass(frozen=True)
class Judged:
    hosts: pl.DataFrame  # verdict, ring, p_colluding, reason, failure_rate; in the order of hosts
    groups: list[tuple[Group, GroupFinding]]


def judge_hosts(data: VoteData, explained: Explained) -> Judged:
    """Every likely member of a ring is colluding here; `at_threshold` has the last word."""
    hosts = data.hosts
    plots = (it.confidence * it.intent * it.membership for it in explained.findings)
    p_colluding = sum(plots, np.zeros(hosts)).clip(0, 1)
    verdict, reason, failure_rate = _judge_alone(data, explained, p_colluding > UNCLEARED)
    ring = np.full(hosts, None, object)

    groups: list[tuple[Group, GroupFinding]] = []
    free = np.ones(hosts, np.bool_)
    for finding in sorted(explained.findings, key=_precedence):
        members = free & (finding.membership > _LIKELY)
        group = finding.group
        if not members.any():
            continue
        free &= ~members
        if group.kind == "shared_fault" and members.sum() == 1:
            verdict[members], reason[members] = "faulty", f"often wrong, through {group.cause}"
            continue
        verdict[members], why = _VERDICTS[group.kind]
        reason[members] = why.format(group.cause)
        ring[members] = name = str(len(groups))
        groups.append((msgspec.structs.replace(group, id=name, size=int(members.sum())), finding))

    torn = free & (p_colluding > _LIKELY)
    verdict[torn], reason[torn] = "suspect", "votes like a member of one of several rings"
    table = {"verdict": verdict, "ring": ring, "reason": reason}
    frame = pl.DataFrame(
        {name: pl.Series(column.tolist(), dtype=pl.String) for name, column in table.items()}
    )
    frame = frame.with_columns(p_colluding=p_colluding.round(6), failure_rate=failure_rate)
    return Judged(frame, groups)


def _precedence(finding: GroupFinding) -> tuple[int, float]:
    return ("ring", "shared_fault", "suspect").index(finding.group.kind), -float(
        finding.membership.sum()
    )


def _judge_alone(
    data: VoteData, explained: Explained, uncleared: Flags
) -> tuple[np.ndarray, np.ndarray, pl.Series]:
    fit = explained.fit
    faulty = (chance_of_being_faulty(fit) > SURE) & (data.opposed >= LEAST_LOST)
    _, errors, constant = (fit.profile @ fit.model.null.profiles).T
    failure_rate = errors + constant * (
        1 - fit.model.null.class_prior.mean(0)[data.answers.favourite]
    )
    few_votes = data.compared < LEAST_COMPARED
    wrong, with_a_ring = _wrong_votes(data, explained)
    spells = wrong > np.maximum(LEAST_COMPARED, _FAR_MORE * failure_rate * data.compared)
    cases = [
        (faulty & ~uncleared, "faulty", "often wrong, on its own"),
        (faulty, "faulty", "often wrong, and not seen to agree with a ring"),
        (data.trusted, "honest", "declared trusted"),
        (few_votes, "unknown", "too few of its votes were compared"),
        (with_a_ring, "unknown", "shared a ring's wrong result, but too seldom to be judged"),
        (uncleared, "unknown", "met a ring too seldom to be cleared"),
        (spells, "honest", "often wrong on a few days, and sound on the others"),
    ]
    verdict = np.full(data.hosts, "honest", object)
    reason = np.full(data.hosts, "no sign of collusion or of a fault", object)
    for holds, name, why in reversed(cases):
        verdict[holds], reason[holds] = name, why
    unmeasured = (data.compared == 0) | (fit.membership.sum(1) > _LIKELY)
    return (
        verdict,
        reason,
        pl.Series(np.where(unmeasured, np.nan, failure_rate.round(4))).fill_nan(None),
    )


def _wrong_votes(data: VoteData, explained: Explained) -> tuple[Ints, Flags]:
    """By host: its own surely wrong votes, and whether a ring's member gave one of them too."""
    if data.answers.few:  # where wrong answers are common, and agree by chance
        return np.zeros(data.hosts, np.int64), np.zeros(data.hosts, np.bool_)
    votes = explained.votes.filter(pl.col("p_correct") < 1 - SURE)
    rows, host = votes["row"].to_numpy(), votes["host"].to_numpy()
    result = votes["workunit"].to_numpy() << 16 | data.group[rows]
    member = (explained.fit.membership.sum(1) > SURE)[host]
    telling = (data.answers.label[rows] == data.answers.count) & data.comparable[rows]
    telling &= votes["p_faulted"].to_numpy() < _LIKELY
    shared = np.isin(result, result[member]) & telling & ~member
    return np.bincount(host, minlength=data.hosts), np.isin(np.arange(data.hosts), host[shared])
