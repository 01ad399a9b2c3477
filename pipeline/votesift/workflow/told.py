"""What the operator has been told. It is recorded only once it has been written out.

A view is one choice of settings. Each is compared with its own last report, so that a look at one
app or one month uses up none of the nightly run's news.
"""

from collections.abc import Mapping

import dataframely as dy
import polars as pl

from votesift.store import Store

Members = dict[str, set[str]]  # a group's id, or the key of other news -> the group's hosts

_TABLE = "reported"
_MOST_VIEWS = 100


class Reported(dy.Schema):
    """The members of each group, and the other news, as last reported under each view."""

    view = dy.String(description="A checksum of the selection, the method and the threshold.")
    ring = dy.String(nullable=True, description="Or the key of other news. One row has neither.")
    host = dy.String(nullable=True)


def told_under(
    store: Store, view: str | None, merges: Mapping[str, str]
) -> tuple[Members | None, bool]:
    """None before the first report. The flag says that it is this view's, and not that of all."""
    if (reported := store.table(_TABLE)) is None:
        return None, False
    own = view in reported["view"] if view else False
    rows = (reported.filter(view=view) if own else reported).drop_nulls("ring")
    hosts = rows.group_by("ring", maintain_order=True).agg(pl.col("host").drop_nulls())
    return {ring: {merges.get(it, it) for it in members} for ring, members in hosts.rows()}, own


def remember_told(store: Store, view: str, told: Members) -> None:
    rows = [
        (view, key, host)
        for key, hosts in told.items()
        for host in (sorted(hosts) if hosts else [None])
    ]
    schema = Reported.create_empty().schema
    reported = pl.DataFrame([(view, None, None), *rows], schema, orient="row")
    if (earlier := store.table(_TABLE)) is not None:
        reported = pl.concat([earlier.filter(pl.col("view") != view), reported])
    recent = reported["view"].unique(maintain_order=True).tail(_MOST_VIEWS)
    store.replace_table(
        _TABLE, reported.filter(pl.col("view").is_in(recent.implode())), evidence=False
    )
