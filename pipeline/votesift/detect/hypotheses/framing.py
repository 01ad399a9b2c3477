"""Tell a ring from hosts that others make look like one, by losing to them on purpose.

A real ring attacks whoever the outsider is. Framed hosts "win" against the same few outsiders.
"""

import numpy as np
import polars as pl

from votesift.detect.data import encounters as met
from votesift.detect.data.arrays import rows_of
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import planned_by_size
from votesift.detect.inference.em import Fit
from votesift.detect.model.parameters import COMPUTES
from votesift.detect.thresholds import FRAMING_CORRELATION, FRAMING_Z


def wins_depend_on_the_loser(graph: FactorGraph, fit: Fit, ring: int, seen: pl.DataFrame) -> bool:
    """`seen` holds the ring's encounters."""
    data = graph.data
    workunit = seen["workunit"].to_numpy()
    planned = planned_by_size(data)[data.strata.of[workunit], data.size[workunit]] > 0.5
    chances = seen.filter(met.MAJORITY, planned & ~graph.repeats[workunit])
    if chances.is_empty():
        return False
    workunit, won = chances["workunit"].to_numpy(), chances["apart"].to_numpy() > 1
    activity = fit.model.rings.activity[ring, data.cell[workunit]]
    attack = (activity * won.sum() / activity.sum()).clip(max=1)

    rows, place = rows_of(data.start, workunit.astype(np.int64))
    outside = fit.membership.sum(1)[data.host[rows]] < 0.1
    rows, place = rows[outside], place[outside]
    errors = 1 - fit.profile[data.host[rows]] @ fit.model.null.profiles[:, COMPUTES]
    predicted = attack[place] + (1 - attack[place]) * errors
    meetings = pl.DataFrame(
        {
            "outsider": data.host[rows],
            "period": data.period[rows],
            "surprise": won[place] - predicted,
            "spread": np.sqrt(predicted * (1 - predicted)).clip(0.2),
        }
    ).unique(["outsider", "period"], keep="first", maintain_order=True)

    _, outsider = np.unique(meetings["outsider"].to_numpy(), return_inverse=True)

    def over_pairs(values: np.ndarray) -> float:
        return float(np.sum(np.bincount(outsider, values) ** 2) - np.sum(values**2)) / 2

    spread = meetings["spread"].to_numpy()
    covariance = over_pairs(meetings["surprise"].to_numpy())
    noise = np.sqrt(max(over_pairs(spread**2), 1e-3))
    return bool(covariance > max(FRAMING_CORRELATION * over_pairs(spread), FRAMING_Z * noise))
