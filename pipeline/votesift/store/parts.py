"""Writing, finding and checking the files of a store."""

import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import dataframely as dy
import polars as pl

from votesift import files
from votesift.errors import StoreError
from votesift.parquet import scan_parquet, without_empty_columns, write_parquet
from votesift.store.manifest import Part, StoredFile, Table
from votesift.tables.records import (
    AppRecords,
    AppVersionRecords,
    Batch,
    HostRecords,
    PlatformRecords,
    Records,
    RejectedRows,
    WorkunitRecords,
)

SCHEMAS: dict[Table, type[dy.Schema]] = {
    "records": Records,
    "workunits": WorkunitRecords,
    "hosts": HostRecords,
    "apps": AppRecords,
    "app_versions": AppVersionRecords,
    "platforms": PlatformRecords,
    "rejected": RejectedRows,
}
PART_ROWS = 500_000
PENDING = ".pending"  # ends a file's name until it is committed, which hides it from *.parquet

_PART_BYTES = 128 << 20
_HELD_BYTES = 1 << 30
_CELL_BYTES = 16  # of a text cell, beside the text that polars counts
_SUCCESS = 1


@dataclass(frozen=True)
class Disk:
    """Where a store's files are.

    A temporary store is spared the cost of making them last. It holds its first gigabyte in
    memory, and writes the rest as Arrow files, which take a fifth of Parquet's time. It neither
    flushes nor checksums them.
    """

    root: Path
    durable: bool
    _held: dict[str, pl.DataFrame] = field(default_factory=dict)  # by path
    _sound: set[str] = field(default_factory=set)  # the paths that have matched their checksums

    def locate(self, file: StoredFile) -> Path:
        pending = self.root / (file.path + PENDING)
        return pending if pending.exists() else self.root / file.path

    def scan(self, parts: Sequence[Part]) -> pl.LazyFrame:
        """The rows of one or more parts of a table."""
        if self.durable:
            paths = [self.locate(part) for part in parts]
            schema = SCHEMAS[parts[0].table].create_empty().schema | {"source": pl.UInt32()}
            return scan_parquet(paths, schema)
        all_columns = SCHEMAS[parts[0].table].create_empty().lazy()
        return pl.concat([all_columns, *map(self._scan_temporary, parts)], how="diagonal")

    def take(self, part: Part) -> pl.DataFrame:
        """Use up a temporary part: its rows, less the columns that are always null."""
        if part.path in self._held:
            return self._held.pop(part.path)
        rows = self._scan_temporary(part).collect()
        self.locate(part).unlink()
        return rows

    def hold_only(self, parts: Sequence[Part]) -> None:
        """Free the memory of all other parts, such as those that were merged."""
        for path in self._held.keys() - {part.path for part in parts}:
            del self._held[path]

    def _scan_temporary(self, part: Part) -> pl.LazyFrame:
        if part.path in self._held:  # deferred, so that a scan does not keep it alive
            return pl.defer(lambda: self._held[part.path], schema=self._held[part.path].schema)
        return pl.scan_ipc(self.locate(part), glob=False, hive_partitioning=False)

    def read(self, parts: Sequence[Part]) -> pl.DataFrame:
        self.verify(parts)
        return self.scan(parts).collect()

    def write(self, folder: str, frame: pl.DataFrame, prefix: str = "") -> StoredFile:
        suffix = ".parquet" if self.durable else ".arrow"
        name = f"{folder}/{prefix}{uuid.uuid4().hex}{suffix}"
        if not self.durable:
            frame = without_empty_columns(frame)
            if sum(map(_memory, [frame, *self._held.values()])) < _HELD_BYTES:
                self._held[name] = frame
                return StoredFile(name, 0, None)
        path = self.root / (name + PENDING)
        with self.writing():
            path.parent.mkdir(exist_ok=True)
            if self.durable:
                write_parquet(frame, path, "zstd")
            else:
                frame.write_ipc(path, compat_level=pl.CompatLevel.oldest())  # which is smaller
            return self.seal(path)

    def write_part(self, table: Table, frame: pl.DataFrame) -> Part:
        file = self.write(table, frame)
        failures = (frame["outcome"] != _SUCCESS).sum() if table == "records" else len(frame)
        sources = frozenset(frame["source"].unique())
        answers = len(frame) - int(failures)
        placed = self.durable and table in ("records", "workunits")
        return Part(
            *(file.path, file.size, file.checksum, table, len(frame), answers, sources),
            span=_span(frame) if placed and table == "records" else None,
            workunits=_id_range(frame["workunit"]) if placed else None,
        )

    def seal(self, path: Path) -> StoredFile:
        """Describe a finished file, once it is safely on disk."""
        name = path.relative_to(self.root).as_posix().removesuffix(PENDING)
        if not self.durable:
            return StoredFile(name, path.stat().st_size, None)
        files.flush(path)
        return StoredFile(name, path.stat().st_size, files.checksum(path))

    def writing(self) -> AbstractContextManager[None]:
        return files.explaining_failures(self.root, StoreError)

    def damage(self, file_list: Sequence[StoredFile], *, thorough: bool = True) -> list[str]:
        """What is wrong with each damaged file. Only a thorough look reads them."""

        def fault(file: StoredFile) -> str | None:
            path = self.locate(file)
            if not path.is_file():
                return f"{path} is missing"
            if (size := path.stat().st_size) != file.size:
                return f"{path} has {size:,} bytes instead of {file.size:,}"
            if thorough and file.checksum and file.path not in self._sound:
                if files.checksum(path) != file.checksum:
                    return f"{path} does not match its checksum"
                self._sound.add(file.path)
            return None

        on_disk = [file for file in file_list if file.path not in self._held]
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            return [found for found in pool.map(fault, on_disk) if found]

    def verify(self, file_list: Sequence[StoredFile], *, thorough: bool = True) -> None:
        if faults := self.damage(file_list, thorough=thorough):
            raise StoreError(
                f"The store is damaged: {'; '.join(faults)}. Restore that from a backup, or move "
                "the store away and read the logs again."
            )


