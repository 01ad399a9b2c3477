"""Recognising a source that the store has met before, under any name."""

from collections import defaultdict
from typing import Any

from votesift import ingest
from votesift.store.manifest import Content, Manifest, StoredSource
from votesift.store.reading import OPENING_BYTES, FileState, Job, Result, look_at, stamp_of

_MOST_RELATIVES = 16  # files with a long common header all open alike
_SHORT = "short"


class Catalogue:
    """An index of the sources that were stored before tonight."""

    def __init__(self, manifest: Manifest, options: dict[str, Any]) -> None:
        self._options = options
        self._sources = dict(manifest.sources)
        self._seen = dict(manifest.seen)
        self._by_name = {source.name: source for source in manifest.sources.values()}
        self._by_opening: defaultdict[str, list[StoredSource]] = defaultdict(list)
        self._by_shape: defaultdict[tuple[str, int], dict[str, StoredSource]] = defaultdict(dict)
        for source in manifest.sources.values():
            for content in source.contents[-1:]:
                self._by_shape[content.opening, content.size][content.checksum] = source
                short = content.size < OPENING_BYTES  # it opens like no longer file
                self._by_opening[_SHORT if short else content.opening].append(source)

    def plan(self, source: ingest.Source, new_id: int) -> Job | None:
        """How to read a source, or None if it has not changed."""
        previous = self.previous(source.name)
        if source.path is None:
            return Job(new_id, source, cursor=previous.reading.cursor if previous else None)
        seen = self._seen.get(source.name)
        if seen and seen.stamp == stamp_of(source.path) and self._read_alike(previous):
            return None
        state = look_at(source.path)
        # Empty files are all alike, but each deserves its own word to the operator.
        twins = self._by_shape[state.opening, state.size] if state.size else {}
        known = [checksum for checksum, twin in twins.items() if self._read_alike(twin)]
        sizes = {it.contents[-1].size for it in self._relatives(source.name, state)}
        return Job(new_id, source, state, known, sorted(sizes))

    def previous(self, name: str) -> StoredSource | None:
        """What was last read under this name."""
        seen = self._seen.get(name)
        return self._sources[seen.source] if seen else self._by_name.get(name)

    def holder(self, content: Content) -> StoredSource | None:
        """The source that has exactly this content."""
        return self._by_shape[content.opening, content.size].get(content.checksum)

    def outgrown(self, job: Job, result: Result) -> list[StoredSource]:
        """The sources whose every byte has just been read again, at the start of this file."""
        candidates = self._relatives(job.source.name, job.state) if job.state else []
        if result.content.size and (holder := self.holder(result.content)):
            candidates.append(holder)
        covered = {source.id: source for source in candidates if source.checksum in result.prefixes}
        return list(covered.values())

    def _relatives(self, name: str, state: FileState) -> list[StoredSource]:
        openings = dict.fromkeys((state.opening, state.plain_opening, _SHORT))
        latest = (it for opening in openings for it in self._by_opening[opening][-_MOST_RELATIVES:])
        alike = [it for it in latest if it.contents[-1].size]
        previous = self.previous(name)
        return [*alike, previous] if previous and previous.contents else alike

    def _read_alike(self, source: StoredSource | None) -> bool:
        return source is not None and source.complete and source.options == self._options
