"""Starting points for a fit: no ring at all, or the last fit with rings added and removed."""

from typing import NamedTuple

import numpy as np
import polars as pl

from votesift.detect.data import encounters as met
from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.data.labels import Answers
from votesift.detect.data.votes import ERAS, Ballots
from votesift.detect.inference.em import Start
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import (
    ALONE,
    MAJORITY,
    Model,
    Rings,
    first_world,
    typical_slip,
)

_SEED_BELIEF = 0.95
_LARGE_SEED = 0.35  # of the votes
_SOUND = 0.02  # the slips of a host with a clean slate
_IMAGINED_MAJORITIES = 20  # unused ones, so that a few lucky wins say little


def without_rings(evidence: Evidence) -> Start:
    ballots = evidence.ballots
    slips = ((ballots.lost + 0.05) / (ballots.compared + 3)).clip(1e-3, 0.45)
    if ballots.answers.few:
        slips[:] = min(slips @ ballots.votes / len(ballots.host), 0.3)
    cavity = np.stack([1 - slips, slips, 0 * slips], 1).astype(np.float32)
    model = Model(first_world(ballots.answers), _guess_rings(ballots, []))
    return Start(model, cavity[evidence.polled.polls.host], np.zeros((ballots.hosts, 0)))


def change_rings(evidence: Evidence, start: Start, keep: list[int], seeds: list[Ints]) -> Start:
    """Keep some of the rings, and add one for each group of hosts in `seeds`."""
    kept, host = np.array(keep, np.int64), evidence.polled.polls.host
    seeded = np.zeros((len(start.membership), len(seeds)), np.float32)
    for ring, seed in enumerate(seeds):
        seeded[seed, ring] = _SEED_BELIEF
    rest = 1 - seeded.sum(1, keepdims=True)
    in_kept = start.cavity[:, RING_COLUMNS + kept] * rest[host]
    cavity = np.hstack([start.cavity[:, :RING_COLUMNS], in_kept, seeded[host]])

    world = start.model.world
    ballots = evidence.ballots
    if ballots.votes @ seeded.sum(1) > _LARGE_SEED * len(ballots.host) and not ballots.answers.few:
        # Whoever lost to so many hosts starts as sound, or would stay wrong as a faulty host.
        cavity[:, :RING_COLUMNS] = (1 - _SOUND, _SOUND, 0)
    rings = start.model.rings.select(kept).extend(_guess_rings(evidence.ballots, seeds))
    if seeds:
        # The new rings get the first claim on wrong results that coincide.
        world = world._replace(coincidence=min(world.coincidence, 0.02))
    outside = max(1 - rings.prior.sum(), 0.05)
    world = world._replace(nature_prior=world.nature_prior * outside / world.nature_prior.sum())
    return Start(Model(world, rings), cavity, np.hstack([start.membership[:, kept] * rest, seeded]))


def each_for_itself(start: Start) -> Start | None:
    """The same, but with members that each toss their own coin, if a ring is nearly so."""
    rings = start.model.rings
    alone, strong = rings.attack[:, ALONE], rings.attack[:, MAJORITY]
    near = (rings.join < 0.8) & (alone < 0.97) & (alone > 0.5 * strong)
    near &= (start.membership > 0.5).sum(0) > 1
    if not near.any():
        return None
    wrong = rings.wrong_alone().max(1)
    typical = typical_slip(start.model.world)
    rings = rings._replace(
        attack=np.where(near[:, None], 0.999, rings.attack),
        join=np.where(near, wrong.clip(0.02), rings.join),
        slip=np.where(near, typical, rings.slip),
        spoil=np.where(near, typical, rings.spoil),
    )
    return Start(Model(start.model.world, rings), start.cavity, start.membership)


def _guess_rings(ballots: Ballots, seeds: list[Ints]) -> Rings:
    answers, count = ballots.answers, len(seeds)
    counts = _count_conduct(ballots, seeds)
    attack, join, sheet = _guess_copying(counts) if answers.few else _guess_faking(counts, answers)
    favourites = [np.bincount(answers.favourite[seed] + 1).argmax() - 1 for seed in seeds]
    return Rings(
        prior=np.array([len(seed) / ballots.hosts for seed in seeds], np.float64),
        attack=attack,
        activity=np.ones((count, ERAS)),
        join=join,
        spoil=np.full(count, 0.2 if answers.few else 0.05),
        slip=np.full(count, 0.2 if answers.few else 0.01),
        sheet=sheet,
        favourite=np.array(favourites, np.int8),
    )


class _Conduct(NamedTuple):
    """By seed: counts of workunits with an outsider."""

    alone: Floats
    dissented: Floats
    majority: Floats
    used_majority: Floats
    agreed: Floats
    split: Floats


def _count_conduct(ballots: Ballots, seeds: list[Ints]) -> _Conduct:
    if not seeds:
        return _Conduct._make(np.zeros((len(_Conduct._fields), 0)))
    one_apart = pl.col("apart") == 1
    counts = (
        met.encounters(ballots, seeds)
        .group_by("ring")
        .agg(
            alone=met.ALONE.sum(),
            dissented=(met.ALONE & one_apart).sum(),
            majority=met.MAJORITY.sum(),
            used_majority=(met.MAJORITY & met.AGREED_APART).sum(),
            agreed=(met.SEVERAL & met.AGREED_APART).sum(),
            split=(met.SEVERAL & one_apart).sum(),
        )
        .sort("ring")
    )
    return _Conduct._make(counts.select(_Conduct._fields).to_numpy().T + 0.0)


def _guess_faking(seen: _Conduct, answers: Answers) -> tuple[Floats, Floats, Floats]:
    """Read attack and join rates off the counts, as EM crawls between camouflage and restraint."""
    join = ((2 * seen.agreed + 1) / (2 * seen.agreed + seen.split + 1)).clip(0.05, 0.98)
    lone = ((seen.dissented + 0.1) / (seen.alone + 1) / join).clip(0.001, 0.98)
    strong = ((seen.used_majority + lone) / (seen.majority + 1) / join**2).clip(lone, 0.98)
    # Only spot checks can bring hosts here that never stood apart.
    unwitnessed = np.where(seen.agreed > 0, strong, 0.8)
    sheet = np.tile([0.0, 0.9, 0.1] if answers.count else [0.0, 1.0, 0.0], (len(join), 1))
    return np.stack([lone, lone, strong, unwitnessed], 1), join, sheet


def _guess_copying(seen: _Conduct) -> tuple[Floats, Floats, Floats]:
    """Honest mistakes blur the counts, so only a clear preference for majorities is believed."""
    used = seen.used_majority / (seen.majority + _IMAGINED_MAJORITIES)
    waits = (used > np.maximum(0.3, 2.5 * seen.dissented / (seen.alone + 1)))[:, None]
    attack = np.where(waits, [0.02, 0.02, 0.8, 0.8], 0.9)
    sheet = np.where(waits, [0.05, 0.9, 0.05], [0.4, 0.55, 0.05])
    return attack, np.full(len(used), 0.9), sheet
