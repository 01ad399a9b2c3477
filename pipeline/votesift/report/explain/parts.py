"""The pieces that explanations are made of."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import polars as pl

from votesift.aggregate import beta_interval
from votesift.report.ballots import UNCOMPARED
from votesift.report.layout import Lines, bullets, table
from votesift.report.phrases import chance, share, short, some_of, told_apart
from votesift.report.wording import pace_labels
from votesift.tables.findings import Times

MOST_ROWS = 10

_BAR = 20  # characters


@dataclass(frozen=True)
class Explanation:
    text: str
    workunit_ix: pl.Series  # the workunits whose votes are its evidence


def counts_table(title: str, counts: Mapping[str, tuple[int, int]]) -> Lines:
    """Counts out of so many trials, each with its Beta posterior. One with no trial is left out."""
    rows = (
        (what, count, trials, *_posterior(count, trials))
        for what, (count, trials) in counts.items()
        if trials
    )
    return table(title, ("", "count", "out of", "likely rate", "95% interval"), rows)


def pairs_table(title: str, pairs: pl.DataFrame, hosts: pl.DataFrame) -> Lines:
    """Rows of the pair table. `hosts` has the findings on every host."""
    rows = (
        (
            " and ".join(_with_groups(hosts[[pair["host_a_ix"], pair["host_b_ix"]]], 24)),
            *(pair[count] for count in ("met", "equal", "coincided")),
            *_posterior(pair["coincided"], pair["met"]),
        )
        for pair in pairs.head(MOST_ROWS).to_dicts()
    )
    return table(
        title, ("hosts", "met", "same result", "coincided", "likely rate", "95% interval"), rows
    )


def times_table(times: Times | None) -> Lines:
    if times is None or not (own := sum(times.own)):
        return []
    rows = (
        (
            label,
            mine,
            "#" * math.ceil(_BAR * mine / own),
            share(mine, own),
            share(theirs, sum(times.peers)),
        )
        for label, mine, theirs in zip(pace_labels(), times.own, times.peers, strict=True)
    )
    title = "How long its results took, against the usual time for their size"
    return table(title, ("", "votes", "", "share", "other hosts"), rows)


def example_list(workunits: Iterable[pl.DataFrame]) -> Lines:
    """A line for each workunit's votes, with the hosts that agreed side by side."""
    return bullets("Workunits to check against the log, hosts by result", map(_sides, workunits))


def _sides(votes: pl.DataFrame) -> str:
    sides = []
    by_answer = votes.partition_by("answer", "accepted", as_dict=True)
    for (answer, accepted), hosts in islice(by_answer.items(), MOST_ROWS):
        mark = " (accepted)" if accepted else " (not comparable)" if answer == UNCOMPARED else ""
        sides.append(some_of(_with_groups(hosts, 40)) + mark)
    p_wrong = votes["p_wrong"][0]
    doubt = "" if p_wrong is None else f"; {chance(p_wrong)} likely wrong"
    if doubt and not votes["disputed"][0]:  # the votes alone do not show why
        doubt += f" ({short(votes['reason'][0], 200)})"
    return f"{short(votes['workunit'][0], 200)}: {' against '.join(sides)}{doubt}"


def _with_groups(hosts: pl.DataFrame, longest: int) -> list[str]:
    """Each host's name, and its group's in brackets."""
    return [
        host + (f" [{ring}]" if ring else "")
        for host, ring in zip(
            told_apart(hosts["host"].to_list(), longest), hosts["ring"], strict=True
        )
    ]


def _posterior(count: int, trials: int) -> tuple[str, str]:
    mean, low, high = (float(end[0]) for end in beta_interval([count], [trials]))
    return share(mean), f"{share(low)} to {share(high)}"
