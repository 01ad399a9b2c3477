"""What only the whole log can show: that it is one project's, and how strict its validators are."""

from concurrent.futures import Executor
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from votesift.aggregate.latest import two_projects
from votesift.aggregate.partitions import Partition, each, starts
from votesift.aggregate.reasons import INVALID, VALID
from votesift.aggregate.roster import Numbering

# Above this share of mismatches among valid results, a mismatch is as likely to be noise as a
# wrong answer.
TOLERANT_SHARE = 0.01
# An app whose checksums mostly match, and whose validator let this many mismatches pass and
# rejected no answer at all, is deterministic and unguarded.
_LEAST_MISMATCHES = 5


def judge_validators(
    partitions: list[Partition], numbering: Numbering, executor: Executor | None
) -> pl.DataFrame:
    """The builds, with whether their app's validator is `tolerant` or `accepts_all`.

    Raises InputError if one result id stands in two workunits.
    """
    ids, matches = zip(*each(partial(_survey, numbering), partitions, executor), strict=True)
    _refuse_reused_ids(np.concatenate(ids), partitions)
    mismatched, share = pl.col("mismatched"), pl.col("mismatched") / pl.col("compared")
    accepts_all = (pl.col("rejected") == 0) & (mismatched >= _LEAST_MISMATCHES) & (share < 0.5)
    apps = (
        pl.concat(matches)
        .group_by("app")
        .sum()
        .select(
            "app",
            accepts_all=accepts_all,
            tolerant=(mismatched > TOLERANT_SHARE * pl.col("compared")) & ~accepts_all,
        )
    )
    judged = numbering.builds.join(apps, "app", "left", nulls_equal=True, maintain_order="left")
    return judged.with_columns(pl.col("tolerant", "accepts_all").fill_null(False))


def _survey(numbering: Numbering, partition: Partition) -> tuple[NDArray[np.int64], pl.DataFrame]:
    """A result id for each workunit that it stands in, and how often valid checksums differ."""
    rows = partition.load()
    ids = rows.select("result_id", "key").drop_nulls("result_id").sort("result_id")
    distinct = ids["result_id"].to_numpy()[starts(ids["result_id"]) | starts(ids["key"])]
    judged = numbering.apply(
        rows.lazy()
        .filter(VALID | INVALID, pl.col("reason").is_null(), pl.col("digest").is_not_null())
        .select(pl.col("workunit").hash(), "voter", "build", "digest", valid=VALID)
        .collect()
    )
    host, digest = (pl.when("valid").then(name) for name in ("host_ix", "digest"))
    matches = (
        judged.group_by("workunit")
        .agg(
            pl.col("build_ix").max(),
            compared=host.min() != host.max(),
            mismatched=digest.min() != digest.max(),
            rejected=~pl.col("valid").all(),
        )
        .with_columns(pl.col("mismatched") & pl.col("compared"))
        .join(numbering.builds, "build_ix")
        .group_by("app")
        .agg(pl.col("compared", "mismatched", "rejected").sum())
    )
    return distinct, matches


def _refuse_reused_ids(ids: NDArray[np.int64], partitions: list[Partition]) -> None:
    ids.sort()
    reused = ids[1:][ids[1:] == ids[:-1]]
    if len(reused):
        rows = pl.concat(
            it.load().filter(result_id=int(reused[0])).select("workunit") for it in partitions
        )
        first, second = rows["workunit"].unique().sort().head(2)
        raise two_projects(f"Result {reused[0]} is in both workunit {first!r} and {second!r}")
