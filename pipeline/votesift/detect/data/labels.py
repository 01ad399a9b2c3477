"""Answers that recur across workunits: crowd labels, "nothing found", a dead host's empty file.

Such an answer gets a label. Every other answer is "rare", and carries the label `count`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Floats, Ints, rows_of
from votesift.detect.data.strata import Strata
from votesift.tables.votes import VoteLog

MOST_LABELS = 64
_LEAST_WORKUNITS = 3
_LEAST_SHARE = 0.0005  # of the disputed workunits
_SAMPLE = 200_000  # disputed workunits are enough to see what recurs


@dataclass(frozen=True)
class Answers:
    digests: Ints  # label -> digest
    label: Ints  # by vote
    favourite: Ints  # by host: the label that it gives most beyond its share; -1 if none
    wins: Floats  # stratum x label, the rare answers last: the accepted votes
    few: bool  # nearly all answers, right or wrong, come from a short list
    few_by_app: Flags

    @property
    def count(self) -> int:
        return len(self.digests)

    @property
    def winning_share(self) -> Floats:
        """Stratum x label."""
        share: Floats = self.wins / self.wins.sum(1, keepdims=True)
        return share

    @cached_property
    def usual(self) -> int:
        """The label of a "nothing found" that is right so often as to be no news; -1 if none."""
        wins = np.sum(self.wins * (self.winning_share > 0.5), axis=0)[:-1]
        return int(wins.argmax()) if wins.any() and not self.few else -1


def find_answers(
    log: VoteLog, start: Ints, host: Ints, accepted: Flags, unanimous: Flags, strata: Strata
) -> Answers:
    hosts, apps = len(log.hosts), len(strata.apps)
    digest = log.votes.select("digest").collect().to_series()
    rows, workunit = rows_of(start, np.flatnonzero(~unanimous)[:_SAMPLE])
    digests = _recurring(digest.gather(rows), workunit)
    count = len(digests)
    if not count:
        nobody = np.full(hosts, -1, np.int8)
        return Answers(
            digests,
            np.zeros(len(host), np.int8),
            nobody,
            np.ones((strata.count, 1)),
            False,
            np.zeros(apps, np.bool_),
        )

    labels = digest.replace_strict(digests, range(count), default=count, return_dtype=pl.Int8)
    label = labels.fill_null(count).to_numpy()
    cell = np.repeat(strata.of, np.diff(start)).astype(np.int32) * (count + 1) + label
    counts = np.bincount(2 * cell + accepted, minlength=2 * strata.count * (count + 1))
    losses, wins = counts.reshape(strata.count, count + 1, 2).transpose(2, 0, 1)
    of_app = [strata.app == app for app in range(apps)]
    return Answers(
        digests,
        label,
        _favourites(host, label, hosts, count),
        wins + 0.5,
        _are_few(wins.sum(0) + 0.5, losses.sum(0)),
        np.array([_are_few(wins[it].sum(0) + 0.5, losses[it].sum(0)) for it in of_app]),
    )


def _are_few(wins: Floats, losses: Ints) -> bool:
    # A dead host's file recurs too, but it is hardly ever the answer.
    plausible = (wins[:-1] > 0.1 * losses[:-1]) & (wins[:-1] > 1)
    return bool(
        plausible.sum() >= 2
        and wins[-1] < 0.2 * wins.sum()
        and losses[:-1][plausible].sum() > 0.5 * losses.sum()
    )


def _recurring(digest: pl.Series, workunit: Ints) -> Ints:
    least = max(_LEAST_WORKUNITS, _LEAST_SHARE * (workunit[-1] if len(workunit) else 0))
    return (
        pl.DataFrame({"digest": digest, "workunit": workunit})
        .drop_nulls()
        .unique()
        .group_by("digest")
        .len()
        .filter(pl.col("len") >= least)
        .sort("len", "digest", descending=True)["digest"]
        .head(MOST_LABELS)
        .to_numpy()
    )


def _favourites(host: Ints, label: Ints, hosts: int, count: int) -> Ints:
    cell = host.astype(np.int64) * (count + 1) + label
    given = np.bincount(cell, minlength=hosts * (count + 1)).reshape(hosts, count + 1)
    share = given.sum(0) / given.sum()
    expected = given.sum(1, keepdims=True) * share
    excess = ((given - expected) / np.sqrt(expected * (1 - share) + 1e-9))[:, :count]
    excess[given[:, :count] == 0] = -np.inf
    favourite: Ints = np.where(given[:, :count].any(1), excess.argmax(1), -1).astype(np.int8)
    return favourite
