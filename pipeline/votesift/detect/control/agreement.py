"""A control that needs no model: on workunits that had no part in picking them, who loses?

Take any three voters of a workunit of whom two agree against the third. If hosts err independently,
at whatever rates, the odds that the odd one out is an outsider do not depend on who the other two
are. With a ring they do. From the four counts,

    odds ratio = (outsider against two members / member against a member and an outsider)
               * (member against two outsiders / outsider against a member and an outsider) * 4

is 1 for independent errors, also where members share a noisy app that no column names.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Floats, Ints, rows_of
from votesift.detect.data.votes import VoteData
from votesift.tables.votes import VoteLog

# The log odds ratio: its mean and spread with a ring, and its spread without one.
_IF_RING, _RING_SPREAD, _NULL_SPREAD = 4.0, 1.5, 0.5
_Z = np.linspace(-3, 3, 25)  # standard scores, over which those are averaged
_LEAST_DAYS = 4


class Control(NamedTuple):
    """Workunits by who was the odd one out. One with over three voters counts by its triples."""

    outsider_lost: float = 0  # of two members and an outsider
    member_split: float = 0
    outsider_split: float = 0  # of one member and two outsiders
    member_lost: float = 0

    def plus(self, other: Control) -> Control:
        return Control(*np.add(self, other).tolist())

    @property
    def expected(self) -> float:
        """What independent errors would make `outsider_lost`."""
        odds = (self.outsider_split + 0.5) / (4 * (self.member_lost + 0.25))
        return (self.outsider_lost + self.member_split) * odds / (1 + odds)

    @property
    def log_bayes_factor(self) -> float:
        """For a ring, given the table's margins. So members who never err tell it nothing."""
        ring, null = (
            np.logaddexp.reduce(self._log_likelihood(log_odds + spread * _Z) - _Z**2 / 2)
            for log_odds, spread in ((_IF_RING, _RING_SPREAD), (0, _NULL_SPREAD))
        )
        return float(ring - null)

    def _log_likelihood(self, log_odds: Floats) -> Floats:
        """At each log odds ratio, by Fisher's noncentral hypergeometric distribution."""
        a, b, c, d = map(round, self)
        seen = min(a, d)
        shift = np.arange(-seen, min(b, c))  # of the table a + s, b - s, c - s, d + s
        steps = np.log((b - shift) * (c - shift) / ((a + shift + 1) * (d + shift + 1)) / 4)
        ways = np.append(0, steps.cumsum()) + np.outer(log_odds, np.arange(len(shift) + 1))
        likelihood: Floats = ways[:, seen] - np.logaddexp.reduce(ways, axis=1)
        return likelihood


def first_half(log: VoteLog, data: VoteData) -> Flags:
    """By workunit: those of the even days or, in a log of few days, by a hash of their ids."""
    day = data.period[data.start[:-1]]
    if data.timed and day.max() - day.min(where=day > 0, initial=day.max()) >= _LEAST_DAYS:
        return np.asarray(np.maximum.reduceat(data.period, data.start[:-1]) % 2 == 0)
    ids = log.workunits.select(pl.col("workunit").hash() % 2 == 0).collect()
    return ids.to_series().to_numpy()


def control(data: VoteData, member: Flags, held_out: Ints) -> Control:
    """`member` is by host, and `held_out` lists workunits with at least three voters."""
    rows, place = rows_of(data.start, held_out)
    votes = pl.DataFrame(
        {"workunit": place, "group": data.group[rows], "member": member[data.host[rows]]}
    )
    inside, outside = pl.col("inside"), pl.col("outside")
    other_inside, other_outside = (it.sum() - it for it in (inside, outside))
    voters = (inside + outside).sum()
    triples = {
        "outsider_lost": inside * (inside - 1) / 2 * other_outside,
        "member_split": inside * outside * other_inside,
        "outsider_split": inside * outside * other_outside,
        "member_lost": outside * (outside - 1) / 2 * other_inside,
    }
    counts = (
        votes.filter(pl.col("member").any().over("workunit"))
        .group_by("workunit", "group")
        .agg(inside=pl.col("member").sum() + 0.0, outside=(~pl.col("member")).sum() + 0.0)
        .group_by("workunit")
        .agg(
            **{
                name: it.sum() / (voters * (voters - 1) * (voters - 2) / 6)
                for name, it in triples.items()
            }
        )
    )
    return Control(*counts.select(pl.col(*triples).sum().round(3)).row(0))
