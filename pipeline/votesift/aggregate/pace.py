"""How long each vote took, against what is usual for its workunit and its software.

The server's clock bounds the work from above, so a forged run time gains a host nothing:

    pace = log(min(claimed time, turnaround) / estimated work) - that of the build's median host
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from votesift.tables.findings import PACE_EDGES, Times
from votesift.tables.votes import VoteLog

_SAMPLE = 400_000  # votes are enough to show what is usual
_LEAST_HOSTS = 5  # of a build; with fewer, its app stands in


def paces(log: VoteLog) -> NDArray[np.float32] | None:
    """By vote, NaN where unknown; None for a log without such times."""
    known = log.votes.select("elapsed_time", "cpu_time", "sent").count().collect()
    if not any(known.row(0)):
        return None

    def positive(time: pl.Expr) -> pl.Expr:
        return pl.when(time > 0).then(time).cast(pl.Float32)

    claimed = pl.coalesce(positive(pl.col(it)) for it in ("elapsed_time", "cpu_time"))
    turnaround = positive(pl.col("second").cast(pl.Int64) - pl.col("sent"))
    size = log.workunits.select(positive(pl.col("estimated_work")).log()).collect().to_series()
    taken = pl.min_horizontal(claimed, turnaround).log()
    if size.count():
        taken -= pl.lit(size.fill_null(size.median())).gather("workunit_ix")
    votes = log.votes.select("host_ix", "build_ix", pace=taken).collect()
    if not votes["pace"].count():
        return None

    pace, sample = pl.col("pace"), votes.gather_every(len(votes) // _SAMPLE + 1).drop_nulls()
    by_host = sample.group_by("build_ix", "host_ix").agg(pace.median())
    usual = (
        log.builds.select("build_ix", "app")
        .join(by_host, "build_ix", "left")
        .with_columns(of_app=pace.median().over("app"))
        .group_by("build_ix")
        .agg(
            usual=pl.when(pace.count() >= _LEAST_HOSTS)
            .then(pace.median())
            .otherwise(pl.first("of_app"))
        )
        .sort("build_ix")["usual"]
    )
    return (votes["pace"] - usual.gather(votes["build_ix"])).cast(pl.Float32).to_numpy()


def overclaimed(log: VoteLog) -> NDArray[np.bool_]:
    """By vote: it claims all the time that it was away, to which BOINC cuts a larger claim.

    On a platform that defines the one by the other, no vote does.
    """
    turnaround = pl.col("second").cast(pl.Int64) - pl.col("sent")
    cut = log.votes.select((pl.col("elapsed_time") >= turnaround).fill_null(False)).collect()
    flags = cut.to_series().to_numpy()
    return flags if flags.mean() < 0.5 else np.zeros_like(flags)


def times_of(pace: NDArray[np.float32], own: NDArray[np.bool_]) -> Times:
    edges = [-np.inf, *np.log(PACE_EDGES), np.inf]
    counts = (np.histogram(pace[chosen & ~np.isnan(pace)], edges)[0] for chosen in (own, ~own))
    return Times(*(tuple(it.tolist()) for it in counts))
