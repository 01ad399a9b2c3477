"""The cheap path for the bulk of a log: unanimous workunits among hosts that are mostly right.

All that such a workunit says of an independent host is that it did not err, which a count covers.
It is worth a look only beside a likely member of a ring, who let the chance of an attack go by.
Each host is followed here as a member of its likeliest ring alone.
"""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled, in_pieces, inner
from votesift.detect.data.factor_graph import NOT_UNANIMOUS, Unanimous, UnanimousCounts
from votesift.detect.data.layout import MOST_VOTERS
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.model.attacks import (
    ATTACKS,
    CHANCES,
    EVIDENCE,
    HELD_BACK,
    IDLE_VOTES,
    JOINED,
    SHARED_ANSWER,
)
from votesift.detect.model.expected import LOG_LIKELIHOOD, ExpectedCounts, add_counts, make_counts
from votesift.detect.model.headcount import (
    NEGLIGIBLE,
    Headcount,
    count_heads,
    make_headcount,
    situation,
)
from votesift.detect.model.parameters import COMPUTES, CONSTANT, ERRS, UNWITNESSED, Model, Rings


class SentMessages(NamedTuple):
    """By vote: what its workunit last told the host, to be left out of what the host tells it."""

    ring: Ints
    odds: Floats


class _Tables(NamedTuple):
    """Likelihoods of unanimity in an attack, relative to that of an idle ring."""

    right: Floats  # ring x kind x members: the sheet happens to hold the correct result
    held_back: Floats  # ring x kind x members: nobody joins
    unwitnessed: Floats  # ring x kind x members: everybody does
    lone: Floats  # ring x kind x cell: one member, whether or not it attacks
    rarity: Floats  # by cell: how much likelier a rare answer is as a fake than as the truth
    seats: Ints


def weigh_unanimous(
    unanimous: Unanimous,
    counts: UnanimousCounts,
    model: Model,
    usual: int,
    belief: Floats,
    sent: SentMessages,
) -> tuple[Floats, ExpectedCounts]:
    """Each host's log odds for each ring from these workunits. Updates `sent`."""
    hosts, rings = belief.shape
    if not rings:
        return np.zeros((hosts, 0)), make_counts(model)
    tables = _make_tables(model, usual)
    top = belief.argmax(1).astype(np.int16)
    chance = belief.max(1).clip(max=1 - 1e-12)
    odds = chance / (1 - chance)
    awake = np.where(chance > NEGLIGIBLE, top, -1).astype(np.int16)
    lone = np.log(tables.lone).T.copy()
    steady = bool((lone == lone[:1]).all())  # then each host's count of votes will do

    def work(first: int, last: int) -> tuple[Floats, ExpectedCounts]:
        log_odds, expected = np.zeros(model.seats.shape), make_counts(model)
        _weigh(
            unanimous, first, last, model.rings, tables, top, awake, odds, sent,
            make_headcount(), log_odds, expected,
        )  # fmt: skip
        if not steady:
            _add_lone(unanimous, first, last, model.seats, lone, log_odds)
        return log_odds, expected

    parts, pieces = zip(*in_pieces(unanimous.start, work), strict=True)
    return model.by_ring(np.sum(parts, axis=0)) + steady * counts.by_host @ lone[0], add_counts(
        list(pieces)
    )


@compiled
def _add_lone(
    unanimous: Unanimous, first: int, last: int, seats: Ints, lone: Floats, log_odds: Floats
) -> None:
    for workunit in range(first, last):
        kind, cell = unanimous.kind[workunit], unanimous.cell[workunit]
        if kind != NOT_UNANIMOUS:
            for vote in range(unanimous.start[workunit], unanimous.start[workunit + 1]):
                host = unanimous.host[vote]
                for seat in range(seats.shape[1]):
                    log_odds[host, seat] += lone[cell, kind, seats[host, seat]]


def _make_tables(model: Model, usual: int) -> _Tables:
    rings, members = model.rings, np.arange(MOST_VOTERS + 1)
    favoured = rings.shared_answer[:, CONSTANT] * (rings.favourite == usual)
    right = rings.shared_answer[:, COMPUTES, None] + np.stack([0 * favoured, favoured], 1)
    wrong = np.stack([rings.shared_answer[:, ERRS], 0 * favoured], 1)
    abstain = (1 - rings.join) * (1 - rings.spoil)

    def powers(chance: Floats) -> Floats:
        relative = np.log(chance / (1 - rings.error))[:, None, None]
        power: Floats = np.exp((relative * members).clip(-300, 300))
        return power

    tables = (
        right[:, :, None] * powers(rings.join + abstain),
        (1 - right[:, :, None]) * powers(abstain),
        wrong[:, :, None] * powers(rings.join),
    )
    attack = (rings.attack[:, 0, None] * rings.activity)[:, None]
    return _Tables(
        *tables,
        lone=1 - attack + attack * (tables[0] + tables[1])[:, :, 1, None],
        rarity=np.repeat(1 / model.null.class_prior[:, -1] ** (usual >= 0), TIME_BINS),
        seats=model.seats,
    )


