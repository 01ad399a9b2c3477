"""Sort a log's workunits into those that need the full likelihood, the calm ones, and repeats."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from votesift.detect.data.arrays import (
    Flags,
    Floats,
    Ints,
    compiled,
    in_pieces,
    rows_of,
    scramble,
    starts_of,
)
from votesift.detect.data.layout import MOST_VOTERS, Polled, lay_out
from votesift.detect.data.votes import ERAS, Ballots

_RUN_LIMIT = 3  # workunits of one run that count, beyond those that chance would bring together
_RISKY = 0.003  # odds that every voter slipped, above which unanimity is not taken at face value


# A longer spell is cut in pieces, which keeps its product of messages within a float's range.
MOST_POLLS, MOST_CALM = 16, 255

NOT_CALM, RARE, USUAL = -1, 0, 1  # what the voters of a workunit agree on


class Calm(NamedTuple):
    start: Ints  # these two cover the whole log
    host: Ints
    kind: Ints  # by workunit
    era: Ints


@dataclass(frozen=True)
class CalmCounts:
    calm: Calm
    by_host: Floats  # host x kind
    by_size: Floats  # era x voters

    def activity(self) -> tuple[Floats, float]:
        """Each host's calm votes, and how often two hosts meet, per product of their votes."""
        votes, voters = self.by_host.sum(1), np.arange(self.by_size.shape[1])
        return votes, self.by_size.sum(0) @ (voters * (voters - 1)) / max(votes.sum(), 1) ** 2

    @cached_property
    def by_host_and_era(self) -> Floats:
        """Host x (kind, era). It is slow to count, and only rings that start or stop need it."""
        counts = np.zeros((len(self.by_host), 2, ERAS), np.float32)
        _count_by_era(self.calm, counts)
        return counts.reshape(len(counts), -1)


class Spells(NamedTuple):
    """The spells in which a host took part in a poll, in the order of hosts."""

    host_start: Ints  # host -> its first spell
    start: Ints  # spell -> its first entry in `vote`
    vote: Ints  # of the polls
    calm: Ints  # spell x 2: its calm votes; those with the host's favourite answer come second
    other_calm: Floats  # host x 2: the calm votes outside these spells
    trusted: Flags  # by host


@dataclass(frozen=True)
class Evidence:
    ballots: Ballots
    polled: Polled
    calm: Calm
    calm_counts: CalmCounts
    spells: Spells
    spell_count: float  # those without a poll included
    repeats: Flags  # by workunit: left out as a repeat


def gather_evidence(ballots: Ballots, excused: Flags | None = None) -> Evidence:
    """The `excused` workunits are left out."""
    answers = ballots.answers
    checked = np.zeros(len(ballots.size), np.bool_)
    checked[ballots.workunit_of(np.flatnonzero(ballots.checked))] = True
    repeats = _repeats(ballots) & ~checked
    used = ((ballots.size > 1) | checked) & ~repeats
    if excused is not None:
        used &= ~excused

    label = answers.label[ballots.start[:-1]]
    kind = np.where(label == answers.usual, np.int8(USUAL), np.int8(RARE))
    plain = ((label == answers.count) | (kind == USUAL)) & (ballots.size <= MOST_VOTERS)
    loss_odds = ballots.lost / (ballots.compared - ballots.lost + 1)
    risky = ballots.product_by_workunit(loss_odds) > _RISKY
    is_calm = used & ballots.unanimous & plain & ~checked & ~risky
    kind[~is_calm] = NOT_CALM

    calm = Calm(ballots.start, ballots.host, kind, ballots.era)
    polled = lay_out(ballots, np.flatnonzero(used & ~is_calm))
    spells, counts, spell_count = _find_spells(ballots, polled, calm)
    return Evidence(ballots, polled, calm, counts, spells, spell_count, repeats)


def _repeats(ballots: Ballots) -> Flags:
    """Hosts fetch work in batches, so the same few meet again and again on one day.

    Such a run shares its causes, so only its first workunits count, whatever their outcome.
    """
    repeats = np.zeros(len(ballots.size), np.bool_)
    if ballots.answers.few:
        return repeats
    day = ballots.period[ballots.start[:-1]] * (ballots.era_starts is not None)
    run = ballots.company + scramble(day)
    ordered = np.sort(run)
    long_runs = ordered[_RUN_LIMIT:][ordered[_RUN_LIMIT:] == ordered[:-_RUN_LIMIT]]
    if not len(long_runs):
        return repeats

    runs = pl.DataFrame({"run": run, "day": day}).with_row_index("workunit")
    runs = runs.with_columns(that_day=pl.len().over("day"))
    runs = runs.filter(pl.col("run").is_in(pl.Series(np.unique(long_runs)).implode()))
    runs = runs.with_columns(place=pl.int_range(pl.len()).over("run"))
    workunits = runs["workunit"].to_numpy().astype(np.int64)
    by_chance = runs["that_day"].to_numpy() * _chance_of_company(ballots, workunits)
    repeats[workunits] = runs["place"].to_numpy() >= _RUN_LIMIT + 2 * by_chance
    return repeats


