"""Settings that suit a process of votesift's own. A library could not impose them on its caller."""

import atexit
import ctypes
import gc
import math
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_CORES_PER_ARENA = 4
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # as in glibc's malloc.h
_KEPT_BYTES = 128 << 20


def tune() -> None:
    """Call this before importing NumPy or polars. It saves a third of the time of a small audit."""
    # Our matrices are narrow, so BLAS's threads would only spin on cores that others need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With few arenas, polars' allocator reuses what another thread has freed. Fresh pages from the
    # system would cost a fifth of the time of reading a large log.
    arenas = math.ceil((os.process_cpu_count() or 1) / _CORES_PER_ARENA)
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{arenas},oversize_threshold:0")
    # The same goes for NumPy's, which is the C library's.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, arenas)
        mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 4 * _KEPT_BYTES)
    # Imports make many objects and no garbage, and at the end nothing is worth collecting.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
