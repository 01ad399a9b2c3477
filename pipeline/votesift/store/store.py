"""A store's tables, and the changes that can be made to them before a commit."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import polars as pl

from votesift import files
from votesift.store.manifest import Cached, Manifest, Part, SmallTable, Table
from votesift.store.parts import PART_ROWS, SCHEMAS, Disk

_SMALL_PART_ROWS = 100_000
_MOST_SMALL_PARTS = 8


@dataclass
class Store:
    """An open store. Changes show in it at once, and to others only after the commit."""

    disk: Disk
    manifest: Manifest
    notes: list[str] = field(default_factory=list)  # whole sentences for the operator

    def parts(self, table: Table, source: int | None = None) -> list[Part]:
        return [
            part
            for part in self.manifest.parts
            if part.table == table and (source is None or source in part.sources)
        ]

    def scan(self, table: Table, source: int | None = None) -> pl.LazyFrame:
        """A table's rows as they were read: all of them, or those of one source."""
        if not (parts := self.parts(table, source)):
            return SCHEMAS[table].create_empty().lazy()
        rows = self.disk.scan(parts)
        return (rows if source is None else rows.filter(source=source)).drop("source")

    def host_records(self) -> pl.LazyFrame:
        """With their `source`: of two rows of one date, the one that was read later holds."""
        parts = self.parts("hosts")
        self.disk.verify(parts)
        return self.disk.scan(parts) if parts else self.scan("hosts")

    def drain(self, table: Table) -> Iterator[pl.DataFrame]:
        """Use up a temporary store's table, so that what is made of each part can have its room."""
        self.disk.hold_only(self.manifest.parts)
        return (self.disk.take(part).drop("source") for part in self.parts(table))

    def rejected(self) -> dict[str, int]:
        """How many rows could not become records, by reason."""
        counts: Counter[str] = Counter()
        for source in self.manifest.sources.values():
            counts.update(source.reading.rejected)
        return dict(counts)

    def verify(self) -> None:
        """Raise if any file differs from what was written."""
        self.disk.verify(list(self.manifest.files()))

    def rewrite(
        self,
        table: Table,
        sources: Collection[int],
        edit: Callable[[pl.DataFrame], pl.DataFrame],
        only_with: pl.Expr | None = None,
    ) -> None:
        """Pass the rows of some sources through `edit`, a part at a time.

        `only_with` spares the parts in which no row meets that condition.
        """
        for part in self.parts(table):
            if part.sources.isdisjoint(sources):
                continue
            if (
                only_with is not None
                and self.disk.scan([part]).filter(only_with).collect().is_empty()
            ):
                continue
            rows = self.disk.read([part])
            chosen = rows["source"].is_in(list(sources))
            before = rows.filter(chosen)
            if not (after := edit(before)).equals(before):
                self._replace(table, [part], pl.concat([rows.filter(~chosen), after]))

    def remove_sources(self, sources: Collection[int]) -> None:
        """Take sources out of the store, with their rows."""
        gone = set(sources)
        manifest = self.manifest
        manifest.parts = [part for part in manifest.parts if not part.sources <= gone]
        for table in SCHEMAS:
            self.rewrite(table, gone, pl.DataFrame.clear)
        for source in gone:
            manifest.sources.pop(source, None)
        manifest.seen = {name: it for name, it in manifest.seen.items() if it.source not in gone}

    def compact(self) -> None:
        """Merge small parts once there are many. Large ones stay, so the cost is bounded."""
        for table in SCHEMAS:
            small = [part for part in self.parts(table) if part.rows < _SMALL_PART_ROWS]
            if len(small) <= _MOST_SMALL_PARTS:
                continue
            while len(small) > 1:
                group = [small.pop()]
                while small and sum(part.rows for part in group) < PART_ROWS:
                    group.append(small.pop())
                self._replace(table, group, self.disk.read(group[::-1]))

    def _replace(self, table: Table, old: list[Part], rows: pl.DataFrame) -> None:
        outgoing = {part.path for part in old}
        self.manifest.parts = [part for part in self.manifest.parts if part.path not in outgoing]
        if len(rows):
            self.manifest.parts.append(self.disk.write_part(table, rows))

    def table(self, name: str) -> pl.DataFrame | None:
        """A small named table, or None if it was never written."""
        if (file := self.manifest.tables.get(name)) is None:
            return None
        self.disk.verify([file])
        return pl.read_parquet(self.disk.locate(file), glob=False, hive_partitioning=False)

    def replace_table(self, name: str, frame: pl.DataFrame, *, evidence: bool = True) -> None:
        """Keep a small table. Findings go stale when one that is `evidence` changes."""
        file = self.disk.write("tables", frame, prefix=f"{name}-")
        self.manifest.tables[name] = SmallTable(file.path, file.size, file.checksum, evidence)

    def records_key(self) -> str:
        """Changes whenever the records do."""
        return cache_key(sorted(part.path for part in self.manifest.parts), self.rejected())

    def evidence_key(self) -> str:
        """Changes whenever a small table that findings depend on does."""
        tables = self.manifest.tables
        return cache_key({name: it.checksum for name, it in tables.items() if it.evidence})

    def cached(self, name: str, key: str) -> Path | None:
        """The folder that holds what was derived under this key, if it is there and sound."""
        cached = self.manifest.caches.get(name)
        if cached is None or cached.key != key:
            return None
        if faults := self.disk.damage(cached.files):
            self.notes.append(f"A cache was damaged and has been built again: {'; '.join(faults)}.")
            return None
        return self.disk.root / cached.folder

    @contextmanager
    def caching(self, name: str, key: str) -> Iterator[Path]:
        """Give an empty folder to fill, which `cached` then returns for the same key."""
        within = f"cache/{name}-{uuid.uuid4().hex}"
        folder = self.disk.root / within
        with self.disk.writing():
            folder.mkdir(parents=True)
            yield folder
            sealed = [self.disk.seal(path) for path in sorted(folder.rglob("*")) if path.is_file()]
            if self.disk.durable:
                files.flush(folder)
        self.manifest.caches[name] = Cached(key, within, tuple(sealed))


def cache_key(*ingredients: object) -> str:
    return hashlib.sha256(msgspec.json.encode(ingredients, order="deterministic")).hexdigest()
