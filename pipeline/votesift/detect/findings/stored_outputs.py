"""Hosts that hand in one stored output again and again, where nobody repeats their work."""

import numpy as np
import polars as pl

from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import GroupFinding, placed
from votesift.detect.thresholds import LEAST_REPEATS, OWN_OUTPUT, SURE
from votesift.tables.findings import Group, Observation
from votesift.tables.votes import VoteLog

_FEW_HOSTS = 0.1  # of an app's; what more of them repeat, each its own, is the app's habit


def stored_outputs(log: VoteLog, data: VoteData) -> list[GroupFinding]:
    """An output that the app's other hosts give too, such as "nothing found", is no sign."""
    rows = data.start[:-1][data.size == 1]
    if len(rows) < LEAST_REPEATS or data.answers.few:
        return []
    digest = log.votes.select("digest").collect().to_series()
    lone = pl.DataFrame({"row": rows, "host": data.host[rows], "digest": digest.gather(rows)})
    lone = lone.with_columns(app=data.strata.app[data.strata.of[data.size == 1]]).drop_nulls()
    ordered = np.sort(lone["digest"].to_numpy())
    later = ordered[LEAST_REPEATS - 1 :]
    recurring = pl.Series(np.unique(later[later == ordered[: len(later)]]))
    if recurring.is_empty():
        return []

    at = digest.is_in(recurring.implode()).arg_true().to_numpy()
    app = data.strata.app[data.strata.of[data.workunit_of(at)]]
    given = pl.DataFrame({"host": data.host[at], "digest": digest.gather(at), "app": app})
    repeats, size, output = pl.col("len") >= LEAST_REPEATS, pl.col("size"), ("app", "digest")
    counts = lone.group_by("app", "host").len("size")
    counts = counts.with_columns(all=size.sum().over("app"), hosts=pl.len().over("app"))
    theirs, inside = (pl.when(repeats).then(it).sum().over(output) for it in ("len", "size"))
    by_others = pl.col("len").sum().over(output) - theirs
    own = (
        given.group_by(*output, "host")
        .len()
        .join(counts, ["app", "host"], "left")
        .with_columns(expected=theirs / inside * (pl.col("all") - inside))
        .filter(repeats, pl.col("expected") > OWN_OUTPUT * (by_others + 1))
        .filter(pl.col("host").n_unique().over("app") <= (_FEW_HOSTS * pl.col("hosts")).clip(1))
    )
    found = lone.join(own, [*output, "host"], "semi").sort("row")
    if found.is_empty():
        return []
    member = np.isin(np.arange(data.hosts), found["host"].to_numpy())
    unrepeated = int(member[data.host[rows]].sum())
    seen = Observation("unrepeated results with such an output", len(found), unrepeated, 0.0)
    cause = "returns one output for many workunits, and other hosts do not"
    votes = found.select("row", p_faked=SURE * pl.Series(data.checked[found["row"]] <= 0))
    group = placed(Group("", "suspect", cause, 0, 0, observations=(seen,)), data, votes)
    return [GroupFinding(group, member + 0.0, 1.0, votes, intent=0.0)]
