"""Rows that arrive again: in a file that was exported anew, or from a live database."""

from collections import Counter

import msgspec
import polars as pl

from votesift.store.manifest import StoredSource, Table
from votesift.store.parts import SCHEMAS
from votesift.store.store import Store
from votesift.tables.sources import Reading

_DATABASE_KEYS: dict[Table, str] = {
    "records": "result_id",
    "workunits": "workunit",
    "hosts": "host",
    "apps": "app",
    "app_versions": "app_version_id",
    "platforms": "platform_id",
    "rejected": "place",
}


def drop_repeated_rows(store: Store, old: int, new: int) -> None:
    """Keep of a file's old version only the rows that its new version lacks."""
    before = [part.path for part in store.manifest.parts]
    for table in ("records", "workunits", "hosts"):
        _drop_equal(store, table, old, store.scan(table, new))
    source = store.manifest.sources[old]
    complete = source.complete and before == [part.path for part in store.manifest.parts]
    reading = msgspec.structs.replace(source.reading, notes=())
    store.manifest.sources[old] = msgspec.structs.replace(
        source, reading=reading, complete=complete
    )
    _recount(store, old)


def share_rows(store: Store, earlier: list[int], new: int) -> list[int]:
    """Leave with the `earlier` sources the rows that `new` repeats, and return those sources.

    `new` begins with their bytes, so it can lack only a last row that was half-written.
    """
    shared = []
    for old in earlier:
        whole = _identities(store.scan("records", new))
        kept = _identities(store.scan("records", old))
        if len(kept.join(whole, kept.columns, "anti")) <= 1:
            shared.append(old)
            _drop_equal(store, "records", old, store.scan("records", new), unless=True)
            store.rewrite("rejected", [old], pl.DataFrame.clear)
            source = store.manifest.sources[old]
            reading = msgspec.structs.replace(source.reading, rejected={}, notes=())
            store.manifest.sources[old] = msgspec.structs.replace(source, reading=reading)
    for old in shared:
        _drop_equal(store, "records", new, store.scan("records", old))
    for source_id in (*shared, new) if shared else ():
        _recount(store, source_id)
    return shared


def _recount(store: Store, source_id: int) -> None:
    source = store.manifest.sources[source_id]
    rows = _count_records(store, source_id) + sum(source.reading.rejected.values())
    reading = msgspec.structs.replace(source.reading, rows=rows)
    store.manifest.sources[source_id] = msgspec.structs.replace(source, reading=reading)


def merge_database_rows(store: Store, kept: StoredSource, new: int, reading: Reading) -> Reading:
    """Bring a database's stored rows up to date with those just read, and count them all again.

    Rows that come back as they were touch no file, so that the cached findings stay good.
    """
    for table, key in _DATABASE_KEYS.items():
        if store.parts(table, new):
            _update_rows(store, table, key, kept.id, new)
    rejected = Counter(store.scan("rejected", kept.id).select("reason").collect()["reason"])
    rows = _count_records(store, kept.id) + rejected.total()
    project = reading.project or kept.reading.project
    return msgspec.structs.replace(reading, rows=rows, rejected=dict(rejected), project=project)


def _update_rows(store: Store, table: Table, key: str, kept: int, new: int) -> None:
    def among_the_new() -> pl.Expr:
        return pl.col(key).is_in(store.scan(table, new).select(key).collect()[key].implode())

    store.disk.verify(store.parts(table, kept))
    # A host's row is dated when it is read, so its date is no sign of a change.
    columns = [it for it in SCHEMAS[table].column_names() if (table, it) != ("hosts", "changed")]
    _drop_equal(store, table, new, store.scan(table, kept).filter(among_the_new()).select(columns))
    outdated = among_the_new()
    store.rewrite(table, [kept], lambda rows: rows.remove(outdated), only_with=outdated)
    store.rewrite(table, [new], lambda rows: rows.with_columns(source=pl.lit(kept, pl.UInt32)))


def _identity(columns: list[str]) -> dict[str, pl.Expr]:
    """Two hashes stand for a row: they take little memory, and no real log has a chance match."""
    return {"row": pl.struct(columns).hash(), "first": pl.col(columns[0]).hash()}


def _identities(rows: pl.LazyFrame) -> pl.DataFrame:
    return rows.select(**_identity(rows.collect_schema().names())).collect(engine="streaming")


def _drop_equal(
    store: Store, table: Table, source: int, others: pl.LazyFrame, *, unless: bool = False
) -> None:
    """Drop the rows of a source that equal one of `others`, in all the columns that those have."""
    identity, present = _identity(others.collect_schema().names()), _identities(others)

    def kept(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(**identity)
        likely = present.filter(pl.col("row").is_in(rows["row"].implode()))
        rows = rows.join(
            likely, list(identity), "semi" if unless else "anti", maintain_order="left"
        )
        return rows.drop(identity)

    store.rewrite(table, [source], kept)


def _count_records(store: Store, source: int) -> int:
    return int(store.scan("records", source).select(pl.len()).collect().item())
