"""Compiling inner loops with Numba, once for all runs."""

import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from votesift import fingerprint
from votesift.errors import VotesiftError


def compiled[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that runs without the GIL, and cache its machine code.

    Numba caches beside the source, or else in the user's home. A service account may be able to
    write to neither, and then the cache goes among the temporary files.
    """
    # Numba names the cache after the function, and watches only the file that defines it. Kernels
    # and constants from other files are compiled in too, so the name has to change with them.
    function.__qualname__ += "_" + fingerprint.of_module(Path(function.__code__.co_filename))
    options = {"cache": True, "nogil": True, "no_cfunc_wrapper": True} | options
    compile_and_cache = numba.njit(**options)
    try:
        return cast(Function, compile_and_cache(function))
    except RuntimeError:  # Numba's word for having nowhere to cache
        vars(numba.config)["CACHE_DIR"] = str(_private_folder())
        return cast(Function, compile_and_cache(function))


def is_cached(kernel: Any) -> bool:
    """Whether a compiled function's machine code is on disk."""
    name = kernel.py_func.__qualname__
    return any(Path(kernel.stats.cache_path).glob(f"*.{name}-*.nbi"))


def _private_folder() -> Path:
    """The cache holds code that will be run, so nobody else may be able to write to it."""
    folder = Path(tempfile.gettempdir(), f"votesift-compiled-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise VotesiftError(
            f"Compiled code cannot be cached in {folder}, because that is not private to this "
            "user. Set NUMBA_CACHE_DIR to a folder that is."
        )
    return folder
