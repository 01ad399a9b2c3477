"""Which of a project's settings left it open, and what each change would have done on this log."""

from typing import Literal

import msgspec
import polars as pl

from votesift.report.ballots import among
from votesift.report.periods import HOUR
from votesift.report.rows import PROBABLY_WRONG
from votesift.tables.findings import Findings
from votesift.tables.votes import VoteLog

REPAIR_HOURS = 168

_SAFER_QUORUM = 4  # floor(quorum / 2) + 1 must match, so this is the first that needs three


class Exposure(msgspec.Struct, frozen=True):
    setting: Literal[
        "one_result_per_user_per_wu", "replication", "min_quorum", "validator", "delete_delay_hours"
    ]
    results: int  # accepted results that it left open
    wrong: int  # those of them that are probably wrong
    extra_computing: float = 0.0  # as a share of this log's votes
    configured: float | None = None  # its value in config.xml, where that was at hand


def exposures(log: VoteLog, findings: Findings, project: dict[str, float]) -> tuple[Exposure, ...]:
    """Those that left any result open, the most damaging first."""
    wrong, votes = _wrong_results(log, findings), log.counts.votes
    own = single = 0
    if unwitnessed := findings.assessment.blind_spots.results_without_witness:
        sizes = log.votes.select(pl.col("workunit_ix").rle().struct.field("len"))
        selfish = log.workunits.select(pl.col("self_validated").fill_null(False))
        lone = pl.concat(pl.collect_all([sizes, selfish]), how="horizontal").filter(len=1)
        single = min(len(lone.remove("self_validated")), unwitnessed)
        own = unwitnessed - single
    one_owner = (pl.col("owners") == 1) & ((pl.col("winners") > 1) | pl.col("self_validated"))
    by_two = len(wrong.filter("carried", winners=2))
    lax = _unjudged_disputes(log)
    found = [
        Exposure(
            "one_result_per_user_per_wu",
            own,
            len(wrong.filter(one_owner)),
            configured=project.get("one_result_per_user_per_wu"),
        ),
        Exposure("replication", single, len(wrong.filter(~one_owner, size=1)), single / votes),
        Exposure(
            "min_quorum", by_two, by_two, max(_SAFER_QUORUM * log.counts.workunits / votes - 1, 0)
        ),
        Exposure(
            "validator", len(lax), len(wrong.join(lax, "workunit_ix", "semi")), len(lax) / votes
        ),
    ]
    found.sort(key=lambda it: (-it.wrong, -it.results))
    delay = project.get("delete_delay_hours")
    if wrong["carried"].any() and (delay or 0) < REPAIR_HOURS:
        age = (log.votes.select(pl.max("second")).collect().item() - pl.col("second")) / HOUR
        kept = len(wrong.filter(age.is_between(delay or 0, REPAIR_HOURS)))
        found.append(Exposure("delete_delay_hours", kept, kept, configured=delay))
    return tuple(it for it in found if it.results)


def _wrong_results(log: VoteLog, findings: Findings) -> pl.DataFrame:
    wrong = findings.workunits.filter(PROBABLY_WRONG).select(
        "workunit_ix", carried=pl.col("ring").is_not_null()
    )
    wanted = among("workunit_ix", wrong["workunit_ix"])
    owners = log.hosts.select(
        "host_ix",
        owner=pl.struct("user", pl.when(pl.col("user").is_null()).then("host")).rank("dense"),
    )
    return (
        log.votes.filter(wanted)
        .join(owners.lazy(), "host_ix")
        .group_by("workunit_ix")
        .agg(
            pl.max("second"),
            size=pl.len(),
            winners=pl.sum("accepted"),
            owners=pl.col("owner").filter("accepted").n_unique(),
        )
        .join(
            log.workunits.filter(wanted).select(
                "workunit_ix", pl.col("self_validated").fill_null(False)
            ),
            "workunit_ix",
        )
        .collect()
        .join(wrong, "workunit_ix")
    )


def _unjudged_disputes(log: VoteLog) -> pl.DataFrame:
    """A validator that compares would have sent each of these out once more."""
    builds = log.builds.filter("accepts_all")["build_ix"]
    votes = log.votes if len(builds) else log.votes.clear()
    return (
        votes.filter(among("build_ix", builds), pl.col("group") > 0)
        .select("workunit_ix")
        .unique()
        .collect()
    )
