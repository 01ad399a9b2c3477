"""When each host joined its ring, and when it left: the span of its votes that gains the most.

    gain = sum over the span of log(P(vote | member) / P(vote | off duty)) - STEP_COST * inner ends

A host that breaks down alone also changes at a point. So the span must pay for its ends by what
meetings with members show, and for the host's being a member at all.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags
from votesift.detect.data.counts import surprise
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import lay_out
from votesift.detect.data.tenures import make_tenures
from votesift.detect.inference.em import Fit, Start, beliefs
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import COMPUTES, ERRS, VACANT
from votesift.detect.model.tenure import as_off_duty, on_duty
from votesift.detect.model.workunit import weigh_workunits
from votesift.detect.thresholds import MOST_PER_VOTE, STEP_COST

_TELLING, _UNUSUAL = 3.0, 3.0  # a likelihood ratio for a vote; a log likelihood ratio for a host


def with_new_tenures(graph: FactorGraph, fit: Fit) -> Start | None:
    """Where to go on from, if some host has gained or lost a tenure."""
    data, model = graph.data, fit.model
    if not fit.rings or not data.timed or data.answers.few:
        return None
    before = model.tenures.ends if model.tenures else np.zeros(data.hosts, np.int64)
    chosen = _unusual_hosts(graph, fit) | (before > 0)
    if not chosen.any():
        return None
    votes = _weigh_votes_of(graph, fit, chosen)
    spans = _best_spans(votes)
    ends = np.zeros(data.hosts, np.int64)
    ends[spans["host"]] = spans["ends"]
    if np.array_equal(ends, before):
        return None
    off = votes.join(spans, ["host", "ring"]).remove(pl.col("second").is_between("first", "last"))
    tenures = make_tenures(graph, off["row"].to_numpy(), ends) if ends.any() else None
    # What the new members agreed on has so far passed for errors that coincide.
    null = model.null.with_rare_coincidence()
    return Start(replace(model, null=null, tenures=tenures), fit.cavity, fit.membership)


def _unusual_hosts(graph: FactorGraph, fit: Fit) -> Flags:
    """Outsiders that side with a ring more often than the others, and members that do so less."""
    data, message = graph.data, fit.posteriors.message
    host, member = graph.layout.factors.host, fit.membership.sum(1) > 0.5
    # Any faulty host loses votes as members do, so for an outsider only agreements count.
    alone = _TELLING * np.maximum(message[:, COMPUTES], message[:, ERRS] * ~member[host])
    sides = np.logical_or.reduce([seat > alone for seat in message.T[RING_COLUMNS:]])
    sided = np.bincount(host[sides], minlength=data.hosts)
    side = np.where(member, fit.membership.argmax(1) + 1, 0)
    rate = (np.bincount(side, sided) + 1) / (np.bincount(side, data.compared) + 1)
    expected = rate[side] * data.compared
    enough = sided * MOST_PER_VOTE > STEP_COST
    unusual: Flags = (
        (surprise(sided, expected) > _UNUSUAL) & ((sided < expected) == member) & enough
    )
    return unusual & ~data.trusted


def _weigh_votes_of(graph: FactorGraph, fit: Fit, chosen: Flags) -> pl.DataFrame:
    """Each vote of these hosts, for each ring that they may be in, in the order of time."""
    data, model = graph.data, fit.model
    workunits = np.unique(data.workunit_of(np.flatnonzero(chosen[data.host])))
    layout = lay_out(data, workunits[~graph.repeats[workunits]])
    belief = on_duty(layout, model, beliefs(graph, fit)[layout.factors.host])
    own = np.flatnonzero(chosen[layout.factors.host])
    message = weigh_workunits(layout.factors, model, belief).posteriors.message[own]
    host, row = layout.factors.host[own], layout.row[own]
    cell, member = layout.factors.cell[layout.factor[own]], message[:, RING_COLUMNS:]
    rings = model.seats[host]
    lone = model.rings.lone_profiles()[rings, cell[:, None]]
    columns = {
        "ring": rings,
        "gain": np.log(member / as_off_duty(model, message)).round(1),
        "shown": np.log(member / np.einsum("vsk,vk->vs", lone, message[:, :RING_COLUMNS])),
        "prior": model.rings.prior[rings],
    }
    by_vote = {"host": host, "row": row, "second": data.second[row]}
    votes = pl.DataFrame(
        {name: np.repeat(it, rings.shape[1]) for name, it in by_vote.items()}
        | {name: it.ravel() for name, it in columns.items()}
    )
    return votes.remove(ring=VACANT).sort("host", "ring", "second", "row")


def _best_spans(votes: pl.DataFrame) -> pl.DataFrame:
    """By host, where a span beats its whole life. Votes that tell nothing count as within."""
    gain, place = pl.col("gain").cast(pl.Float64), pl.int_range(pl.len())
    joins, leaves = place > 0, place < pl.len() - 1
    to_enter = (gain.cum_sum() - gain + STEP_COST * joins).round(1)
    best = (gain.cum_sum() - STEP_COST * leaves - to_enter.cum_min()).round(1)
    last = pl.len() - 1 - best.reverse().arg_max()
    first = to_enter.head(last + 1).arg_min()
    shown = pl.col("shown").clip(upper_bound=MOST_PER_VOTE).slice(first, last - first + 1).sum()
    spans = votes.group_by("host", "ring").agg(
        first=pl.col("second").get(first),
        last=pl.col("second").get(last),
        ends=joins.get(first).cast(pl.Int64) + leaves.get(last),
        gain=best.max(),
        shown=shown + pl.col("prior").first().log(),
    )
    spans = spans.sort("host", "gain", "ring").unique("host", keep="last")
    return spans.filter(pl.col("ends") > 0, pl.col("shown") > STEP_COST * pl.col("ends"))
