"""Starting points for a fit: no ring at all, or the last fit with rings added and removed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from votesift.detect.data import encounters as met
from votesift.detect.data.arrays import Flags, Floats, Ints
from votesift.detect.data.factor_graph import NOT_UNANIMOUS, USUAL, FactorGraph
from votesift.detect.data.labels import Answers
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.data.traits import Trait
from votesift.detect.data.votes import VoteData
from votesift.detect.inference.em import Start
from votesift.detect.inference.seating import choose_seats
from votesift.detect.inference.steps import fit_steps
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import (
    ALONE,
    MAJORITY,
    VACANT,
    Faults,
    Model,
    Rings,
    first_null,
    typical_error,
)

_LEAST_FIRST_SHARE = 0.01
_SEED_BELIEF = 0.95
_CALM = 0.25  # of a seed's highest rate of dissent, below which it starts as at rest
_LARGE_SEED = 0.35  # of the votes
_SOUND = 0.02  # the errors of a host with a clean slate
_IMAGINED_MAJORITIES = 20  # unused ones, so that a few lucky wins say little


def without_rings(graph: FactorGraph) -> Start:
    data = graph.data
    errors = (((data.lost + data.opposed) / 2 + 0.05) / (data.compared + 3)).clip(1e-3, 0.45)
    if data.answers.few:
        errors[:] = min(errors @ data.votes / len(data.host), 0.3)
    cavity = np.stack([1 - errors, errors, 0 * errors], 1).astype(np.float32)
    model = Model(first_null(data), _guess_rings(data, []), np.zeros((data.hosts, 0), np.int16))
    return Start(model, cavity[graph.layout.factors.host], np.zeros((data.hosts, 0)))


def change_rings(graph: FactorGraph, start: Start, keep: list[int], seeds: list[Ints]) -> Start:
    """Keep some of the rings, and add one for each group of hosts in `seeds`."""
    kept, host = np.array(keep, np.int64), graph.layout.factors.host
    seeded = np.zeros((len(start.membership), len(seeds)), np.float32)
    for ring, seed in enumerate(seeds):
        seeded[seed, ring] = _SEED_BELIEF
    rest = 1 - seeded.sum(1, keepdims=True)
    membership = np.hstack([start.membership[:, kept] * rest, seeded])
    seats = choose_seats(graph, membership)
    was = np.concatenate([kept, np.full(len(seeds) + 1, VACANT - 1)])[seats]
    cavity = np.empty((len(host), RING_COLUMNS + seats.shape[1]), np.float32)
    cavity[:, :RING_COLUMNS] = start.cavity[:, :RING_COLUMNS]
    for seat, column in enumerate(cavity.T[RING_COLUMNS:]):
        held = seats[:, seat]
        column[:] = (membership[np.arange(len(held)), held] * (held >= len(kept)))[host]
        for old, before in enumerate(start.cavity.T[RING_COLUMNS:]):
            if (same := start.model.seats[:, old] == was[:, seat]).any():
                column += before * (rest[:, 0] * same)[host]

    null = start.model.null
    data = graph.data
    if data.votes @ seeded.sum(1) > _LARGE_SEED * len(data.host) and not data.answers.few:
        # Whoever lost to so many hosts starts as sound, or would stay wrong as a faulty host.
        cavity[:, :RING_COLUMNS] = (1 - _SOUND, _SOUND, 0)
    rings = start.model.rings.select(kept).extend(_guess_rings(graph.data, seeds))
    if seeds:
        null = null.with_rare_coincidence()
    outside = max(1 - float(rings.prior.sum()), 0.05)
    null = null._replace(profile_prior=null.profile_prior * outside / null.profile_prior.sum())
    return Start(replace(start.model, null=null, rings=rings, seats=seats), cavity, membership)


def change_faults(graph: FactorGraph, start: Start, keep: list[int], trait: Trait | None) -> Start:
    """Keep some of the faults, and add one for the `trait`."""
    model, cavity = start.model, start.cavity.copy()
    faults, traits = (
        model.faults.select(np.array(keep, np.int64)),
        [model.traits[it] for it in keep],
    )
    if trait is not None:
        carried = trait.by_vote(graph.data)
        faults, traits = faults.extend(_guess_fault(graph, trait, carried)), [*traits, trait]
        # Its carriers start as sound, or would stay wrong as faulty hosts.
        cavity[carried[graph.layout.row], :RING_COLUMNS] = (1 - _SOUND, _SOUND, 0)
        model = replace(model, null=model.null.with_rare_coincidence())
    return Start(replace(model, faults=faults, traits=tuple(traits)), cavity, start.membership)


def _guess_fault(graph: FactorGraph, trait: Trait, carried: Flags) -> Faults:
    data, kind, answers = graph.data, graph.unanimous.kind, graph.data.answers
    carriers = data.count_by_workunit(carried) * (kind != NOT_UNANIMOUS)
    silent = (carriers == data.size) & (kind != USUAL)
    unanimous = [
        np.bincount(data.cell[chosen], minlength=data.strata.cells) + 0.0
        for chosen in ((carriers > 0) & ~silent, silent)
    ]
    lost = np.bincount(answers.label[carried & ~data.accepted], minlength=answers.count + 1)
    label = int(lost.argmax())
    recurs = label not in (answers.count, answers.usual) and 2 * lost[label] > lost.sum()
    return Faults(
        trait.hosts[None],
        trait.builds[None],
        trait.strata[None],
        negated=np.array([trait.negated]),
        share=_guess_share(graph, carried)[None],
        label=np.array([label if recurs else -1], np.int8),
        unanimous=np.array([unanimous]),
    )


def _guess_share(graph: FactorGraph, carried: Flags) -> Floats:
    """How often carriers stand apart. From a lower start, EM would take them for faulty hosts."""
    data, layout, strata = graph.data, graph.layout, graph.data.strata
    carriers = data.count_by_workunit(carried)
    mixed = (carriers > 0) & (carriers < data.size)
    inside, result = carried[layout.row], layout.factor * 8 + layout.factors.result_class
    mingled = np.bincount(layout.factor, inside & np.isin(result, result[~inside]))
    apart = layout.workunit[(mingled == 0) & mixed[layout.workunit]]
    hits, trials = (
        strata.by_app(np.bincount(data.cell[it], minlength=strata.cells) + 0.0)
        for it in (apart, mixed)
    )
    rates = [fit_steps(*counts) for counts in zip(hits, trials, strict=True)]
    return strata.by_cell(np.array(rates)).clip(_LEAST_FIRST_SHARE, 0.98)


def each_for_itself(start: Start) -> Start | None:
    """The same, but with members that each toss their own coin, if a ring is nearly so."""
    rings = start.model.rings
    alone, strong = rings.attack[:, ALONE], rings.attack[:, MAJORITY]
    near = (rings.join < 0.8) & (alone < 0.97) & (alone > 0.5 * strong)
    near &= (start.membership > 0.5).sum(0) > 1
    if not near.any():
        return None
    wrong = rings.wrong_alone()
    typical = typical_error(start.model.null)
    rings = rings._replace(
        attack=np.where(near[:, None], 0.999, rings.attack),
        join=np.where(near, wrong.clip(0.02), rings.join),
        error=np.where(near, typical, rings.error),
        spoil=np.where(near, typical, rings.spoil),
    )
    return Start(replace(start.model, rings=rings), start.cavity, start.membership)


def _guess_rings(data: VoteData, seeds: list[Ints]) -> Rings:
    answers, count = data.answers, len(seeds)
    seen = met.encounters(data, seeds).filter(met.WITNESSED) if seeds else pl.DataFrame()
    activity = _guess_activity(data, seen, count)
    counts = _count_behaviour(data, seen, activity)
    attack, join, shared_answer = (
        _guess_copying(counts) if answers.few else _guess_faking(counts, answers)
    )
    favourites = [np.bincount(answers.favourite[seed] + 1).argmax() - 1 for seed in seeds]
    return Rings(
        prior=np.array([len(seed) / data.hosts for seed in seeds], np.float64),
        attack=attack,
        activity=activity,
        join=join,
        spoil=np.full(count, 0.2 if answers.few else 0.05),
        error=np.full(count, 0.2 if answers.few else 0.01),
        shared_answer=shared_answer,
        favourite=np.array(favourites, np.int8),
    )


class _Behaviour(NamedTuple):
    """By seed: counts of workunits with an outsider."""

    alone: Floats
    dissented: Floats
    majority: Floats
    used_majority: Floats
    agreed: Floats
    split: Floats


def _guess_activity(data: VoteData, seen: pl.DataFrame, seeds: int) -> Floats:
    """Seed x cell. From a steady start, a short campaign would pass for its hosts' bad days."""
    activity = np.ones((seeds, TIME_BINS))
    if len(seen) and not data.answers.few:
        place = seen["ring"].to_numpy() * TIME_BINS + data.cell[seen["workunit"]] % TIME_BINS
        hits, trials = (
            np.bincount(place, weight, activity.size).reshape(seeds, TIME_BINS)
            for weight in (seen["apart"].to_numpy() > 0, np.ones(len(seen)))
        )
        rates = np.array([fit_steps(*counts) for counts in zip(hits, trials, strict=True)])
        relative = rates / rates.max(1, keepdims=True)
        activity = np.where(relative > _CALM, 1, relative.clip(_LEAST_FIRST_SHARE))
    return np.tile(activity, data.strata.count)


