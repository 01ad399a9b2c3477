"""The votes of a store: from its cache, or derived from its records and cached."""

from collections import Counter
from concurrent.futures import Executor
from contextlib import nullcontext
from itertools import accumulate

import polars as pl

from votesift import fingerprint
from votesift.aggregate import Names, Selection, derive_votes, load_votes
from votesift.aggregate.derive import ROWS_IN_MEMORY
from votesift.aggregate.period import NEWEST, settle_window, workunits_near
from votesift.aggregate.selection import in_utc
from votesift.store import Store
from votesift.store.manifest import Part, Table
from votesift.store.parts import parts_with
from votesift.store.store import cache_key
from votesift.tables.votes import VoteLog
from votesift.workflow.progress import Progress


def votes_key(store: Store, selection: Selection) -> str:
    copies = _own_copies(store).to_list()
    return cache_key(fingerprint.of_package(), store.records_key(), selection, copies)


def _own_copies(store: Store) -> pl.Series:
    """The workunits that `repair` aimed at the operator's account. They are checks, not votes."""
    copies = store.table("copies")
    if copies is None:
        return pl.Series(dtype=pl.String)
    return copies.drop_nulls(["copy", "target_user"])["copy"]


def selected_votes(
    store: Store, selection: Selection, cluster: Executor | None, progress: Progress
) -> VoteLog:
    """Raises StoreError if a file that the votes come from is damaged."""
    key = votes_key(store, selection)
    if not selection.has_period:
        store.verify()
    if folder := store.cached("votes", key):
        return load_votes(folder)
    progress("Counting votes")
    names, records, workunits = names_of(store), store.parts("records"), store.parts("workunits")
    unread = Counter(store.rejected())
    if selection.has_period and records and store.disk.durable:
        selection, needed, wanted = _parts_of_period(store, selection, names)
        unread["outside_period"] += sum(it.rows for it in records) - sum(it.rows for it in needed)
        records, workunits = needed, parts_with(workunits, wanted)
    in_memory = sum(part.rows for part in records) <= ROWS_IN_MEMORY and not store.disk.durable
    rows = _scan(store, "records", records)
    if len(copies := _own_copies(store)):
        own = pl.col("workunit").is_in(copies.implode())
        unread["own_copy"], rows = rows.select(own.sum()).collect().item(), rows.remove(own)
    with nullcontext() if in_memory else store.caching("votes", key) as folder:
        return derive_votes(
            rows,
            _scan(store, "workunits", workunits),
            store.host_records(),
            names=names,
            rejected=+unread,
            sources=[source.name for source in store.manifest.sources.values()],
            selection=selection,
            folder=folder,
            executor=cluster,
            batches=None if store.disk.durable else store.drain("records"),
        )


def names_of(store: Store) -> Names:
    return Names(store.scan("apps"), store.scan("app_versions"), store.scan("platforms"))


def rows_about(store: Store, table: Table, workunits: pl.Series) -> pl.LazyFrame:
    """The records, or the workunit table's rows, of some workunits, whatever the selection."""
    rows = _scan(store, table, parts_with(store.parts(table), workunits))
    return rows.filter(pl.col("workunit").is_in(workunits.implode()))


def _scan(store: Store, table: Table, parts: list[Part]) -> pl.LazyFrame:
    store.disk.verify(parts)
    return store.disk.scan(parts).drop("source") if parts else store.scan(table).clear()


def _parts_of_period(
    store: Store, selection: Selection, names: Names
) -> tuple[Selection, list[Part], pl.Series]:
    """The selection with its window settled, the parts that it needs, and its workunits."""
    parts, copies = store.parts("records"), _own_copies(store)
    enough = NEWEST + len(copies)

    def settled(chosen: list[Part]) -> Selection:
        records = _scan(store, "records", chosen)
        if len(copies):
            records = records.remove(pl.col("workunit").is_in(copies.implode()))
        return settle_window(selection, records, names)

    def reaching(period: Selection) -> list[Part]:
        start = in_utc(period.since).timestamp() - 1 if period.since else 0
        end = in_utc(period.until).timestamp() if period.until else 2**63
        return [it for it in parts if it.span is None or (it.span[1] >= start and it.span[0] < end)]

    candidates = parts
    if selection.window and selection.app is None:
        # The latest parts give a start that can only be too early, and so show all that matter.
        latest = sorted((it for it in parts if it.span), key=lambda it: it.span or (), reverse=True)
        sums = accumulate((it.answers for it in latest), initial=0)
        latest = [it for it, before in zip(latest, sums, strict=False) if before < enough]
        if sum(it.answers for it in latest) >= enough:
            candidates = reaching(settled(latest))
    selection = settled(candidates)
    near = reaching(selection)
    wanted = workunits_near(selection, _scan(store, "records", near))
    paths = {it.path for it in near}
    return (
        selection,
        near + parts_with([it for it in parts if it.path not in paths], wanted),
        wanted,
    )
