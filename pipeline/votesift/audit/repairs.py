"""Wrong results that wait to be made again, and the copies that come back."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from votesift.audit.checks import votes_on
from votesift.audit.ledger import Ledger
from votesift.audit.recording import as_checks
from votesift.tables.checks import Checks, Copies, DueRepairs
from votesift.tables.runs import Repairs
from votesift.tables.votes import VoteLog


def with_due(
    ledger: Ledger, log: VoteLog, wrong: pl.DataFrame, partly_seen: Collection[str]
) -> Ledger:
    """`wrong` is tonight's DueRepairs. Any other stays due, unless tonight's log clears it.

    That takes all the evidence, which a selection lacks for the groups that it has `partly_seen`.
    """
    wrong = DueRepairs.cast(wrong).join(ledger.copies, "name", "anti")
    old = ledger.due.join(wrong, "workunit", "anti")
    stays = pl.col("workunit").is_in(ledger.copies["workunit"].implode())
    if len(old) and not log.counts.is_whole:
        seen = log.workunits.select("workunit").join(old.lazy(), "workunit", "semi").collect()
        stays |= ~pl.col("workunit").is_in(seen["workunit"].implode())
        stays |= pl.col("ring").is_in(list(partly_seen)).fill_null(False)
    old = old.filter(stays).join(ledger.checks.filter("right"), "workunit", "anti")
    due = pl.concat([wrong, old]).sort("p_wrong", "workunit", descending=[True, False])
    return replace(ledger, due=due)


def open_repairs(ledger: Ledger) -> pl.DataFrame:
    """Those whose right result is not yet at hand, from a copy or from a check."""
    done = ledger.copies.filter(state="done"), ledger.checks.drop_nulls("result")
    return ledger.due.remove(
        pl.col("workunit").is_in(pl.concat(it["workunit"] for it in done).implode())
    )


def count_repairs(ledger: Ledger) -> Repairs | None:
    if ledger.due.is_empty():
        return None
    still = open_repairs(ledger)
    waiting = still.join(under_way(ledger), "workunit", "semi")
    return Repairs(len(ledger.due), len(ledger.due) - len(still), len(waiting))


def under_way(ledger: Ledger) -> pl.DataFrame:
    return ledger.copies.filter(pl.col("state").is_in(["written", "running"]))


def with_returned(ledger: Ledger, log: VoteLog, accused: Collection[str]) -> Ledger:
    """`log` holds the running copies and their originals.

    A copy is trusted if the account that it was aimed at computed it, or else two hosts that are
    not accused and did not give the original's result.
    """
    copies = ledger.copies.filter(state="running")
    won = votes_on(log, pl.concat([copies["copy"], copies["workunit"]])).filter("accepted")
    won = won.with_columns(user=log.hosts["user"].gather(won["host_ix"]))
    winners = won.group_by("workunit").agg("host", "user", pl.col("result").unique())
    spellings = pl.col("result").list.drop_nulls().list.len()
    earlier = winners.select("workunit", earlier="host", spellings=spellings)
    copies = copies.join(winners, left_on="copy", right_on="workunit", how="left")
    host = pl.col("host")
    own = pl.col("user").list.contains(pl.col("target_user")) & pl.col("target_user").is_not_null()
    tainted = host.list.set_intersection(
        pl.concat_list(pl.col("earlier").fill_null([]), pl.lit(list(accused), pl.List(pl.String)))
    )
    trusted = own | ((host.list.len() > 1) & (tainted.list.len() == 0))
    state = pl.when(host.is_null()).then(pl.lit("running")).when(trusted).then(pl.lit("done"))
    copies = copies.join(earlier, "workunit", "left").with_columns(
        state=state.otherwise(pl.lit("spoiled"))
    )

    telling = copies.filter(
        "comparable", pl.col("result").list.len() == 1, state="done", spellings=1
    )
    rows = telling.select("workunit", pl.col("result").list.first(), right=None, place="name")
    rows = rows.drop_nulls("result").unique("workunit").cast({"right": pl.Boolean})
    rows = rows.join(ledger.checks, "workunit", "anti")
    checks = ledger.checks
    if len(rows):
        new = Checks.cast(as_checks(rows, votes_on(log, rows["workunit"]), "A copy"))
        checks = pl.concat([checks, new]).sort("workunit")
    return replace(ledger, checks=checks, copies=ledger.copies.update(Copies.cast(copies), "name"))
