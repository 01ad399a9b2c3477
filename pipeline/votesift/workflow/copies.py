"""Copies that have come back close their repairs and become checks, whatever the selection."""

from contextlib import suppress
from dataclasses import replace

import polars as pl

from votesift.aggregate import derive_votes
from votesift.audit.repairs import under_way, with_returned
from votesift.errors import InputError
from votesift.store import Store
from votesift.tables.checks import Copies
from votesift.workflow.ledger import read_ledger, write_ledger
from votesift.workflow.stored_votes import rows_about


def close_copies(store: Store) -> None:
    ledger = read_ledger(store)
    if (awaited := under_way(ledger)).is_empty():
        return
    named = store.scan("workunits").filter(pl.col("name").is_in(awaited["name"].implode()))
    ids = (
        named.select("name", copy="workunit")
        .unique()
        .sort("copy")
        .unique("name", keep="first")
        .collect()
    )
    if ids.is_empty():
        return
    running = Copies.cast(
        awaited.drop("copy").join(ids, "name").with_columns(state=pl.lit("running"))
    )
    ledger = replace(ledger, copies=ledger.copies.update(running, "name"))
    workunits = pl.concat([ids["copy"], running["workunit"]])
    accused = store.table("accused")
    with suppress(InputError):  # none of them has a vote
        records, terms = (
            rows_about(store, it, workunits).collect().lazy() for it in ("records", "workunits")
        )
        log = derive_votes(records, terms, store.host_records())
        standing = [] if accused is None else accused.remove("cleared")["host"].to_list()
        ledger = with_returned(ledger, log, standing)
    write_ledger(store, ledger)