def _count_behaviour(data: VoteData, seen: pl.DataFrame, activity: Floats) -> _Behaviour:
    if not len(seen):
        return _Behaviour._make(np.zeros((len(_Behaviour._fields), len(activity))))
    one_apart = pl.col("apart") == 1
    counts = (
        seen.filter(activity[seen["ring"], data.cell[seen["workunit"]]] == 1)
        .group_by("ring")
        .agg(
            alone=met.ALONE.sum(),
            dissented=(met.ALONE & one_apart).sum(),
            majority=met.MAJORITY.sum(),
            used_majority=(met.MAJORITY & met.AGREED_APART).sum(),
            agreed=(met.SEVERAL & met.AGREED_APART).sum(),
            split=(met.SEVERAL & one_apart).sum(),
        )
    )
    table = np.zeros((len(activity), len(_Behaviour._fields)))
    table[counts["ring"]] = counts.select(_Behaviour._fields).to_numpy()
    return _Behaviour._make(table.T)


def _guess_faking(seen: _Behaviour, answers: Answers) -> tuple[Floats, Floats, Floats]:
    """Read attack and join rates off the counts, as EM crawls between camouflage and restraint."""
    join = ((2 * seen.agreed + 1) / (2 * seen.agreed + seen.split + 1)).clip(0.05, 0.98)
    lone = ((seen.dissented + 0.1) / (seen.alone + 1) / join).clip(0.001, 0.98)
    strong = ((seen.used_majority + lone) / (seen.majority + 1) / join**2).clip(lone, 0.98)
    # Only spot checks can bring hosts here that never stood apart.
    unwitnessed = np.where(seen.agreed > 0, strong, 0.8)
    shared_answer = np.tile([0.0, 0.9, 0.1] if answers.count else [0.0, 1.0, 0.0], (len(join), 1))
    return np.stack([lone, lone, strong, unwitnessed], 1), join, shared_answer


def _guess_copying(seen: _Behaviour) -> tuple[Floats, Floats, Floats]:
    """Honest mistakes blur the counts, so only a clear preference for majorities is believed."""
    used = seen.used_majority / (seen.majority + _IMAGINED_MAJORITIES)
    waits = (used > np.maximum(0.3, 2.5 * seen.dissented / (seen.alone + 1)))[:, None]
    attack = np.where(waits, [0.02, 0.02, 0.8, 0.8], 0.9)
    shared_answer = np.where(waits, [0.05, 0.9, 0.05], [0.4, 0.55, 0.05])
    return attack, np.full(len(used), 0.9), shared_answer