@compiled
def _weigh(
    unanimous: Unanimous,
    first: int,
    last: int,
    rings: Rings,
    tables: _Tables,
    top: Ints,
    awake: Ints,
    odds: Floats,
    sent: SentMessages,
    heads: Headcount,
    log_odds: Floats,
    expected: ExpectedCounts,
) -> None:
    for workunit in range(first, last):
        kind = unanimous.kind[workunit]
        if kind == NOT_UNANIMOUS:
            continue
        begin, end = unanimous.start[workunit], unanimous.start[workunit + 1]
        for vote in range(begin, end):
            ring = awake[unanimous.host[vote]]
            if ring < 0:
                continue
            done = False
            for earlier in range(begin, vote):
                done |= awake[unanimous.host[earlier]] == ring
            if not done:
                _weigh_ring(
                    unanimous,
                    workunit,
                    ring,
                    rings,
                    tables,
                    top,
                    odds,
                    sent,
                    heads,
                    log_odds,
                    expected,
                )


@inner
def _weigh_ring(
    unanimous: Unanimous,
    workunit: int,
    ring: int,
    rings: Rings,
    tables: _Tables,
    top: Ints,
    odds: Floats,
    sent: SentMessages,
    heads: Headcount,
    log_odds: Floats,
    expected: ExpectedCounts,
) -> None:
    begin, kind, cell = (
        unanimous.start[workunit],
        unanimous.kind[workunit],
        unanimous.cell[workunit],
    )
    voters = unanimous.start[workunit + 1] - begin
    lone, activity = tables.lone[ring, kind, cell], rings.activity[ring, cell]
    apart, likely, rarity = 1.0, 0, tables.rarity[cell]
    for voter in range(voters):
        vote, chance = begin + voter, 0.0
        if top[unanimous.host[vote]] == ring:
            message = sent.odds[vote] if sent.ring[vote] == ring else lone
            chance = odds[unanimous.host[vote]] / (odds[unanimous.host[vote]] + message)
            chance *= chance > NEGLIGIBLE
        heads.member[voter] = chance
        likely += chance > 0
        apart *= 1 - chance + chance * lone
    heads.value[0] = 1.0
    for members in range(1, min(likely + 1, voters) + 1):
        attack = activity * rings.attack[ring, situation(members, voters)]
        all_agree = tables.right[ring, kind, members] + tables.held_back[ring, kind, members]
        all_agree += tables.unwitnessed[ring, kind, members] * rarity * (members == voters)
        heads.value[members] = 1 - attack + attack * all_agree
    row = count_heads(voters, heads)
    total = heads.value[0]

    normalised, previous, gain = total, 1.0, 0.0
    for voter in range(voters):
        vote, message = begin + voter, heads.if_member[voter] / heads.if_outsider[voter]
        normalised *= heads.if_outsider[voter] / total
        if heads.member[voter] == 0 or likely > 1:  # else it is alone, which the counts cover
            if message != previous * lone:
                previous = message / lone
                gain = np.log(previous)
            for seat in range(tables.seats.shape[1]):
                if tables.seats[unanimous.host[vote], seat] == ring:
                    log_odds[unanimous.host[vote], seat] += gain
        if top[unanimous.host[vote]] == ring:
            sent.ring[vote], sent.odds[vote] = ring, message
    expected.totals[LOG_LIKELIHOOD, 0] += np.log(normalised)
    if likely > 1:
        expected.ring_counts[ring, cell, EVIDENCE] += np.log(total / apart)

    ring_counts = expected.ring_counts[ring, cell]
    join_share = rings.join[ring] / (
        rings.join[ring] + (1 - rings.join[ring]) * (1 - rings.spoil[ring])
    )
    for members in range(1, row + 1):
        held, mass = situation(members, voters), heads.spread[row, members] / total
        attack = activity * rings.attack[ring, held]
        right = mass * attack * tables.right[ring, kind, members]
        held_back = mass * attack * tables.held_back[ring, kind, members]
        unseen = mass * attack * tables.unwitnessed[ring, kind, members] * (members == voters)
        unseen *= rarity
        ring_counts[IDLE_VOTES] += mass * (1 - attack) * members
        ring_counts[JOINED] += (unseen + right * join_share) * members
        ring_counts[HELD_BACK] += (held_back + right * (1 - join_share)) * members
        ring_counts[SHARED_ANSWER + CONSTANT] += right
        ring_counts[SHARED_ANSWER + ERRS] += unseen + held_back
        # With no witness, only an answer that is seldom the right one shows an attack.
        if held != UNWITNESSED or rarity > 2:
            ring_counts[CHANCES + held] += mass * (1 - attack) + right + held_back + unseen
            ring_counts[ATTACKS + held] += right + held_back + unseen
