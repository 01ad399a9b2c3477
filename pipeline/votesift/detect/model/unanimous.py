"""The cheap path for the bulk of a log: unanimous workunits among hosts that are mostly right.

All that such a workunit says of an independent host is that it did not slip, which a count covers.
It is worth a look only beside a likely member of a ring, who let the chance of an attack go by.
Each host is followed here as a member of its likeliest ring alone.
"""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled, in_pieces
from votesift.detect.data.factor_graph import NOT_CALM, Calm, CalmCounts
from votesift.detect.data.layout import MOST_VOTERS
from votesift.detect.model.attacks import (
    ATTACKS,
    CHANCES,
    EVIDENCE,
    HELD_BACK,
    IDLE_VOTES,
    JOINED,
    SHEET,
)
from votesift.detect.model.headcount import (
    NEGLIGIBLE,
    Headcount,
    count_heads,
    make_headcount,
    situation,
)
from votesift.detect.model.parameters import BLIND, COMPUTES, SLIPS, UNWITNESSED, Model, Rings
from votesift.detect.model.workunit import LOG_LIKELIHOOD, Tally, add_tallies, make_tally


class Echo(NamedTuple):
    """By vote: what its workunit last told the host, to be left out of what the host tells it."""

    ring: Ints
    odds: Floats


class _Tables(NamedTuple):
    """Likelihoods of unanimity in an attack, relative to that of an idle ring."""

    right: Floats  # ring x kind x members: the sheet happens to hold the correct result
    held_back: Floats  # ring x kind x members: nobody joins
    unwitnessed: Floats  # ring x kind x members: everybody does
    lone: Floats  # ring x kind x era: one member, whether or not it attacks


def weigh_calm(
    calm: Calm, counts: CalmCounts, model: Model, usual: int, belief: Floats, echo: Echo
) -> tuple[Floats, Tally]:
    """Each host's log odds for each ring from these workunits. Updates `echo`."""
    hosts, rings = belief.shape
    if not rings:
        return np.zeros((hosts, 0)), make_tally(model)
    tables = _make_tables(model, usual)
    top = belief.argmax(1).astype(np.int16)
    chance = belief.max(1).clip(max=1 - 1e-12)
    odds = chance / (1 - chance)
    awake = np.where(chance > NEGLIGIBLE, top, -1).astype(np.int16)

    def work(first: int, last: int) -> tuple[Floats, Tally]:
        evidence, tally = np.zeros((hosts, rings)), make_tally(model)
        _weigh(
            calm, first, last, model.rings, tables, top, awake, odds, echo,
            make_headcount(), evidence, tally,
        )  # fmt: skip
        return evidence, tally

    evidences, tallies = zip(*in_pieces(calm.start, work), strict=True)
    lone = np.log(tables.lone).astype(np.float32)
    if (lone == lone[:, :, :1]).all():
        alone = counts.by_host @ lone[:, :, 0].T
    else:
        alone = counts.by_host_and_era @ lone.reshape(rings, -1).T
    return sum(evidences) + alone, add_tallies(list(tallies))


def _make_tables(model: Model, usual: int) -> _Tables:
    rings, members = model.rings, np.arange(MOST_VOTERS + 1)
    favoured = rings.sheet[:, BLIND] * (rings.favourite == usual)
    right = rings.sheet[:, COMPUTES, None] + np.stack([0 * favoured, favoured], 1)
    wrong = np.stack([rings.sheet[:, SLIPS], 0 * favoured], 1)
    abstain = (1 - rings.join) * (1 - rings.spoil)

    def powers(chance: Floats) -> Floats:
        relative = np.log(chance / (1 - rings.slip))[:, None, None]
        power: Floats = np.exp((relative * members).clip(-300, 300))
        return power

    tables = (
        right[:, :, None] * powers(rings.join + abstain),
        (1 - right[:, :, None]) * powers(abstain),
        wrong[:, :, None] * powers(rings.join),
    )
    attack = (rings.attack[:, 0, None] * rings.activity)[:, None]
    return _Tables(*tables, lone=1 - attack + attack * (tables[0] + tables[1])[:, :, 1, None])


