"""Numbers for rows of text that repeat, such as a host with its user and team."""

import threading
from functools import reduce
from operator import or_

import numpy as np
import polars as pl
from numpy.typing import NDArray

_SLOTS_PER_ENTRY = 16


class Codebook:
    """Numbers distinct rows in the order in which they turn up. Threads may share one.

    A hash table guesses each code and one comparison confirms it, which is three times as fast as
    a cast to Categorical. A dict settles the few wrong guesses, so a collision costs only time.
    """

    def __init__(self, schema: pl.Schema) -> None:
        self.entries = schema.to_frame()  # by code
        self._codes: dict[tuple[object, ...], int] = {}
        self._guesses = np.zeros(1, dtype=np.uint32)
        self._lock = threading.Lock()

    def encode(self, table: pl.DataFrame) -> NDArray[np.uint32]:
        """The code of each row."""
        rows = table.select(self.entries.columns)
        self._look_up(rows.head(1))  # so that even the first guess names an entry
        with self._lock:
            codes = self._guesses[_slots(rows, len(self._guesses))]
            entries = self.entries
        differs = (rows[guess.name].ne_missing(guess) for guess in entries[codes])
        wrong = reduce(or_, differs).arg_true()
        misses = rows[wrong]
        settled = self._look_up(misses.unique())
        found = misses.join(settled, rows.columns, nulls_equal=True, maintain_order="left")
        codes[wrong.to_numpy()] = found["code"].to_numpy()
        return codes

    def _look_up(self, distinct: pl.DataFrame) -> pl.DataFrame:
        keys = distinct.rows()
        with self._lock:
            known = len(self._codes)
            codes = [self._codes.setdefault(key, len(self._codes)) for key in keys]
            if len(self._codes) > known:
                self._learn([key for key, code in zip(keys, codes, strict=True) if code >= known])
        return distinct.with_columns(code=pl.Series(codes, dtype=pl.UInt32))

    def _learn(self, keys: list[tuple[object, ...]]) -> None:
        first = len(self.entries)
        # Built afresh, since a slice of the batch would keep all of its text in memory.
        new = pl.DataFrame(list(zip(*keys, strict=True)), self.entries.schema, orient="col")
        self.entries = pl.concat([self.entries, new]).rechunk()
        size = 1 << (len(self.entries) * _SLOTS_PER_ENTRY).bit_length()
        if size > len(self._guesses):
            self._guesses, first = np.zeros(size, dtype=np.uint32), 0
        self._guesses[_slots(self.entries[first:], size)] = np.arange(first, len(self.entries))


def _slots(rows: pl.DataFrame, size: int) -> NDArray[np.int64]:
    hashes = (column.hash(seed).to_numpy() for seed, column in enumerate(rows))
    return reduce(np.bitwise_xor, hashes).view(np.int64) & (size - 1)
