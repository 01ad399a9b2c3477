"""Reading sources into parts. This is the work that threads, or a cluster's workers, share."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from votesift import ingest
from votesift.errors import InputError
from votesift.store.manifest import Content, Part, Stamp
from votesift.store.parts import Disk, PartWriter, tables_of
from votesift.tables.records import Batch
from votesift.tables.sources import Reading

OPENING_BYTES = 1024
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class FileState:
    """A quick look at a file, taken before it is read."""

    stamp: Stamp
    opening: str
    plain_opening: str  # the same, once it is uncompressed

    @property
    def size(self) -> int:
        return self.stamp[1]


@dataclass(frozen=True)
class Job:
    id: int  # that its rows will carry
    source: ingest.Source
    state: FileState | None = None  # None for a stream or a database
    known: Collection[str] = ()  # with one of these checksums it need not be read
    cuts: Collection[int] = ()  # the sizes of files that it may have grown from
    cursor: str | None = None


@dataclass(frozen=True)
class Result:
    content: Content
    reading: Reading | None  # None if the content was known
    prefixes: Collection[str] = ()  # its checksums up to each cut, as stored and uncompressed


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def look_at(path: Path) -> FileState:
    stamp = stamp_of(path)
    with path.open("rb") as file:
        stored = file.read(OPENING_BYTES)
    with closing(ingest.plain_blocks(ingest.Source(str(path), path))) as blocks:
        plain = next(blocks, stored)[:OPENING_BYTES]
    return FileState(stamp, *(hashlib.sha256(it).hexdigest()[:16] for it in (stored, plain)))


def read_jobs(
    jobs: Sequence[Job],
    options: ingest.ReadOptions,
    disk: Disk,
    advance: Callable[[int], None] = lambda _: None,
) -> tuple[list[Result], list[Part]]:
    """Write the sources' rows into new parts. Nothing else changes, so it is safe to repeat."""
    with PartWriter(disk) as writer, ThreadPoolExecutor(1) as hasher:

        def read(job: Job, watch: Callable[[Batch], None] = lambda _: None) -> Reading:
            def sink(batch: Batch) -> None:
                watch(batch)
                writer.add(job.id, batch)
                advance(batch.bytes_read)

            return ingest.read(job.source, options, sink, job.cursor)

        def read_file(job: Job, path: Path, state: FileState) -> Result:
            cuts = [cut for cut in job.cuts if cut < state.size]
            hashing = _start_hashing(path, [*cuts, state.size], hasher)
            known = bool(job.known) and hashing.result()[state.size] in job.known
            reading = None if known else read(job)
            prefixes = hashing.result()
            content = Content(state.size, state.opening, prefixes[state.size])
            if stamp_of(path) != state.stamp:
                _require_only_grown(path, content)
            if job.cuts and reading and state.plain_opening != state.opening:
                plain = _checksums(ingest.plain_blocks(job.source), job.cuts)
                return Result(content, reading, {*prefixes.values(), *plain.values()})
            return Result(content, reading, set(prefixes.values()))

        def read_stream(job: Job) -> Result:
            # A stream's bytes pass only once, so its rows stand in for them.
            sums: list[int] = []
            reading = read(job, lambda batch: sums.append(_sum_of_rows(batch)))
            return Result(Content(0, "", f"rows-{sum(sums) % 2**64:016x}"), reading)

        results = [
            read_file(job, job.source.path, job.state)
            if job.source.path and job.state
            else read_stream(job)
            for job in jobs
        ]
        return results, writer.finish()


def _start_hashing(path: Path, lengths: list[int], hasher: Executor) -> Future[dict[int, str]]:
    if max(lengths) > _BLOCK_BYTES:
        return hasher.submit(_prefix_checksums, path, lengths)
    done: Future[dict[int, str]] = Future()  # a small file is not worth the change of threads
    done.set_result(_prefix_checksums(path, lengths))
    return done


def _sum_of_rows(batch: Batch) -> int:
    return sum(int(frame.hash_rows().to_numpy().sum()) for _, frame in tables_of(batch))


def _require_only_grown(path: Path, content: Content) -> None:
    """A file that was added to while being read is read again next time; any other is a blend."""
    if _prefix_checksums(path, [content.size])[content.size] != content.checksum:
        raise InputError(
            f"{path} was rewritten while it was being read. Run again once it is complete."
        )


def _prefix_checksums(path: Path, lengths: Collection[int]) -> dict[int, str]:
    with path.open("rb", buffering=0) as file:
        return _checksums(iter(partial(file.read, _BLOCK_BYTES), b""), lengths)


def _checksums(blocks: Iterator[bytes], lengths: Collection[int]) -> dict[int, str]:
    """The SHA-256 of the first so many bytes, for several lengths in one pass."""
    digest, done, rest, checksums = hashlib.sha256(), 0, memoryview(b""), {}
    for length in sorted(lengths):
        while done < length:
            if not rest:
                if (block := next(blocks, None)) is None:
                    break
                rest = memoryview(block)
            taken, rest = rest[: length - done], rest[length - done :]
            digest.update(taken)
            done += len(taken)
        checksums[length] = digest.hexdigest()
    return checksums
