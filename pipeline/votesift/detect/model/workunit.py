"""The workunits' half of a sweep: what each poll says about its voters, given the rest of the log.

Each ring is weighed exactly, with the members of other rings taken as lone hosts, and the rings'
effects are then combined. That is exact for one ring and costs time linear in their number.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints, compiled, in_pieces
from votesift.detect.data.layout import MOST_VOTERS, SLOTS, UNSEEN, Polls
from votesift.detect.data.votes import ERAS
from votesift.detect.model.attacks import (
    ATTACKS,
    CHANCES,
    CONDUCT,
    EVIDENCE,
    Cast,
    Sums,
    make_cast,
    make_sums,
    weigh_ring,
)
from votesift.detect.model.headcount import NEGLIGIBLE, Headcount, make_headcount
from votesift.detect.model.latent_states import (
    AMBIGUOUS,
    HARD,
    RING_COLUMNS,
    Readings,
    Tables,
    make_readings,
    make_tables,
    read_poll,
)
from votesift.detect.model.parameters import (
    BLIND,
    COMPUTES,
    SLIPS,
    UNWITNESSED,
    Model,
    Rings,
    World,
)

# The entries of `Tally.totals`.
LOG_LIKELIHOOD, AMBIGUOUS_POLLS, TRIPPED, NOT_TRIPPED, SLIP_PAIRS, EQUAL_SLIP_PAIRS = range(6)

_LEAST_MESSAGE, _MOST_MESSAGE = 1e-9, 1e9


class Tally(NamedTuple):
    """Expected counts, from which the parameters are estimated."""

    totals: Floats
    hard: Floats  # by era
    truth: Floats  # by label
    slips: Floats  # correct label x given label
    conduct: Floats  # ring x era x column


class Verdicts(NamedTuple):
    message: Floats  # vote x (three shares, then each ring): the poll's likelihood, in proportion
    correct: Floats  # poll x slot: the chance that it is the correct result
    faked: Floats  # by vote: the chance that it is a ring's wrong result
    faked_by: Ints  # by vote: the likeliest such ring


@dataclass(frozen=True)
class Weighed:
    verdicts: Verdicts
    tally: Tally


class _Desk(NamedTuple):
    readings: Readings
    cast: Cast
    heads: Headcount
    apart: Sums
    together: Sums
    kept: Sums  # the part of `apart` that no ring argues against
    added: Sums  # what the rings add to it
    likelihood: Floats  # by ring; 0 if it has no likely member here
    conduct: Floats  # ring x column
    faked: Floats  # ring x voter
    as_lone: Floats  # ring x voter: the likelihood with it as a lone host of a member's nature
    as_member: Floats  # ring x voter
    slipped: Floats  # by slot


def make_tally(model: Model) -> Tally:
    labels, rings = len(model.world.truth), len(model.rings.prior)
    shapes = ((6,), (ERAS,), (labels,), (labels, labels), (rings, ERAS, CONDUCT))
    return Tally._make(np.zeros(shape) for shape in shapes)


def add_tallies(tallies: list[Tally]) -> Tally:
    return Tally._make(np.sum(parts, axis=0) for parts in zip(*tallies, strict=True))


def weigh_polls(polls: Polls, model: Model, cavity: Floats) -> Weighed:
    """`cavity` holds, for each vote, what the rest of the log says of its host."""
    rings, votes = len(model.rings.prior), len(polls.host)
    tables = make_tables(model.world, model.rings)
    verdicts = Verdicts(
        np.empty((votes, RING_COLUMNS + rings), np.float32),
        np.zeros((len(polls.era), SLOTS + 1), np.float32),
        np.zeros(votes, np.float32),
        np.zeros(votes, np.int16),
    )

    def work(first: int, last: int) -> Tally:
        desk = _Desk(
            make_readings(len(model.world.truth)),
            make_cast(),
            make_headcount(),
            apart=make_sums(),
            together=make_sums(),
            kept=make_sums(),
            added=make_sums(),
            likelihood=np.zeros(rings),
            conduct=np.zeros((rings, CONDUCT)),
            faked=np.zeros((rings, MOST_VOTERS)),
            as_lone=np.zeros((rings, MOST_VOTERS)),
            as_member=np.zeros((rings, MOST_VOTERS)),
            slipped=np.zeros(SLOTS + 2),
        )
        tally = make_tally(model)
        _weigh(polls, first, last, model.world, model.rings, tables, cavity, desk, verdicts, tally)
        return tally

    return Weighed(verdicts, add_tallies(in_pieces(polls.start, work)))


@compiled
def _weigh(
    polls: Polls,
    first: int,
    last: int,
    world: World,
    rings: Rings,
    tables: Tables,
    cavity: Floats,
    desk: _Desk,
    verdicts: Verdicts,
    tally: Tally,
) -> None:
    readings, kept, added = desk.readings, desk.kept, desk.added
    for poll in range(first, last):
        begin, era = polls.start[poll], polls.era[poll]
        voters = polls.start[poll + 1] - begin
        count = read_poll(polls, poll, world, rings, tables, cavity, readings)
        apart = _weigh_apart(readings, count, voters, desk.apart, kept, added)

        for ring in range(len(rings.prior)):
            present = False
            for voter in range(voters):
                present |= cavity[begin + voter, RING_COLUMNS + ring] > NEGLIGIBLE
                desk.as_lone[ring, voter] = desk.as_member[ring, voter] = 0.0
            desk.likelihood[ring] = 0.0
            if present:
                desk.likelihood[ring] = weigh_ring(
                    polls, poll, ring, rings, tables, cavity, readings, count,
                    desk.cast, desk.heads, desk.together, desk.conduct[ring], desk.faked[ring],
                )  # fmt: skip
                _combine(count, voters, desk.apart, desk.together, kept, added)
                for voter in range(voters):
                    lone = _as_lone(polls, begin, voter, era, ring, rings, tables, desk.together)
                    desk.as_lone[ring, voter] = lone
                    desk.as_member[ring, voter] = desk.together.as_member[voter]

        total = 1e-300
        for reading in range(count):
            kept.weight[reading] += added.weight[reading]
            total += kept.weight[reading]
        tally.totals[LOG_LIKELIHOOD] += np.log(total)
        for voter in range(voters):
            vote, outside, as_member = begin + voter, 1.0, 0.0
            for share in range(3):
                kept.reply[voter, share] += added.reply[voter, share]
                reply = kept.reply[voter, share] * (share != BLIND or polls.habitual[vote])
                verdicts.message[vote, share] = _bounded(reply / total)
            for ring in range(len(rings.prior)):
                reply = _as_lone(polls, begin, voter, era, ring, rings, tables, kept)
                before, after = desk.as_lone[ring, voter], desk.as_member[ring, voter]
                reply = reply * after / before if after < before else reply + after - before
                verdicts.message[vote, RING_COLUMNS + ring] = _bounded(reply / total)
                outside -= cavity[vote, RING_COLUMNS + ring]
                as_member += cavity[vote, RING_COLUMNS + ring] * _bounded(reply / total)
            if len(rings.prior) > 1:
                # Combined messages do not quite average to one, which would add up in the score.
                as_outsider = 0.0
                for share in range(3):
                    as_outsider += cavity[vote, share] * verdicts.message[vote, share]
                tally.totals[LOG_LIKELIHOOD] -= np.log(as_member + max(outside, 0.0) * as_outsider)
        _tally_rings(polls, poll, apart, total, desk, verdicts, tally)
        _tally_world(polls, poll, count, total, desk, verdicts, tally)


@compiled
def _bounded(message: float) -> float:
    return min(max(message, _LEAST_MESSAGE), _MOST_MESSAGE)


@compiled
def _as_lone(
    polls: Polls,
    begin: int,
    voter: int,
    era: int,
    ring: int,
    rings: Rings,
    tables: Tables,
    sums: Sums,
) -> float:
    favoured = polls.label[begin + voter] == rings.favourite[ring]
    return float(
        tables.lone[ring, era, COMPUTES] * sums.reply[voter, COMPUTES]
        + tables.lone[ring, era, SLIPS] * sums.reply[voter, SLIPS]
        + tables.lone[ring, era, BLIND] * sums.reply[voter, BLIND] * favoured
    )


@compiled
def _weigh_apart(
    readings: Readings, count: int, voters: int, apart: Sums, kept: Sums, added: Sums
) -> float:
    total = 1e-300
    for reading in range(count):
        apart.weight[reading] = kept.weight[reading] = readings.weight[reading]
        added.weight[reading] = 0.0
        total += readings.weight[reading]
    for voter in range(voters):
        computes, slips, blind = 0.0, 0.0, 0.0
        for reading in range(count):
            others = readings.weight[reading] / (readings.likelihood[reading, voter] + 1e-300)
            slip = readings.slip[readings.correct[reading], voter]
            computes += others * (readings.hit[reading, voter] + readings.tripped[reading] * slip)
            slips += others * slip
            blind += others
        for share, reply in enumerate((computes, slips, blind)):
            apart.reply[voter, share] = kept.reply[voter, share] = reply
            added.reply[voter, share] = 0.0
    return total


@compiled
def _combine(count: int, voters: int, apart: Sums, together: Sums, kept: Sums, added: Sums) -> None:
    """What rings add are rival explanations, which sum; what they take away multiplies."""
    for reading in range(count):
        before, after = apart.weight[reading], together.weight[reading]
        if after < before:
            kept.weight[reading] *= after / before
        else:
            added.weight[reading] += after - before
    for voter in range(voters):
        for share in range(3):
            before, after = apart.reply[voter, share], together.reply[voter, share]
            if after < before:
                kept.reply[voter, share] *= after / before
            else:
                added.reply[voter, share] += after - before


@compiled
def _tally_rings(
    polls: Polls,
    poll: int,
    apart: float,
    total: float,
    desk: _Desk,
    verdicts: Verdicts,
    tally: Tally,
) -> None:
    begin, era = polls.start[poll], polls.era[poll]
    for ring in range(len(desk.likelihood)):
        likelihood = desk.likelihood[ring]
        if likelihood == 0:
            continue
        if polls.ruled_out[poll] == 0:
            # Without a witness or a check, the log cannot say whether the ring attacked.
            desk.conduct[ring, CHANCES + UNWITNESSED] = 0.0
            desk.conduct[ring, ATTACKS + UNWITNESSED] = 0.0
        scale = 1 / max(total, likelihood)
        for column in range(CONDUCT):
            tally.conduct[ring, era, column] += desk.conduct[ring, column] * scale
        without = max(total - (likelihood - apart), apart * total / max(likelihood, total))
        gain = total / without if likelihood > apart else likelihood / apart
        tally.conduct[ring, era, EVIDENCE] += np.log(gain)
        for voter in range(polls.start[poll + 1] - begin):
            faked = desk.faked[ring, voter] * scale
            if faked > verdicts.faked[begin + voter]:
                verdicts.faked_by[begin + voter] = ring
            verdicts.faked[begin + voter] = min(verdicts.faked[begin + voter] + faked, 1.0)


@compiled
def _tally_world(
    polls: Polls, poll: int, count: int, total: float, desk: _Desk, verdicts: Verdicts, tally: Tally
) -> None:
    readings, begin, rare = desk.readings, polls.start[poll], len(tally.truth) - 1
    voters = polls.start[poll + 1] - begin
    for reading in range(count):
        verdicts.correct[poll, readings.correct[reading]] += desk.kept.weight[reading] / total
    for reading in range(count):
        chance, correct = desk.kept.weight[reading] / total, readings.correct[reading]
        if chance < 1e-4:
            continue
        truth, hard = readings.slot_label[correct], readings.kind[reading] == HARD
        tally.truth[truth] += chance * (correct != UNSEEN)
        tally.hard[polls.era[poll]] += chance * hard
        tally.totals[AMBIGUOUS_POLLS] += chance * (readings.kind[reading] == AMBIGUOUS)
        desk.slipped[:] = 0.0
        rare_slips = 0.0
        for voter in range(voters):
            vote, slip = begin + voter, readings.slip[correct, voter]
            slot = polls.slot[vote]
            scale = 1 / (readings.likelihood[reading, voter] + 1e-300)
            if slot != correct and slot != UNSEEN:
                wrong = 1.0 if slot > UNSEEN else 1 - verdicts.correct[poll, slot]
                scale *= max(1 - verdicts.faked[vote] / max(wrong, 1e-6), 0.0)
            tripped = scale * readings.nature[voter, COMPUTES] * readings.tripped[reading] * slip
            if hard:
                tally.totals[TRIPPED] += chance * tripped
                hit = scale * readings.nature[voter, COMPUTES] * readings.hit[reading, voter]
                tally.totals[NOT_TRIPPED] += chance * hit
            if slot == UNSEEN:
                continue
            slipped = tripped + scale * readings.nature[voter, SLIPS] * slip
            tally.slips[truth, polls.label[vote]] += chance * slipped * (correct != UNSEEN)
            if polls.label[vote] == rare:
                tally.totals[SLIP_PAIRS] += chance * slipped * rare_slips
                rare_slips += slipped
                if slot < SLOTS:
                    tally.totals[EQUAL_SLIP_PAIRS] += chance * slipped * desk.slipped[slot]
                    desk.slipped[slot] += slipped
