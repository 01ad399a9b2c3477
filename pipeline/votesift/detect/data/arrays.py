"""How the inner loops are compiled and spread over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from votesift import compiling

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


# Pieces depend on the work alone, so that sums round alike on any number of cores.
_VOTES_PER_PIECE = 20_000
_MOST_PIECES = 8


def compiled[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """Compile a loop that allocates nothing, which spares it Numba's reference counting.

    Inlining spares the copying of large tuples of arrays, and reordering lets sums vectorise.
    """
    reordering = {"reassoc", "contract", "arcp", "nsz"}
    return compiling.compiled(
        function, error_model="numpy", _nrt=False, forceinline=True, fastmath=reordering, **options
    )


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a part of such a loop, without the large wrapper that would let Python call it."""
    return compiled(function, no_cpython_wrapper=True, cache=False)


def in_pieces[Result](start: Ints, work: Callable[[int, int], Result]) -> list[Result]:
    """Call `work(first, last)` on ranges of rows with about equally many votes, on all cores."""
    rows, votes = len(start) - 1, int(start[-1])
    pieces = min(votes // _VOTES_PER_PIECE, _MOST_PIECES)
    if pieces < 2:
        return [work(0, rows)]
    cuts = np.searchsorted(start, np.arange(1, pieces) * votes // pieces).tolist()
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(lambda span: work(*span), pairwise([0, *cuts, rows])))


def meanwhile[Result](work: Callable[..., Result], *arguments: object) -> Future[Result]:
    """Start work on another core, for while this thread does something that cannot be shared."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work, *arguments)
    pool.shutdown(wait=False)
    return future


@compiled
def warm_up() -> int:
    """The first compiled call sets Numba up, which takes half a second whatever the loop."""
    return 0


def starts_of(sizes: Ints) -> Ints:
    """Where each of consecutive runs begins, and where the last one ends."""
    start = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=start[1:])
    return start


def rows_of(start: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The rows of the chosen runs, and for each row the place of its run in `chosen`."""
    sizes = start[chosen + 1] - start[chosen]
    place = np.repeat(np.arange(len(chosen)), sizes)
    return np.arange(len(place)) + (start[chosen] - starts_of(sizes)[:-1])[place], place


def scramble(values: Ints) -> NDArray[np.uint64]:
    """A fixed, well-mixed hash of integers (the finaliser of SplitMix64)."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    hashed: NDArray[np.uint64] = mixed ^ (mixed >> np.uint64(31))
    return hashed
