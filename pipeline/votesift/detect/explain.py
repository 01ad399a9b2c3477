"""Groups of hosts that go wrong together, each with the kindest explanation that fits it."""

from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from votesift.detect.control.pairing import Meetings, count_meetings, find_cliques
from votesift.detect.data.arrays import Flags, Floats, meanwhile
from votesift.detect.data.encounters import encounters
from votesift.detect.data.factor_graph import FactorGraph, build_graph
from votesift.detect.data.traits import Setups
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import UNDECIDED, Explained, GroupFinding
from votesift.detect.hypotheses.bias import CLEAR_COPYING, copying
from votesift.detect.hypotheses.framing import wins_depend_on_the_loser
from votesift.detect.hypotheses.ring import (
    active_span,
    describe_strategy,
    needs_majority,
    observe,
    waits_for_majority,
)
from votesift.detect.hypotheses.sides import is_borne_out, outnumbers
from votesift.detect.hypotheses.trait import EXPLAINS, Trait, find_trait
from votesift.detect.inference.em import Fit
from votesift.detect.inference.pooling import pool_by_owner
from votesift.detect.inference.posterior import weigh_votes, without_chance_coincidences
from votesift.detect.inference.witnessed import seen_faking
from votesift.detect.model.parameters import CONSTANT, typical_error
from votesift.detect.search.loop import search
from votesift.tables.findings import Group, GroupKind, Observation
from votesift.tables.votes import VoteLog

_MOST_PASSES = 4
_HUMAN_ERROR = 0.08


def explain_log(log: VoteLog, data: VoteData) -> Explained:
    """A shared fault could hide a ring, so its workunits are set aside and the search repeated."""
    setups, excused = Setups(log), np.zeros(len(data.size), np.bool_)
    findings: list[GroupFinding] = []
    weighed, counting = [], meanwhile(count_meetings, data)
    for passes_left in reversed(range(_MOST_PASSES)):
        graph = build_graph(data, excused)
        found = search(graph)
        fit = pool_by_owner(graph, found.fit, log.hosts)
        fit = without_chance_coincidences(graph, fit)
        fit = replace(fit, membership=_shown_membership(graph, fit))
        votes = weigh_votes(graph, fit, ~excused)
        seen = encounters(data, [fit.members(ring) for ring in range(fit.rings)])
        loose = np.zeros(fit.rings, np.bool_)
        if data.answers.few and fit.rings:
            loose = copying(graph, fit) < CLEAR_COPYING
        judged = [
            _judge(
                graph,
                fit,
                ring,
                log_odds,
                setups,
                votes,
                seen.filter(ring=ring),
                bool(loose[ring]),
            )
            for ring, log_odds in enumerate(found.log_odds.tolist())
        ]
        faulted = _faulted(data, [trait for _, trait in judged], votes) & ~excused
        if not faulted.any() or not passes_left:
            findings += [finding for finding, _ in judged]
            weighed.append(votes)
            break
        findings += [finding for finding, trait in judged if trait is not None]
        weighed.append(votes.filter(faulted[votes["workunit"].to_numpy()]))
        excused |= faulted

    votes = pl.concat(weighed)
    findings += _constant_outputs(log, data, fit, votes)
    taken = sum((finding.membership for finding in findings), np.zeros(data.hosts)) > 0.5
    if meetings := counting.result():
        findings += _cliques(data, meetings, setups, taken | data.trusted)
    return Explained(findings, votes, fit)


def _judge(
    graph: FactorGraph,
    fit: Fit,
    ring: int,
    log_odds: float,
    setups: Setups,
    votes: pl.DataFrame,
    seen: pl.DataFrame,
    like_minded: bool,
) -> tuple[GroupFinding, Trait | None]:
    """A ring of the fit as a group, and the trait that excuses it, if one does."""
    data = graph.data
    strategy = describe_strategy(fit, ring, data.answers.few)
    active_from, active_until = active_span(graph, fit, ring)
    group = Group(
        id="",
        kind="ring",
        cause="returns the same wrong results",
        size=0,
        wrong_results=0,
        evidence=round(log_odds / np.log(10).item(), 1),
        strategy=strategy,
        active_from=active_from,
        active_until=active_until,
        observations=observe(graph, fit, seen),
    )
    own = votes.filter(pl.col("ring") == ring, pl.col("p_faked") > 0.01).select("row", "p_faked")
    finding = GroupFinding(group, fit.membership[:, ring], 1 / (1 + np.exp(-log_odds).item()), own)

    conditional = needs_majority(fit.model.rings, ring)
    trait = None if waits_for_majority(graph, seen) else find_trait(setups, graph, fit, ring)
    if trait is not None:
        carries = np.bincount(data.host[trait.carried], minlength=data.hosts) > 0
        finding = replace(
            finding,
            membership=finding.membership * carries,
            votes=own.filter(trait.carried[own["row"].to_numpy()]),
        )
        if trait.reach >= EXPLAINS:
            return _recast(finding, "shared_fault", trait.description), trait
        doubt = f"shares {trait.description}, though most hosts with it agree with the rest"
        return _doubted(finding, doubt), trait
    if not conditional and not data.answers.few and _is_one_output(data, own):
        return _recast(finding, "shared_fault", "a constant output on some workunits"), None
    if is_borne_out(graph, fit.membership[:, ring]):
        return finding, None
    if like_minded:
        doubt = "agrees more than chance explains, but like-minded workers sometimes do"
        return _doubted(finding, doubt), None
    if outnumbers(graph, fit, ring):
        doubt = "holds most of the votes, so only spot checks can show which side is right"
        return _doubted(finding, doubt), None
    if conditional and wins_depend_on_the_loser(graph, fit, ring, seen):
        doubt = "wins only against certain hosts, which may be losing on purpose to frame it"
        return _doubted(finding, doubt), None
    return finding, None


