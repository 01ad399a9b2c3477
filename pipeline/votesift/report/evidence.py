"""Which votes speak against a host. evidence.csv, the page and `explain` all draw on these."""

from collections.abc import Sequence

import dataframely as dy
import polars as pl

from votesift.report.ballots import among
from votesift.report.phrases import chance, counted
from votesift.report.rows import PROBABLY_WRONG
from votesift.tables.findings import Findings
from votesift.tables.votes import VoteLog

WORKUNITS_PER_HOST = 5

EVIDENCE_COLUMNS = {
    "host": dy.String(primary_key=True),
    "workunit": dy.String(primary_key=True),
    "name": dy.String(nullable=True),
    "ring": dy.String(nullable=True),
    "p_wrong": dy.Float64(
        nullable=True, min=0, max=1, description="That the host's result is wrong."
    ),
    "outcome": dy.Enum(["accepted", "not accepted"], description="Of the host's result."),
    "agreed": dy.UInt32(description="Other hosts that returned the same result."),
    "differed": dy.UInt32(description="Hosts that were not seen to."),
}


def group_wrongs(log: VoteLog, findings: Findings) -> pl.DataFrame:
    """The members' votes that carry their group's wrong result, with its `probability`.

    That result is the accepted one where the findings put that down to the group, or where no
    member lost. Elsewhere it is the losing result that most members gave.
    """
    members = findings.hosts.drop_nulls("ring").select("host_ix", "ring")
    carried = findings.workunits.drop_nulls("ring").select(
        "workunit_ix", "ring", carried=True, damage=PROBABLY_WRONG
    )
    place = ("ring", "workunit_ix")
    workunits = findings.group_workunits.join(carried, place, "left")
    claim = pl.col("allies").cast(pl.Int64) * (pl.col("accepted") == pl.col("carried"))
    return (
        log.votes.select("workunit_ix", "host_ix", "group", "accepted", "second")
        .filter(
            among("host_ix", members["host_ix"]), among("workunit_ix", workunits["workunit_ix"])
        )
        .join(members.lazy(), on="host_ix")
        .join(workunits.fill_null(False).lazy(), on=place)
        .with_columns(allies=pl.len().over(*place, "group"))
        .filter(claim == claim.max().over(place))
        .drop("carried", "group")
        .collect()
    )


def telling_votes(
    log: VoteLog,
    findings: Findings,
    wrongs: pl.DataFrame,
    host_ix: pl.Series | Sequence[int],
    most: int = WORKUNITS_PER_HOST,
) -> pl.DataFrame:
    """Up to `most` votes of each host, the most telling first, with `EVIDENCE_COLUMNS` and `time`.

    `wrongs` is the table of `group_wrongs`. The surest come first, and among those the ones that
    a reader can check: given together with a fellow member, against another host's vote.
    """
    hosts = findings.hosts.filter(among("host_ix", pl.Series(host_ix, dtype=pl.UInt32)))
    candidates = wrongs.lazy().filter(among("host_ix", hosts["host_ix"]))
    candidates = candidates.select("host_ix", "workunit_ix", "allies", p_wrong="probability")
    if loners := hosts.filter(pl.col("ring").is_null())["host_ix"].to_list():
        candidates = pl.concat([candidates, _lone_wrongs(log, findings, loners)])
    dissent = log.votes.filter(pl.col("group") > 0).select("workunit_ix", disputed=True).unique()
    merit = {
        "sure": pl.col("p_wrong").round(1).fill_null(0.5),
        "together": pl.col("allies") > 1,
        "disputed": pl.col("disputed").fill_null(False),
    }
    chosen = (
        candidates.join(dissent, "workunit_ix", "left")
        .with_columns(**merit)
        .sort(*merit, "p_wrong", "workunit_ix", descending=True, nulls_last=True)
        .group_by("host_ix", maintain_order=True)
        .head(most)
        .select("host_ix", "workunit_ix", "p_wrong")
        .collect()
    )
    return (
        chosen.join(
            _sides(log, chosen["workunit_ix"]), ("workunit_ix", "host_ix"), maintain_order="left"
        )
        .join(hosts.select("host_ix", "host", "ring"), "host_ix", maintain_order="left")
        .sort("ring", "host_ix", nulls_last=True, maintain_order=True)
    )


def how_it_fared(outcome: str, agreed: int, differed: int, p_wrong: float | None) -> str:
    """A row of `telling_votes` in words, which name no other host."""
    company = (
        f"{counted(agreed, 'other host')} returned the same"
        if agreed
        else "no other host returned the same"
    )
    dissent = (
        f" and {differed:,} did not"
        if differed and agreed
        else f", against {differed:,}" * bool(differed)
    )
    doubt = "" if p_wrong is None else f"; {chance(p_wrong)} likely to be wrong"
    return f"its result was {outcome}; {company}{dissent}{doubt}"


def _lone_wrongs(log: VoteLog, findings: Findings, host_ix: Sequence[int]) -> pl.LazyFrame:
    """For hosts outside any group: their accepted results in doubt, and those that lost."""
    doubts = findings.workunits.lazy().select("workunit_ix", doubt="p_wrong")
    decided = log.workunits.filter(pl.col("accepted_by").is_not_null()).select("workunit_ix")
    accepted, doubt = pl.col("accepted"), pl.col("doubt")
    return (
        log.votes.select("workunit_ix", "host_ix", "accepted")
        .filter(pl.col("host_ix").is_in(host_ix))
        .join(doubts, "workunit_ix", "left")
        .filter(accepted == doubt.is_not_null())
        .join(decided, "workunit_ix", "semi")
        .select("host_ix", "workunit_ix", allies=pl.lit(1, pl.UInt32), p_wrong=doubt)
    )


def _sides(log: VoteLog, workunit_ix: pl.Series) -> pl.DataFrame:
    """How each vote of these workunits fared."""
    wanted = among("workunit_ix", workunit_ix)
    equal = pl.len().over("workunit_ix", "group")
    outcome = pl.when("accepted").then(pl.lit("accepted")).otherwise(pl.lit("not accepted"))
    return (
        log.votes.filter(wanted)
        .select(
            "workunit_ix",
            "host_ix",
            outcome=outcome,
            agreed=equal - 1,
            differed=pl.len().over("workunit_ix") - equal,
            time=pl.from_epoch("second"),
        )
        .join(log.workunits.filter(wanted).select("workunit_ix", "workunit", "name"), "workunit_ix")
        .collect()
    )