@compiled
def _weigh(
    calm: Calm,
    first: int,
    last: int,
    rings: Rings,
    tables: _Tables,
    top: Ints,
    awake: Ints,
    odds: Floats,
    echo: Echo,
    heads: Headcount,
    evidence: Floats,
    tally: Tally,
) -> None:
    for workunit in range(first, last):
        kind = calm.kind[workunit]
        if kind == NOT_CALM:
            continue
        begin, end = calm.start[workunit], calm.start[workunit + 1]
        for vote in range(begin, end):
            ring = awake[calm.host[vote]]
            if ring < 0:
                continue
            done = False
            for earlier in range(begin, vote):
                done |= awake[calm.host[earlier]] == ring
            if not done:
                _weigh_ring(
                    calm, workunit, ring, rings, tables, top, odds, echo, heads, evidence, tally
                )


@compiled
def _weigh_ring(
    calm: Calm,
    workunit: int,
    ring: int,
    rings: Rings,
    tables: _Tables,
    top: Ints,
    odds: Floats,
    echo: Echo,
    heads: Headcount,
    evidence: Floats,
    tally: Tally,
) -> None:
    begin, kind, era = calm.start[workunit], calm.kind[workunit], calm.era[workunit]
    voters = calm.start[workunit + 1] - begin
    lone, activity = tables.lone[ring, kind, era], rings.activity[ring, era]
    apart, likely = 1.0, 0
    for voter in range(voters):
        vote, chance = begin + voter, 0.0
        if top[calm.host[vote]] == ring:
            told = echo.odds[vote] if echo.ring[vote] == ring else lone
            chance = odds[calm.host[vote]] / (odds[calm.host[vote]] + told)
            chance *= chance > NEGLIGIBLE
        heads.member[voter] = chance
        likely += chance > 0
        apart *= 1 - chance + chance * lone
    heads.value[0] = 1.0
    for members in range(1, min(likely + 1, voters) + 1):
        attack = activity * rings.attack[ring, situation(members, voters)]
        unanimous = tables.right[ring, kind, members] + tables.held_back[ring, kind, members]
        unanimous += tables.unwitnessed[ring, kind, members] * (members == voters)
        heads.value[members] = 1 - attack + attack * unanimous
    row = count_heads(voters, heads)
    total = heads.value[0]

    normalised, previous, gain = total, 1.0, 0.0
    for voter in range(voters):
        vote, told = begin + voter, heads.if_member[voter] / heads.if_outsider[voter]
        normalised *= heads.if_outsider[voter] / total
        if heads.member[voter] == 0 or likely > 1:  # else it is alone, which the counts cover
            if told != previous * lone:
                previous = told / lone
                gain = np.log(previous)
            evidence[calm.host[vote], ring] += gain
        if top[calm.host[vote]] == ring:
            echo.ring[vote], echo.odds[vote] = ring, told
    tally.totals[LOG_LIKELIHOOD] += np.log(normalised)
    if likely > 1:
        tally.conduct[ring, era, EVIDENCE] += np.log(total / apart)

    conduct = tally.conduct[ring, era]
    join_share = rings.join[ring] / (
        rings.join[ring] + (1 - rings.join[ring]) * (1 - rings.spoil[ring])
    )
    for members in range(1, row + 1):
        held, mass = situation(members, voters), heads.spread[row, members] / total
        attack = activity * rings.attack[ring, held]
        right = mass * attack * tables.right[ring, kind, members]
        held_back = mass * attack * tables.held_back[ring, kind, members]
        unseen = mass * attack * tables.unwitnessed[ring, kind, members] * (members == voters)
        conduct[IDLE_VOTES] += mass * (1 - attack) * members
        conduct[JOINED] += (unseen + right * join_share) * members
        conduct[HELD_BACK] += (held_back + right * (1 - join_share)) * members
        conduct[SHEET + BLIND] += right
        conduct[SHEET + SLIPS] += unseen + held_back
        if held != UNWITNESSED:
            conduct[CHANCES + held] += mass * (1 - attack) + right + held_back
            conduct[ATTACKS + held] += right + held_back