class PartWriter:
    """Packs batches into parts, and writes each while the next is being read."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._thread = ThreadPoolExecutor(1)
        self._written: list[Future[Part]] = []
        self._waiting: dict[Table, list[pl.DataFrame]] = {table: [] for table in SCHEMAS}
        self._fullness = dict.fromkeys(SCHEMAS, 0.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()

    def add(self, source: int, batch: Batch) -> None:
        for table, frame in tables_of(batch):
            ids = pl.Series("source", [source], pl.UInt32).new_from_index(0, len(frame))
            self._waiting[table].append(frame.hstack([ids]))
            self._fullness[table] += max(
                len(frame) / PART_ROWS, frame.estimated_size() / _PART_BYTES
            )
            if self._fullness[table] >= 1:
                self._flush(table)

    def finish(self) -> list[Part]:
        for table in SCHEMAS:
            if self._waiting[table]:
                self._flush(table)
        return [part.result() for part in self._written]

    def _flush(self, table: Table) -> None:
        frame = pl.concat(self._waiting[table])
        self._waiting[table], self._fullness[table] = [], 0
        if self._written:
            self._written[-1].result()  # so that a slow disk does not fill the memory
        self._written.append(self._thread.submit(self._disk.write_part, table, frame))


def id_order(ids: pl.Series) -> pl.Series:
    """Text that sorts as numbers do, so that each night's workunits lie in a range of their own."""
    return ids.str.len_bytes().cast(pl.String).str.zfill(7) + ids


def parts_with(parts: Sequence[Part], workunits: pl.Series) -> list[Part]:
    """Those that may hold one of these workunits."""
    if not parts:
        return []
    ids = id_order(workunits).sort()
    ranges = [part.workunits or ("", "\x7f") for part in parts]
    lowest, highest = (pl.Series(end) for end in zip(*ranges, strict=True))
    within = ids.search_sorted(highest, "right") > ids.search_sorted(lowest, "left")
    return [part for part, holds in zip(parts, within, strict=True) if holds]


def _id_range(ids: pl.Series) -> tuple[str, str]:
    length = ids.str.len_bytes()
    ends = [ids.filter(length == length.min()).min(), ids.filter(length == length.max()).max()]
    lowest, highest = id_order(pl.Series(ends))
    return lowest, highest


def _span(records: pl.DataFrame) -> tuple[int, int] | None:
    undated = pl.col("time").is_null() & (pl.col("outcome").fill_null(_SUCCESS) == _SUCCESS)
    second = pl.coalesce("time", "sent").dt.epoch("s")
    unknown, first, last = records.select(undated.any(), a=second.min(), b=second.max()).row(0)
    return None if unknown else (first or 0, last or 0)


def _memory(frame: pl.DataFrame) -> float:
    texts = frame.dtypes.count(pl.String())
    return frame.estimated_size() + _CELL_BYTES * texts * len(frame)


def tables_of(batch: Batch) -> Iterator[tuple[Table, pl.DataFrame]]:
    """The tables in which a batch has rows."""
    for table in SCHEMAS:
        frame = getattr(batch, table)
        if frame is not None and len(frame):
            yield table, frame
