"""What a fit says about single votes, also in the workunits that it had no need to weigh."""

from dataclasses import replace

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import MINOR, UNSEEN, Layout, lay_out
from votesift.detect.data.strata import TIME_BINS
from votesift.detect.inference.change_points import profiles_at_the_time
from votesift.detect.inference.em import Fit, beliefs
from votesift.detect.inference.m_step import estimate_coincidence
from votesift.detect.model.expected import Posteriors
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import COMPUTES, Model
from votesift.detect.model.tenure import weigh_factors

WEIGHED_VOTES = pl.Schema(
    {
        "row": pl.Int64,  # in the votes
        "workunit": pl.Int64,
        "host": pl.UInt32,
        "p_correct": pl.Float64,
        "p_faked": pl.Float64,
        "ring": pl.Int16,  # the likeliest to have faked it
        "p_faulted": pl.Float64,
        "fault": pl.Int16,
        "accepted": pl.Boolean,
    }
)
_NEVER, _IMMATERIAL, _SETTLED, _SWEEPS = 1e-4, 2e-3, 1.2, 10
_SPILL = 0.25  # the mean share of the quiet bin that lies beyond such a moment
_WORTH_WEIGHING = 0.01  # chance that every voter of a unanimous workunit is unsound


def without_chance_coincidences(graph: FactorGraph, fit: Fit) -> Fit:
    """Let errors coincide only as often as the log demands, by starting EM from never.

    From above it hardly moves: two faulty hosts that were both right are then the only proof that
    they were both wrong. The beliefs about hosts stay, as they are the more cautious.
    """
    null = fit.model.null
    if null.coincidence.max() < _IMMATERIAL or graph.data.answers.few:
        return fit
    model = replace(
        fit.model, null=null._replace(coincidence=np.full_like(null.coincidence, _NEVER))
    )
    for _ in range(_SWEEPS):
        weighed = weigh_factors(graph.layout, model, fit.cavity)
        before, after = model.null.coincidence, estimate_coincidence(weighed.expected)
        if (after < np.maximum(_IMMATERIAL, _SETTLED * before)).all():
            break
        model = replace(model, null=null._replace(coincidence=after))
    return replace(fit, model=model, posteriors=weighed.posteriors)


def weigh_votes(graph: FactorGraph, fit: Fit) -> pl.DataFrame:
    """All votes, but for those of workunits that are beyond doubt."""
    data, model = graph.data, fit.model
    by_host = beliefs(graph, fit)
    unsound = np.maximum(fit.membership.sum(1), 1 - by_host[:, COMPUTES])
    doubt = data.product_by_workunit(unsound)
    alone = np.flatnonzero(data.size == 1)
    doubt[alone] += model.null.base_error[data.strata.of[alone]]
    doubt[alone] += model.null.hard[data.cell[alone]] / 2
    for trait, share in zip(model.traits, model.faults.share, strict=True):
        doubt += (data.count_by_workunit(trait.by_vote(data)) == data.size) * share[data.cell]

    changing = np.bincount(data.host[data.start[alone]], minlength=data.hosts) > 0
    changing &= (data.lost > 1) & (data.timed and not data.answers.few)
    rows: Ints = np.zeros(0, np.int64)
    shares: Floats = np.zeros((0, RING_COLUMNS))
    if changing.any():
        rows, shares = profiles_at_the_time(graph, fit, changing)
        unrepeated = data.size[data.workunit_of(rows)] == 1
        rows, shares = rows[unrepeated], shares[unrepeated]
        doubt[data.workunit_of(rows)] += 1 - shares[:, COMPUTES]

    doubtful = ~data.unanimous | (doubt > _WORTH_WEIGHING)
    doubtful[graph.layout.workunit] = False
    rest = lay_out(data, np.flatnonzero(doubtful))
    belief = by_host[rest.factors.host]
    _, here, there = np.intersect1d(rest.row, rows, assume_unique=True, return_indices=True)
    belief[here, :RING_COLUMNS] = shares[there]
    posteriors = weigh_factors(rest, _with_soft_edges(model), belief).posteriors
    votes = pl.concat([_as_table(graph.layout, fit.posteriors), _as_table(rest, posteriors)])
    return votes.with_columns(accepted=data.accepted[votes["row"].to_numpy()])


def _with_soft_edges(model: Model) -> Model:
    """A ring starts or stops somewhere in the time bins at either side of its step."""
    activity = model.rings.activity.reshape(-1, TIME_BINS)
    beside = np.pad(activity, ((0, 0), (1, 1)))
    soft = np.maximum(activity, _SPILL * np.maximum(beside[:, :-2], beside[:, 2:]))
    return replace(
        model, rings=model.rings._replace(activity=soft.reshape(model.rings.activity.shape))
    )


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
            "p_faulted": posteriors.faulted.astype(np.float64),
            "fault": posteriors.faulted_by,
        }
    )
