"""A rate that changes in as few steps as the counts justify."""

import numpy as np

from votesift import compiling
from votesift.detect.data.arrays import Floats
from votesift.detect.thresholds import STEP_COST


@compiling.compiled
def fit_steps(successes: Floats, trials: Floats) -> Floats:
    """The rate in each bin, by optimal partitioning of binomial counts (Jackson et al., 2005)."""
    bins = len(trials)
    best, begins, levels = np.zeros(bins + 1), np.zeros(bins + 1, np.int64), np.zeros(bins + 1)
    for end in range(1, bins + 1):
        hits, tries, best[end] = 0.0, 1e-9, -np.inf
        for begin in range(end - 1, -1, -1):
            hits, tries = hits + successes[begin], tries + trials[begin]
            rate = min(max(hits / tries, 1e-9), 1 - 1e-9)
            fit = tries * (rate * np.log(rate) + (1 - rate) * np.log1p(-rate))
            if best[begin] + fit - STEP_COST >= best[end]:
                best[end], begins[end], levels[end] = best[begin] + fit - STEP_COST, begin, rate

    rates, end = np.empty(bins), bins
    while end:
        for place in range(begins[end], end):
            rates[place] = levels[end]
        end = begins[end]
    return rates


def fit_levels(successes: Floats, trials: Floats) -> Floats:
    """The same for bins that have no order. One without trials gets the common rate."""
    common = successes.sum() / (trials.sum() + 1e-9)
    order = np.argsort((successes + common) / (trials + 1), kind="stable")
    rates = np.empty(len(order))
    rates[order] = fit_steps(successes[order], trials[order])
    return rates
