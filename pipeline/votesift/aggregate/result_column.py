"""Signs that the column which was read as the results holds something else."""

from typing import Literal

import polars as pl

from votesift.tables.votes import VoteLog

ResultFlaw = Literal["one_value", "no_matches", "no_dissent"]

_FEWEST_MATCHES = 0.02  # of the votes that could match; times and sizes coincide now and then
_MANY_COMPARED = 100  # people who never differ in this many were not asked apart


def result_flaw(log: VoteLog) -> ResultFlaw | None:
    """Why comparing this log's results shows nothing, if that is so."""
    votes, workunits = log.counts.votes, log.counts.workunits
    if votes == workunits:  # nothing was compared, which the blind spots tell
        return None
    digest = pl.col("digest")
    constant = (digest.min() == digest.max()) & (digest.count() == votes)
    one_value, unanimous, in_majority = (
        log.votes.select(
            one_value=constant & (pl.col("group").max() == 0),
            unanimous=pl.col("group").max() == 0,
            in_majority=pl.col("majority").cast(pl.Int64).sum(),
        )
        .collect()
        .row(0)
    )
    if one_value and workunits > 1:
        return "one_value"
    if unanimous and votes - workunits >= _MANY_COMPARED and _are_labels(log):
        return "no_dissent"
    needed = _FEWEST_MATCHES * (votes - workunits)
    if in_majority - workunits >= needed:  # a lower bound on the matches, which spares the count
        return None
    answers = log.votes.select("workunit_ix", "group").unique().select(pl.len()).collect().item()
    return "no_matches" if votes - answers < needed else None


def _are_labels(log: VoteLog) -> bool:
    """Whether a few answers recur, and none of them is a project's "nothing found"."""
    counts = log.votes.drop_nulls("digest").group_by("digest").len().collect()["len"].to_numpy()
    return bool(0 < 5 * len(counts) < log.counts.workunits and counts.max() < 0.9 * counts.sum())
