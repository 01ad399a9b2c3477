"""A rate that changes over time in as few steps as the counts justify."""

import numpy as np

from votesift.detect.data.arrays import Floats

_STEP_COST = 7.0  # in log likelihood; noise reaches this about once in a hundred logs


def fit_steps(successes: Floats, trials: Floats) -> Floats:
    """The rate in each time bin, by optimal partitioning of binomial counts."""
    hits, tries = (np.concatenate([[0], np.cumsum(counts)]) for counts in (successes, trials))
    tried = (tries[None] - tries[:, None]).clip(1e-9)
    rate = ((hits[None] - hits[:, None]) / tried).clip(1e-9, 1 - 1e-9)
    fit = tried * (rate * np.log(rate) + (1 - rate) * np.log1p(-rate)) - _STEP_COST

    best, begins = np.zeros(len(hits)), np.zeros(len(hits), np.int64)
    for end in range(1, len(hits)):
        gains = best[:end] + fit[:end, end]
        begins[end] = gains.argmax()
        best[end] = gains[begins[end]]

    rates, end = np.empty(len(successes)), len(successes)
    while end:
        rates[begins[end] : end] = rate[begins[end], end]
        end = int(begins[end])
    return rates