def _chance_of_company(ballots: Ballots, workunits: Ints) -> Floats:
    """The chance that hosts drawn by their activity are exactly each workunit's voters."""
    rows, place = rows_of(ballots.start, workunits)
    share = ballots.votes[ballots.host[rows]] / len(ballots.host)
    drawn_before = rows - ballots.start[workunits][place]
    mean_share = (np.bincount(place, share) / ballots.size[workunits])[place]
    draws = (drawn_before + 1) * share / (1 - drawn_before * mean_share)
    chance: Floats = np.exp(np.bincount(place, np.log(draws)).clip(max=0))
    return chance


def _find_spells(ballots: Ballots, polled: Polled, calm: Calm) -> tuple[Spells, CalmCounts, float]:
    key = polled.polls.host.astype(np.int64) << 32 | ballots.period[polled.row]
    vote = pl.DataFrame({"key": key}).select(pl.arg_sort_by("key", maintain_order=True))
    order = vote.to_series().to_numpy().astype(np.int64)
    first = np.flatnonzero(np.diff(key[order], prepend=-1))
    keys, polls = key[order[first]], np.diff(first, append=len(key))

    host_start = starts_of(np.bincount(keys >> 32, minlength=ballots.hosts)).astype(np.int32)
    favours_usual, days = ballots.answers.favourite == ballots.answers.usual, keys.astype(np.uint32)

    def count(first: int, last: int) -> tuple[Ints, ...]:
        shapes = ((len(keys), 2), (ballots.hosts, 2), (ERAS, MOST_VOTERS + 1))
        counts = tuple(np.zeros(shape, np.int32) for shape in shapes)
        _count_calm(calm, first, last, ballots.period, host_start, days, favours_usual, *counts)
        return counts

    counted = zip(*in_pieces(calm.start, count), strict=True)
    in_spell, by_kind, by_size = (reduce(np.add, parts) for parts in counted)
    # Votes in polls are a sample of all votes, so they show how long spells are.
    votes = len(key) + by_kind.sum()
    spell_count = votes * np.sum(polls / (polls + in_spell.sum(1))) / max(len(key), 1)

    pieces = -(-polls // MOST_POLLS)
    piece, spell = rows_of(starts_of(pieces), np.arange(len(keys)))
    start = first[spell] + (piece - starts_of(pieces)[spell]) * MOST_POLLS
    in_piece = (in_spell // pieces[:, None]).clip(max=MOST_CALM)[spell]
    host = keys[spell] >> 32
    favoured = by_kind[:, USUAL] * favours_usual
    other_calm = np.stack([by_kind.sum(1) - favoured, favoured], 1) + 0.0
    for column in range(2):
        other_calm[:, column] -= np.bincount(host, in_piece[:, column], ballots.hosts)
    spells = Spells(
        host_start=starts_of(np.bincount(host, minlength=ballots.hosts)),
        start=np.append(start, len(key)),
        vote=order,
        calm=in_piece.astype(np.int64),
        other_calm=other_calm,
        trusted=ballots.trusted,
    )
    return (
        spells,
        CalmCounts(calm, by_kind + 0.0, by_size + 0.0),
        max(float(spell_count), len(spell), 1),
    )


@compiled
def _count_calm(
    calm: Calm,
    first: int,
    last: int,
    period: Ints,
    host_start: Ints,
    spell_period: Ints,
    favours_usual: Flags,
    in_spell: Ints,
    by_host: Ints,
    by_size: Ints,
) -> None:
    for workunit in range(first, last):
        kind, era = calm.kind[workunit], calm.era[workunit]
        if kind == NOT_CALM:
            continue
        by_size[era, calm.start[workunit + 1] - calm.start[workunit]] += 1
        for vote in range(calm.start[workunit], calm.start[workunit + 1]):
            host = calm.host[vote]
            by_host[host, kind] += 1
            spell, left = host_start[host], host_start[host + 1] - host_start[host]
            while left > 1:
                half = left >> 1
                spell += half * (spell_period[spell + half] <= period[vote])
                left -= half
            if left and spell_period[spell] == period[vote]:
                in_spell[spell, int(kind == USUAL and favours_usual[host])] += 1


@compiled
def _count_by_era(calm: Calm, counts: Floats) -> None:
    for workunit in range(len(calm.kind)):
        if calm.kind[workunit] != NOT_CALM:
            for vote in range(calm.start[workunit], calm.start[workunit + 1]):
                counts[calm.host[vote], calm.kind[workunit], calm.era[workunit]] += 1
