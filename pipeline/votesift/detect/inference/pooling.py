"""Hosts of one user or team lend each other evidence, as far as the log shows that they should."""

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference.em import Fit, fit_model

_STRANGERS = (0.25, 1.0, 4.0, 16.0, 64.0)  # how many of them dilute the evidence of a host's kin
_LEAST_GAIN = 4.0  # log likelihood by which kinship must improve the guess at who is a member
_SWEEPS = 3  # with more, the ring's own prior would count the leaning again and again
_MOST_PRIOR = 0.5  # kinship alone never accuses


def pool_by_owner(graph: FactorGraph, fit: Fit, hosts: pl.DataFrame) -> Fit:
    owners = [
        hosts[column].rank("dense").fill_null(0).to_numpy().astype(np.int64)
        for column in ("user", "team")
        if hosts[column].drop_nulls().is_duplicated().any()
    ]
    leaning = np.zeros_like(fit.membership)
    for ring in range(fit.rings):
        for owner in owners:
            lean = _leaning(owner, fit.membership[:, ring], fit.model.rings.prior[ring])
            leaning[:, ring] = np.maximum(leaning[:, ring], lean)
    return fit_model(graph, fit, leaning, _SWEEPS) if leaning.any() else fit


def _leaning(owner: Ints, belief: Floats, prior: float) -> Floats:
    """Log odds to add to each host's prior. They are never negative: kinship excuses nobody."""
    known = owner > 0
    kin = (np.bincount(owner)[owner] - 1) * known
    members = (np.bincount(owner, belief)[owner] - belief) * known
    best, best_gain = np.full(len(owner), prior), _LEAST_GAIN
    for strangers in _STRANGERS:
        guess = (members + strangers * prior) / (kin + strangers)
        gain = np.log(belief * guess / prior + (1 - belief) * (1 - guess) / (1 - prior)).sum()
        if gain > best_gain:
            best, best_gain = guess, gain
    pooled = best.clip(prior, max(_MOST_PRIOR, prior))
    lean: Floats = np.log(pooled / (1 - pooled) * (1 - prior) / prior).clip(0) * (pooled > prior)
    return lean
