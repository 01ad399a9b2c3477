"""Bringing a store of an earlier format up to date, within the transaction that opened it."""

from collections import defaultdict
from pathlib import Path

import msgspec
import polars as pl

from votesift import ingest
from votesift.errors import InputError
from votesift.store.manifest import FORMAT, Part, StoredSource
from votesift.store.reading import Job, look_at, read_jobs
from votesift.store.store import Store


def migrate(store: Store) -> None:
    """From format 1, which had fewer columns and kept BOINC's app_version_id as the platform."""
    manifest = store.manifest
    store.verify()
    reread, parts = _read_again(store)
    others = [source for source in manifest.sources.values() if source.id not in reread]
    of_boinc = [it.id for it in others if _is_version_id(it.reading.columns.get("platform", ""))]
    for part in manifest.parts:
        if not part.sources <= reread.keys():
            rows = store.disk.read([part]).remove(pl.col("source").is_in(list(reread)))
            if part.table == "records":
                rows = _version_ids_apart(rows, of_boinc)
            parts.append(store.disk.write_part(part.table, rows))
    manifest.parts = parts
    manifest.sources |= reread
    for source in others:
        # Without its cursor a database is read whole, which brings the new columns.
        reading = msgspec.structs.replace(source.reading, cursor=None)
        complete = not source.contents
        manifest.sources[source.id] = msgspec.structs.replace(
            source, reading=reading, complete=complete
        )
    store.compact()
    store.notes.append(
        f"The store went from format {manifest.votesift_store} to {FORMAT}. {len(reread):,} of "
        f"its {len(manifest.sources):,} sources were read again, for the columns that it lacked."
    )
    manifest.votesift_store = FORMAT


def _read_again(store: Store) -> tuple[dict[int, StoredSource], list[Part]]:
    """The sources that are still on disk as they were read, and their rows with all columns."""
    names = defaultdict(list)
    for name, seen in store.manifest.seen.items():
        names[seen.source].append(name)
    sources, parts = {}, []
    for source in store.manifest.sources.values():
        for path in map(Path, names[source.id]):
            try:
                if path.stat().st_size != source.contents[-1].size:
                    continue
                job = Job(source.id, ingest.Source(source.name, path), look_at(path))
                options = msgspec.convert(source.options, ingest.ReadOptions)
                (result,), written = read_jobs([job], options, store.disk)
            except OSError, InputError:
                continue
            # The store has only some of the rows of a file that was replaced.
            same = result.content.checksum == source.checksum
            if same and result.reading and result.reading.rows == source.reading.rows:
                sources[source.id] = msgspec.structs.replace(source, reading=result.reading)
                parts += written
                break
    return sources, parts


def _is_version_id(column: str) -> bool:
    return "".join(filter(str.isalpha, column)).casefold() == "appversionid"


def _version_ids_apart(records: pl.DataFrame, sources: list[int]) -> pl.DataFrame:
    number = pl.when(pl.col("source").is_in(sources)).then("platform").cast(pl.Int64, strict=False)
    return records.with_columns(
        app_version_id=number, platform=pl.when(number.is_null()).then("platform")
    )
