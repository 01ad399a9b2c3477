"""The accepted results in doubt, and the hosts that were probably right but outvoted."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, rows_of
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import GroupFinding
from votesift.detect.inference.posterior import WEIGHED_VOTES
from votesift.detect.thresholds import LEAST_DOUBT, UNDECIDED
from votesift.tables.findings import Group
from votesift.tables.votes import VoteLog

_CARRIERS = {
    "ring": "returned by a ring",
    "suspect": "returned by a suspect group",
    "shared_fault": "returned by hosts with a shared fault",
}


@dataclass(frozen=True)
class Doubts:
    workunits: pl.DataFrame  # the columns of WorkunitFindings
    group_workunits: pl.DataFrame
    outvoted: pl.DataFrame  # the columns of OutvotedVotes


def find_doubts(
    log: VoteLog, data: VoteData, votes: pl.DataFrame, groups: list[tuple[Group, GroupFinding]]
) -> Doubts:
    """`votes` is the table of `weigh_votes`."""
    faked = _faked_votes(data, groups)
    p_faked, p_correct = pl.col("p_faked"), pl.col("p_correct")
    carried = (
        faked.filter("accepted")
        .sort("p_faked", "ring", descending=[True, False])
        .unique("workunit", keep="first")
        .select("workunit", "ring", "kind", "confidence", "p_faked")
    )
    accepted = votes.filter("accepted").group_by("workunit").agg(p_wrong=1 - p_correct.median())
    rivals = (
        votes.filter(~pl.col("accepted"), p_correct > LEAST_DOUBT)
        .sort("p_correct", "row", descending=[True, False])
        .unique("workunit", keep="first")
        .select("workunit", rival="row", p_rival="p_correct")
    )
    # The fit took each group as real. Take back the part of the doubt that rests on that.
    unproven = (p_faked * (1 - pl.col("confidence"))).fill_null(0)
    p_wrong = pl.max_horizontal("p_wrong", p_faked) - unproven
    if data.answers.few and len(votes):  # the consensus has discounted the groups already
        p_wrong = pl.col("p_wrong")
    failed = data.workunit_of(np.flatnonzero((data.checked < 0) & data.accepted)).tolist()
    table = (
        accepted.join(carried, "workunit", "full", coalesce=True)
        .with_columns(p_wrong=p_wrong)
        .filter((pl.col("p_wrong") >= LEAST_DOUBT / 2) | pl.col("workunit").is_in(failed))
        .join(rivals, "workunit", "left")
        .with_columns(pl.when(p_faked > 0.5 * pl.col("p_wrong")).then(pl.col("ring", "kind")))
    )
    table = _describe(log, data, table)

    beaten = table.filter(pl.col("p_wrong") >= 0.5, pl.col("ring").is_not_null())["workunit_ix"]
    right = votes.filter(~pl.col("accepted"), p_correct > 0.5)
    outvoted = right.filter(pl.col("workunit").is_in(beaten.cast(pl.Int64).implode()))
    outvoted = outvoted.select(workunit_ix="workunit", host_ix="host").sort(pl.all())
    group_workunits = (
        faked.group_by("ring", workunit_ix="workunit")
        .agg(probability=(p_faked * pl.col("confidence")).max().round(6))
        .filter(pl.col("probability") >= LEAST_DOUBT)
        .sort("ring", "workunit_ix")
    )
    return Doubts(table, group_workunits, outvoted)


def _faked_votes(data: VoteData, groups: list[tuple[Group, GroupFinding]]) -> pl.DataFrame:
    schema = {"row": pl.Int64, "p_faked": pl.Float64, "ring": pl.String, "kind": pl.String}
    faked = pl.concat(
        [pl.DataFrame(schema=schema | {"confidence": pl.Float64})]
        + [
            finding.votes.with_columns(
                ring=pl.lit(group.id), kind=pl.lit(group.kind), confidence=finding.confidence
            )
            for group, finding in groups
        ]
    )
    rows = faked["row"].to_numpy()
    return faked.with_columns(workunit=data.workunit_of(rows), accepted=data.accepted[rows])


def _describe(log: VoteLog, data: VoteData, table: pl.DataFrame) -> pl.DataFrame:
    workunit = table["workunit"].to_numpy()
    rows, place = rows_of(data.start, workunit.astype(np.int64))
    won = data.accepted[rows]
    winner = rows[won][np.searchsorted(place[won], np.arange(len(workunit)))]
    checked, least = pl.col("checked"), 1 - pl.col("p_wrong")
    if not data.answers.few:  # where nobody may have been right, beating the winner is not enough
        least = pl.max_horizontal(least, 0.5 * pl.col("p_wrong"))
    table = table.with_columns(
        winner=winner,
        checked=data.checked[winner],
        voters=data.size[workunit],
        unanimous=data.unanimous[workunit],
        rival=pl.when(pl.col("p_rival") > least).then("rival"),
    ).with_columns(
        p_wrong=pl.when(checked < 0).then(1).when(checked > 0).then(0).otherwise("p_wrong").round(6)
    )
    table = table.filter(pl.col("p_wrong") >= LEAST_DOUBT)
    table = table.with_columns(pl.when(pl.col("p_wrong") >= 0.5).then("rival"))

    replica_set = (
        pl.when(pl.col("voters") == 1)
        .then(pl.lit("and compared with nothing"))
        .when("unanimous")
        .then(pl.lit("with no dissent"))
        .otherwise(pl.lit("against a dissenting vote"))
    )
    unreliable = pl.when(pl.col("voters") == 1).then(pl.lit("returned by an unreliable host"))
    carrier = pl.col("kind").replace_strict(
        _CARRIERS, default=unreliable.otherwise(pl.lit("returned by unreliable hosts"))
    )
    reason = pl.when(checked < 0).then(pl.lit("a spot check found it wrong"))
    results = _pick(log.votes.select("result"), pl.concat([table["winner"], table["rival"]]))
    names = _pick(log.workunits.select("workunit"), table["workunit"])
    rival_host = pl.Series(data.host).gather(table["rival"])
    return table.select(
        workunit_ix=pl.col("workunit").cast(pl.UInt32),
        workunit=names,
        p_wrong=pl.col("p_wrong").clip(0, 1),
        reason=reason.otherwise(pl.concat_str(carrier, replica_set, separator=" ")),
        ring="ring",
        accepted_result=results.head(len(table)),
        likely_result=results.slice(len(table)),
        likely_host=log.hosts["host"].gather(rival_host),
    ).sort("p_wrong", "workunit", descending=[True, False])


def _pick(column: pl.LazyFrame, rows: pl.Series) -> pl.Series:
    """A few rows of one large text column, which is streamed rather than loaded."""
    wanted = pl.col("row").is_in(rows.drop_nulls().cast(pl.UInt32).implode())
    found = column.with_row_index("row").filter(wanted).collect()
    asked = rows.cast(pl.UInt32).to_frame("row")
    return asked.join(found, "row", "left", maintain_order="left").to_series(1)


def doubt_results_of(log: VoteLog, data: VoteData, member: Flags, group: Group) -> Doubts:
    """Without a model: the accepted results that only members of a suspect group gave."""
    by_member = member[data.host]
    confirmed = data.count_by_workunit(data.accepted & ~by_member) > 0
    rows = np.flatnonzero(data.accepted & by_member & ~np.repeat(confirmed, data.size))
    finding = GroupFinding(
        group, member + 0.0, UNDECIDED, pl.DataFrame({"row": rows}).with_columns(p_faked=1.0)
    )
    unweighed = pl.DataFrame(schema=WEIGHED_VOTES)
    return find_doubts(log, data, unweighed, [(group, finding)])
