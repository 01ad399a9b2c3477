"""The Beta posterior of a chance, from a uniform prior (Staab and Engel, section 4.2)."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import betaincinv

_TAIL = 0.025

Floats = NDArray[np.float64]


def beta_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The mean of Beta(successes + 1, failures + 1), and the ends of its central 95% interval.

    Millions of pairs have few distinct counts, so each quantile is computed once.
    """
    hits, tries = np.broadcast_arrays(np.asarray(successes, np.int64), np.asarray(trials, np.int64))
    counts = (tries << 32 | hits).ravel()
    distinct = pl.Series(counts).unique().sort().to_numpy()
    alpha = (distinct & 0xFFFFFFFF) + 1
    beta = (distinct >> 32) - alpha + 2
    place = np.searchsorted(distinct, counts).reshape(hits.shape)
    low, high = (betaincinv(alpha, beta, share)[place] for share in (_TAIL, 1 - _TAIL))
    return (hits + 1) / (tries + 2), low, high
