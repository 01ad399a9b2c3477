"""Splitting tables by workunit, so that each part can be worked on alone, anywhere."""

import math
import os
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

LEAST_ROWS = 400_000  # in a batch or partition; the allocator reuses columns of this size
PIECE_ROWS = 10_000
_RUN_BITS = 10
_SCATTER = 2_592_223  # odd, and the golden ratio of 2 ** (32 - _RUN_BITS): spreads runs evenly
_MOST_THREADS = 4  # each holds a partition in memory, and polars has threads of its own
_TASKS_AHEAD_ON_EXECUTOR = 32


@dataclass
class Partition:
    """Some workunits' rows, in memory or in a file."""

    schema: pl.Schema
    frames: list[pl.DataFrame] = field(default_factory=list)
    file: Path | None = None
    sizes: list[int] = field(default_factory=list)  # of the pieces in the file

    def add(self, frame: pl.DataFrame) -> None:
        if self.file is None:
            self.frames.append(frame)
            return
        # The oldest layout of text is the smaller, and the quicker to read.
        data = frame.write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getbuffer()
        with self.file.open("ab") as file:
            self.sizes.append(file.write(data))

    def discard(self) -> None:
        self.frames = []
        if self.file is not None:
            self.file.unlink(missing_ok=True)

    def load(self) -> pl.DataFrame:
        frames = self.frames
        if self.file is not None and self.sizes:
            with self.file.open("rb") as file:
                frames = [pl.read_ipc_stream(file.read(size)) for size in self.sizes]
        if not frames:
            return self.schema.to_frame()
        return with_all_columns(pl.concat(frames, rechunk=True), self.schema)


def with_all_columns(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Add the missing columns as nulls, which take no memory and next to no time."""
    return frame.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in schema.items() if name not in frame
    )


def rows_at_a_time(total: int) -> int:
    """The size of a batch and of a partition, so that each pair of them shares PIECE_ROWS."""
    return max(LEAST_ROWS, math.isqrt(total * PIECE_ROWS))


def at_most(size: int, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The batches, with each longer one cut into even slices."""
    for batch in batches:
        yield from batch.iter_slices(math.ceil(len(batch) / math.ceil(len(batch) / size)))


def split(
    batches: Iterable[pl.DataFrame],
    schema: pl.Schema,
    count: int,
    folder: Path | None,
    prepare: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.rechunk,
) -> list[Partition]:
    """Deal rows out by workunit. The partitions hold rising ranges of a new column, `key`.

    `prepare` turns a batch into rows of `schema`, less any columns that are always null. It runs
    on several threads at once.
    """

    def deal(batch: pl.DataFrame) -> list[pl.DataFrame]:
        rows = prepare(batch)
        key = sort_key(rows["workunit"])
        rows = rows.with_columns(key=key)
        place = (key.astype(np.uint64) * np.uint64(count) >> np.uint64(32)).astype(np.uint16)
        order = np.argsort(place, kind="stable").astype(np.uint32)
        ends = np.bincount(place, minlength=count).cumsum()
        return [rows[piece] for piece in np.split(order, ends[:-1])]

    keyed = pl.Schema(schema | {"key": pl.UInt32})
    partitions = [
        Partition(keyed, file=folder / uuid.uuid4().hex if folder else None) for _ in range(count)
    ]
    for pieces in each(deal, batches, None):
        for partition, piece in zip(partitions, pieces, strict=True):
            if len(piece):
                partition.add(piece)
    return partitions


def sort_key(workunits: pl.Series) -> NDArray[np.uint32]:
    """A hash of each id, which keeps runs of consecutive numbers together.

    Logs come roughly in the order of their ids. Keeping that order within a run spares every later
    step its cache misses.
    """
    number = workunits.cast(pl.UInt32, strict=False)
    if number.has_nulls():
        number = number.fill_null((workunits.hash() % 2**32).cast(pl.UInt32))
    ids = number.to_numpy()
    run, place = ids >> _RUN_BITS, ids % 2**_RUN_BITS
    return np.asarray((run * _SCATTER) << _RUN_BITS | place, np.uint32)


def in_order(rows: pl.DataFrame) -> NDArray[np.intp]:
    """The row numbers that sort by `key`, `workunit` and `host_ix`.

    One sort of integers does it, but for the few workunits that share a key with another.
    """
    key = rows["key"].to_numpy()
    host = rows["host_ix"].fill_null(2**32 - 1).to_numpy()
    order = np.argsort(key.astype(np.uint64) << np.uint64(32) | host)
    key = key[order]
    shared = key[1:][(key[1:] == key[:-1]) & starts(rows["workunit"].gather(order))[1:]]
    if not len(shared):
        return order
    places = np.flatnonzero(pl.Series(key).is_in(pl.Series(shared).implode()).to_numpy())
    mixed = rows.select("key", "workunit", "host_ix")[order[places]]
    order[places] = mixed.with_columns(row=order[places]).sort(mixed.columns)["row"].to_numpy()
    return order


def packed(high: pl.Expr, low: pl.Expr) -> pl.Expr:
    """Two 32-bit numbers as one, which is much quicker to group, join or rank by."""
    return high.cast(pl.UInt64) * 2**32 + low.cast(pl.UInt64)


def starts(column: pl.Series) -> NDArray[np.bool_]:
    """Where a run of equal values begins."""
    return column.ne_missing(column.shift()).to_numpy()


def each[Task, Outcome](
    work: Callable[[Task], Outcome], tasks: Iterable[Task], executor: Executor | None
) -> Iterator[Outcome]:
    """Like `Executor.map`, but only a few tasks ahead, so that outcomes do not pile up."""
    threads = min(os.process_cpu_count() or 1, _MOST_THREADS)
    ahead = _TASKS_AHEAD_ON_EXECUTOR if executor else threads
    with nullcontext(executor) if executor else ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Outcome]] = deque()
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) >= ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
