"""What hosts do beside voting: tasks that they never finish, hand in again, or validate alone."""

from dataclasses import replace

import msgspec
import polars as pl

from votesift.detect.thresholds import LEAST_SELF_VALIDATED, LEAST_WASTED, WASTEFUL
from votesift.errors import listed
from votesift.tables.findings import Findings, HostFindings
from votesift.tables.votes import VoteLog

_WASTE = {
    "left {} of its {} tasks unfinished": (
        *("timed_out", "client_error", "unusable_output", "empty_answer"),
    ),
    "handed in a workunit again in {} of its {} rows": ("duplicate_vote", "conflicting_votes"),
}
_MOST_NAMED = 5


def with_conduct(log: VoteLog, findings: Findings) -> Findings:
    wasteful = _wasteful(log)
    hosts = findings.hosts.join(wasteful, "host_ix", "left", maintain_order="left")
    named = pl.col("waste").is_not_null() & pl.col("verdict").is_in(["honest", "unknown"])
    worst = hosts.filter(named).sort("count", "host_ix", descending=True)
    notes = [f'Host "{host[:60]}" {waste}.' for host, waste in worst.select("host", "waste").rows()]
    if len(notes) > _MOST_NAMED:
        notes[_MOST_NAMED:] = [f"{len(notes) - _MOST_NAMED:,} more hosts waste work like that."]
    hosts = hosts.with_columns(
        verdict=pl.when(named).then(pl.lit("faulty")).otherwise("verdict"),
        reason=pl.when(named).then("waste").otherwise("reason"),
    )
    before = findings.assessment
    assessment = msgspec.structs.replace(
        before,
        notes=(*before.notes, *notes),
        concerns=before.concerns + _self_validation(log),
        blind_spots=msgspec.structs.replace(
            before.blind_spots, hosts_with_too_little_evidence=len(hosts.filter(verdict="unknown"))
        ),
    )
    return replace(findings, hosts=HostFindings.cast(hosts), assessment=assessment)


def _wasteful(log: VoteLog) -> pl.DataFrame:
    """The hosts that go most of the way from their app's median share of waste to all waste."""
    count, share = pl.col("count"), pl.col("count") / pl.col("rows")
    kinds = {reason: sentence for sentence, reasons in _WASTE.items() for reason in reasons}
    kind = pl.col("reason").replace_strict(kinds, default=None, return_dtype=pl.String)
    wasted = log.set_aside.group_by("host_ix", "app", kind=kind).agg(count.sum()).drop_nulls("kind")
    found = [pl.DataFrame(schema={"host_ix": pl.UInt32, "count": pl.UInt32, "waste": pl.String})]
    if (wasted["count"] >= LEAST_WASTED).any():
        by_build = log.votes.group_by("host_ix", "build_ix").len().collect()
        votes = by_build.join(log.builds, "build_ix").group_by("host_ix", "app").agg(pl.sum("len"))
        usual = share.filter(pl.col("rows") >= 10).median().over("app")
        for (sentence,), rows in wasted.sort("kind").group_by("kind", maintain_order=True):
            both = rows.join(votes, ["host_ix", "app"], "full", coalesce=True, nulls_equal=True)
            both = both.with_columns(pl.col("count", "len").fill_null(0))
            found.append(
                both.with_columns(rows=count + pl.col("len"))
                .filter(count >= LEAST_WASTED, share > usual + WASTEFUL * (1 - usual))
                .select("host_ix", "count", waste=pl.format(sentence, "count", "rows"))
            )
    return pl.concat(found).sort("count", "waste").unique("host_ix", keep="last")


def _self_validation(log: VoteLog) -> tuple[str, ...]:
    """A concern for each such host, so that each is news; one for all where they are many."""
    own = log.workunits.filter("self_validated").select("workunit_ix").collect()
    if len(own) < LEAST_SELF_VALIDATED:
        return ()
    votes = log.votes.select("workunit_ix", "host_ix", "accepted").filter("accepted")
    counts = votes.join(own.lazy(), "workunit_ix").group_by("host_ix").len().collect()
    counts = counts.filter(pl.col("len") >= LEAST_SELF_VALIDATED).join(log.hosts, "host_ix")
    rows = counts.sort("len", "host_ix", descending=True).select("host", "len").rows()
    remedy = "Nobody else saw those results. Set one_result_per_user_per_wu in config.xml."
    if len(rows) > _MOST_NAMED:
        names = listed([f'"{host[:60]}"' for host, _ in rows])
        return (
            f"Many hosts validate their own results: {names} each returned every valid result of "
            f"a workunit, {len(own):,} workunits in all. {remedy}",
        )
    return tuple(
        f'Host "{host[:60]}" validates its own results: it returned every valid result of '
        f"{count:,} workunits. {remedy}"
        for host, count in rows
    )
