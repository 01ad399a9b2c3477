"""Tell a conditional ring from the hosts that happened to share a short batch of hard workunits.

Those too go wrong only when they meet. But a hard workunit trips members and outsiders alike, and
each host is caught up in it for a day or two.
"""

import numpy as np
import polars as pl

from votesift.detect.data import encounters as met
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.hypotheses.ring import needs_majority
from votesift.detect.inference.em import Fit

_LEAST_WON = 0.55  # of its disputes with a majority; being tripped alike wins a third at most
_LEAST_DAYS = 5
_WHOLEHEARTED = 0.9


def is_a_bad_batch(graph: FactorGraph, fit: Fit, ring: int) -> bool:
    data, layout, rings = graph.data, graph.layout, fit.model.rings
    if data.answers.few or rings.join[ring] > _WHOLEHEARTED or not needs_majority(rings, ring):
        return False
    seen = met.encounters(data, [fit.members(ring)])
    disputes = seen.filter(met.MAJORITY, ~data.unanimous[seen["workunit"].to_numpy()])
    if len(disputes.filter(met.AGREED_APART)) >= _LEAST_WON * len(disputes):
        return False
    rows = layout.row[(fit.posteriors.faked > 0.3) & (fit.posteriors.faked_by == ring)]
    fakes = pl.DataFrame({"host": data.host[rows], "day": data.period[rows]})
    days = fakes.group_by("host").agg(pl.col("day").n_unique())["day"].to_numpy()
    return not len(days) or bool(np.quantile(days, 0.75) < _LEAST_DAYS)
