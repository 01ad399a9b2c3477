"""A store's small tables as lists of structs."""

from collections.abc import Iterable

import dataframely as dy
import msgspec
import polars as pl

from votesift.store import Store


def load[Row](store: Store, name: str, row: type[Row]) -> list[Row]:
    table = store.table(name)
    return [] if table is None else [msgspec.convert(it, row) for it in table.to_dicts()]


def keep(store: Store, name: str, schema: type[dy.Schema], rows: Iterable[msgspec.Struct]) -> None:
    """A temporary store has no later run to remember them for."""
    table = pl.DataFrame(list(map(msgspec.structs.asdict, rows)), schema.create_empty().schema)
    before = store.table(name)
    if store.disk.durable and not (table.is_empty() if before is None else table.equals(before)):
        store.replace_table(name, table, evidence=False)


def time_column(*, nullable: bool = False, description: str | None = None) -> dy.Datetime:
    return dy.Datetime(time_unit="ms", time_zone="UTC", nullable=nullable, description=description)