def _shown_membership(graph: FactorGraph, fit: Fit) -> Floats:
    """Host x ring: the chance of being a member, as far as the host's own votes bear that out."""
    belief, prior = fit.membership.clip(max=1), fit.model.rings.prior
    if graph.data.answers.few:
        # People share more habits than the model knows of, so their evidence counts half.
        inside, outside = np.sqrt(belief * prior), np.sqrt((1 - belief) * (1 - prior))
        belief = np.minimum(belief, inside / (inside + outside))
    # Nobody is accused who was never seen to return the ring's result.
    seen = seen_faking(graph, fit.posteriors, fit.rings)
    return np.where(seen > 0.3, belief, belief.clip(max=UNDECIDED))


def _doubted(finding: GroupFinding, cause: str) -> GroupFinding:
    return replace(_recast(finding, "suspect", cause), confidence=UNDECIDED * finding.confidence)


def _recast(finding: GroupFinding, kind: GroupKind, cause: str) -> GroupFinding:
    group = msgspec.structs.replace(finding.group, kind=kind, cause=cause, evidence=None)
    return replace(finding, group=group)


def _is_one_output(data: VoteData, faked: pl.DataFrame) -> bool:
    labels = data.answers.label[faked["row"].to_numpy()]
    shares = np.bincount(labels, faked["p_faked"].to_numpy(), data.answers.count + 1)
    return bool(shares[:-1].max(initial=0) > 0.85 * shares.sum())


def _faulted(data: VoteData, traits: list[Trait | None], votes: pl.DataFrame) -> Flags:
    """The workunits that the rings with a trait may have spoiled.

    What other rings alone did is left in, or their members with the trait would look clean.
    """
    faulted = np.zeros(len(data.size), np.bool_)
    for trait in filter(None, traits):
        faulted |= _touched_by(data, trait)
    by_fault = pl.col("ring").is_in([ring for ring, trait in enumerate(traits) if trait])
    fakes = votes.filter(pl.col("p_faked") > 0.3).filter(~by_fault.any().over("workunit"))
    faulted[fakes["workunit"].to_numpy()] = False
    return faulted


def _touched_by(data: VoteData, trait: Trait) -> Flags:
    """The workunits with a result that only hosts with the trait gave."""
    result = np.repeat(data.start[:-1], data.size) + data.group
    shared = np.zeros(len(result), np.bool_)
    shared[result[~trait.carried]] = True
    return data.count_by_workunit(~shared[result]) > 0


def _constant_outputs(
    log: VoteLog, data: VoteData, fit: Fit, votes: pl.DataFrame
) -> list[GroupFinding]:
    """Hosts that give one answer whatever the workunit, grouped by that answer."""
    answers, constant = data.answers, fit.model.null.profiles[:, CONSTANT]
    # Among people a leaning is ordinary bias; among machines that seldom err it is a fault.
    human = answers.few or typical_error(fit.model.null) > _HUMAN_ERROR
    stuck = fit.profile @ (constant > (0.9 if human else 0.2)) * (1 - fit.membership.sum(1))
    findings = []
    for label in np.unique(answers.favourite[(stuck > 0.9) & (answers.favourite >= 0)]).tolist():
        member = (stuck > 0.9) & (answers.favourite == label)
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
        findings.append(GroupFinding(group, stuck * member, 1.0, own))
    return findings


def _cliques(
    data: VoteData, meetings: Meetings, setups: Setups, taken: Flags
) -> list[GroupFinding]:
    findings = []
    for hosts, workunits, expected in find_cliques(data, meetings, setups, taken):
        member = np.isin(np.arange(data.hosts), hosts)
        present = int(np.sum(data.count_by_workunit(member[data.host]) > 0))
        seen = Observation("workunits with no outsider", len(workunits), present, expected)
        cause = "holds every replica of a workunit far more often than chance allows"
        unchecked = data.start[workunits][data.checked[data.start[workunits]] == 0]
        own = pl.DataFrame({"row": unchecked}).with_columns(p_faked=1 - expected / len(workunits))
        group = Group("", "suspect", cause, 0, 0, observations=(seen,))
        findings.append(GroupFinding(group, member + 0.0, UNDECIDED, own))
    return findings
