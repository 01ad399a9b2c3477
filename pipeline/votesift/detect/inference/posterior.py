"""What a fit says about single votes, also in the workunits that it had no need to weigh."""

from dataclasses import replace

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import MINOR, UNSEEN, Layout, lay_out
from votesift.detect.inference.em import Fit
from votesift.detect.inference.m_step import UNEQUAL_ERRORS
from votesift.detect.model.parameters import COMPUTES, CONSTANT, Model
from votesift.detect.model.workunit import (
    EQUAL_ERROR_PAIRS,
    ERROR_PAIRS,
    LOG_LIKELIHOOD,
    Posteriors,
    weigh_workunits,
)

WEIGHED_VOTES = pl.Schema(
    {
        "row": pl.Int64,  # in the votes
        "workunit": pl.Int64,
        "host": pl.UInt32,
        "p_correct": pl.Float64,
        "p_faked": pl.Float64,
        "ring": pl.Int16,  # the likeliest to have faked it
        "accepted": pl.Boolean,
    }
)
_MANY_COINCIDENCES = 50
_NO_COINCIDENCE, _IMMATERIAL = 0.01, 1e-3  # imagined pairs; a rate
_CLEARLY = 5.0  # in log likelihood
_WORTH_WEIGHING = 0.01  # chance that every voter of a unanimous workunit is unsound


def without_chance_coincidences(graph: FactorGraph, fit: Fit) -> Fit:
    """Take errors not to coincide, unless that explains the log clearly worse.

    Else two faulty hosts that were both right would be the only proof that they were both wrong.
    """
    null, totals = fit.model.null, fit.expected.totals
    rarely = _NO_COINCIDENCE / (totals[ERROR_PAIRS] + UNEQUAL_ERRORS)
    if totals[EQUAL_ERROR_PAIRS] > _MANY_COINCIDENCES or null.coincidence < _IMMATERIAL:
        return fit
    model = Model(null._replace(coincidence=rarely), fit.model.rings)
    fitted, without = (
        weigh_workunits(graph.layout.factors, it, fit.cavity) for it in (fit.model, model)
    )
    if fitted.expected.totals[LOG_LIKELIHOOD] - without.expected.totals[LOG_LIKELIHOOD] > _CLEARLY:
        return fit
    return replace(fit, model=model, posteriors=without.posteriors)


def weigh_votes(graph: FactorGraph, fit: Fit, wanted: Flags) -> pl.DataFrame:
    """The votes of the `wanted` workunits, but for those that are beyond doubt."""
    data = graph.data
    profile = (fit.profile @ fit.model.null.profiles).astype(np.float32)
    unsound = np.maximum(fit.membership.sum(1), 1 - profile[:, COMPUTES])
    doubtful = ~data.unanimous | (data.product_by_workunit(unsound) > _WORTH_WEIGHING)
    doubtful[graph.layout.workunit] = False
    rest = lay_out(data, np.flatnonzero(doubtful & wanted))
    profile[:, CONSTANT] *= data.answers.favourite >= 0
    belief = np.hstack([profile, fit.membership * (1 - 1e-6)], dtype=np.float32)
    posteriors = weigh_workunits(rest.factors, fit.model, belief[rest.factors.host]).posteriors
    votes = pl.concat([_as_table(graph.layout, fit.posteriors), _as_table(rest, posteriors)])
    votes = votes.filter(wanted[votes["workunit"].to_numpy()])
    return votes.with_columns(accepted=data.accepted[votes["row"].to_numpy()])


def _as_table(layout: Layout, posteriors: Posteriors) -> pl.DataFrame:
    result_class = layout.factors.result_class
    p_correct = posteriors.correct[layout.factor, result_class.clip(max=UNSEEN)] * (
        result_class != MINOR
    )
    return pl.DataFrame(
        {
            "row": layout.row,
            "workunit": layout.workunit[layout.factor],
            "host": layout.factors.host,
            "p_correct": p_correct.clip(0, 1).astype(np.float64),
            "p_faked": posteriors.faked.astype(np.float64),
            "ring": posteriors.faked_by,
        }
    )
