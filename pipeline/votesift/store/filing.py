"""Giving each source that was read its place among those that the store has.

A row is stored once, and belongs to every name that brought it. Forgetting a name thus removes only
the rows that no other name brought.
"""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import msgspec

from votesift.store.catalogue import Catalogue
from votesift.store.manifest import Content, SeenFile, StoredSource
from votesift.store.overlap import drop_repeated_rows, merge_database_rows, share_rows
from votesift.store.reading import Job, Result
from votesift.store.store import Store
from votesift.tables.sources import Reading


class Filing:
    def __init__(self, store: Store, options: dict[str, Any]) -> None:
        self.catalogue = Catalogue(store.manifest, options)
        self.readings: list[Reading] = []  # of the sources that were not known
        self.notes: list[str] = []
        self._store, self._options = store, options
        self._sources = store.manifest.sources
        self._tonight: dict[str, int] = {}  # checksum -> source
        self._copies: list[tuple[Job, int]] = []
        self._grown: list[tuple[Job, list[int]]] = []
        self._replaced: list[tuple[Job, int]] = []
        self._taken_up: dict[int, str] = {}  # a source -> another name that brought it tonight

    def file(self, job: Job, result: Result) -> None:
        holder = self.catalogue.holder(result.content)
        previous = self.catalogue.previous(job.source.name)
        if result.reading and job.source.database:
            self._file_database(job, result.reading, previous)
            return
        if holder and (result.reading is None or job.state is None):
            self._copies.append((job, kept := holder.id))
        elif twin := self._tonight.get(result.content.checksum):
            self._copies.append((job, kept := twin))
            self.notes.append(
                f"{job.source.name} is a copy of {self._sources[twin].name}, so its "
                f"rows count once."
            )
        else:
            assert result.reading is not None
            self._add(job, result.reading, (result.content,))
            self._grown.append((job, [it.id for it in self.catalogue.outgrown(job, result)]))
            if result.reading.rows:
                self._tonight[result.content.checksum] = job.id
            kept = job.id
        if job.state:
            self._store.manifest.seen[job.source.name] = SeenFile(kept, job.state.stamp)
            if previous and previous.id != kept:
                self._replaced.append((job, previous.id))

    def finish(self) -> None:
        for job, kept in self._copies:
            source = self._sources[kept]
            if job.source.name not in source.names:
                self._sources[kept] = source.named((*source.names, job.source.name))
                self._taken_up |= dict.fromkeys((kept, *source.includes), job.source.name)
        self._store.remove_sources([job.id for job, _ in self._copies])
        for job, earlier in self._grown:
            self._supersede(job, earlier)
        # Other names first, so that a file which was rotated away keeps its rows.
        for job, earlier in self._grown:
            self._share(job, [it for it in earlier if not self._is_only(it, job.source.name)])
        for job, earlier in self._grown:
            self._absorb(job, [it for it in earlier if self._is_only(it, job.source.name)])
        for job, old in self._replaced:
            self._replace(job, old)

    def _supersede(self, job: Job, earlier: list[int]) -> None:
        """The same bytes, read again for other options or columns, go by all their names."""
        manifest = self._store.manifest
        for old in earlier:
            twin, new = self._sources.get(old), self._sources[job.id]
            if twin is None or twin.checksum != new.checksum or self._is_only(old, new.name):
                continue
            self._sources[job.id] = new.named((*new.names, *twin.names))
            self._sources[old] = twin.named([new.name])
            for name, seen in manifest.seen.items():
                if seen.source == old:
                    manifest.seen[name] = SeenFile(job.id, seen.stamp)
            for it in self._sources.values():
                if old in it.includes:
                    includes = tuple(job.id if part == old else part for part in it.includes)
                    self._sources[it.id] = msgspec.structs.replace(it, includes=includes)

    def _is_only(self, source: int, name: str) -> bool:
        """Whether no other name has brought its rows."""
        sources = self._sources
        owners = (it for it in sources.values() if it.id == source or source in it.includes)
        return source in sources and all(it.names == (name,) for it in owners)

    def _share(self, job: Job, earlier: list[int]) -> None:
        sources = self._sources
        alike = (sources[it] for it in earlier if it in sources)
        alike = (it for it in alike if it.complete and it.options == self._options)
        chain = sorted({part for it in alike for part in (it.id, *it.includes)} & sources.keys())
        shared = share_rows(self._store, chain, job.id)
        sources[job.id] = msgspec.structs.replace(sources[job.id], includes=tuple(shared))
        self._taken_up |= {
            it: job.source.name for it in shared if job.source.name not in sources[it].names
        }

    def _absorb(self, job: Job, earlier: list[int]) -> None:
        """A shorter version, or one read with other options, gives way."""
        sources = self._sources
        lost = {part for it in earlier for part in sources[it].includes} - {
            *sources[job.id].includes
        }
        self._store.remove_sources(earlier)
        if lost := lost & self._sources.keys():
            had = sources[job.id].includes
            self._share(job, sorted(lost))
            sources = self._sources
            both = (*had, *sources[job.id].includes)
            sources[job.id] = msgspec.structs.replace(sources[job.id], includes=both)

    def _replace(self, job: Job, old: int) -> None:
        sources, name = self._sources, job.source.name
        new = sources.get(self._store.manifest.seen[name].source)
        if old not in sources or new is None or old in new.includes:
            return
        if heir := self._taken_up.get(old):  # it was rotated, and now goes by its new name
            for it in (sources[part] for part in (old, *sources[old].includes) if part in sources):
                sources[it.id] = it.named(heir if given == name else given for given in it.names)
            return
        if self._is_only(old, name):
            drop_repeated_rows(self._store, old, new.id)
        self.notes.append(
            f"{name} has been replaced since it was last read. The store keeps its "
            f"earlier votes too."
        )

    def _file_database(self, job: Job, reading: Reading, previous: StoredSource | None) -> None:
        if previous is None:
            self._add(job, reading, ())
            return
        self.readings.append(reading)
        self._sources[previous.id] = msgspec.structs.replace(
            previous,
            read_at=datetime.now(UTC),
            reading=merge_database_rows(self._store, previous, job.id, reading),
        )

    def _add(self, job: Job, reading: Reading, contents: tuple[Content, ...]) -> None:
        self.readings.append(reading)
        self._store.manifest.last_source = job.id
        self._sources[job.id] = StoredSource(
            job.id, job.source.name, datetime.now(UTC), self._options, reading, contents
        )


def forget_names(
    store: Store, names: Collection[str]
) -> tuple[list[StoredSource], list[StoredSource]]:
    """The sources that were removed, and those that stay because another name brought them too."""
    manifest = store.manifest
    others = {
        it.id: [name for name in it.names if name not in names] for it in manifest.sources.values()
    }
    for name, seen in manifest.seen.items():
        others[seen.source] += [name] * (name not in names)
    heirs = {
        part: others[it.id][:1]
        for it in manifest.sources.values()
        if others[it.id]
        for part in it.includes
    }
    named = {manifest.seen[name].source for name in names if name in manifest.seen}
    named |= {it.id for it in manifest.sources.values() if any(name in names for name in it.names)}
    removed, kept = [], []
    for source in list(manifest.sources.values()):
        if owners := others[source.id] or heirs.get(source.id):
            manifest.sources[source.id] = source.named(owners)
            if source.id in named or any(
                source.id in manifest.sources[it].includes for it in named
            ):
                kept.append(manifest.sources[source.id])
        else:
            removed.append(source)
    store.remove_sources([it.id for it in removed])
    manifest.seen = {name: seen for name, seen in manifest.seen.items() if name not in names}
    return removed, kept
