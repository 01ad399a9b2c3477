"""A vote log as a folder of plain Parquet."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

import dataframely as dy
import msgspec
import polars as pl

from votesift.errors import StoreError
from votesift.parquet import scan_parquet, write_parquet
from votesift.tables.votes import Builds, Hosts, IngestCounts, SetAside, VoteLog, Votes, Workunits

_COUNTS = "counts.json"
_COMPRESSION: Final = "lz4"


def save_votes(log: VoteLog, folder: Path) -> None:
    """Write the log into `folder`, in place of any that is there."""
    with workspace(folder) as draft:
        log.votes.sink_parquet(_part(draft, "votes", 0), compression=_COMPRESSION)
        log.workunits.sink_parquet(_part(draft, "workunits", 0), compression=_COMPRESSION)
        finish(draft, log.counts, hosts=log.hosts, builds=log.builds, set_aside=log.set_aside)


def load_votes(folder: Path) -> VoteLog:
    """Open a log that `save_votes` or `derive_votes` wrote. Its large tables stay on disk."""
    try:
        counts = msgspec.json.decode((folder / _COUNTS).read_bytes(), type=IngestCounts)
        return VoteLog(
            votes=_scan(folder / "votes", Votes, counts.votes),
            workunits=_scan(folder / "workunits", Workunits, counts.workunits),
            hosts=_scan(folder / "hosts", Hosts, counts.hosts).collect(),
            builds=_scan(folder / "builds", Builds).collect(),
            counts=counts,
            set_aside=_scan(folder / "set_aside", SetAside).collect(),
        )
    except (OSError, msgspec.DecodeError, pl.exceptions.PolarsError) as error:
        raise _damaged(folder, str(error)) from error


@contextmanager
def workspace(folder: Path) -> Iterator[Path]:
    """A temporary folder inside `folder`, and so on the same disk or shared storage."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.absolute(), prefix=".draft-") as draft:
        yield Path(draft)


def write_part(draft: Path, table: str, number: int, rows: pl.DataFrame) -> None:
    write_parquet(rows, _part(draft, table, number), _COMPRESSION)


def finish(draft: Path, counts: IngestCounts, **small: pl.DataFrame) -> None:
    """Move the tables out of the workspace. Until the counts follow, the folder holds no log."""
    folder = draft.parent
    for table, rows in small.items():
        write_part(draft, table, 0, rows)
    (folder / _COUNTS).unlink(missing_ok=True)
    for table in ("votes", "workunits", *small):
        (folder / table).mkdir(exist_ok=True)
        for stale in _parts(folder / table):
            stale.unlink()
        for part in _parts(draft / table):
            part.replace(folder / table / part.name)
    (folder / _COUNTS).write_bytes(msgspec.json.encode(counts))


def _part(draft: Path, table: str, number: int) -> Path:
    (draft / table).mkdir(exist_ok=True)
    return draft / table / f"part-{number:05}.parquet"


def _parts(table: Path) -> list[Path]:
    return sorted(table.absolute().glob("part-*.parquet"))


def _scan[S: dy.Schema](table: Path, schema: type[S], rows: int | None = None) -> dy.LazyFrame[S]:
    parts = _parts(table)
    scan = scan_parquet(parts, schema.create_empty().schema)
    if not parts or rows not in (None, scan.select(pl.len()).collect().item()):
        raise _damaged(table.parent, f"a part of {table.name} is missing")
    return schema.cast(scan)


def _damaged(folder: Path, cause: str) -> StoreError:
    return StoreError(
        f"The votes in {folder} cannot be read: {cause}. "
        "They are derived from the records, so delete that folder and run again."
    )
