"""Rings gain and lose members. Outside its tenure, a member votes like the median host."""

from dataclasses import replace

import numpy as np

from votesift.detect.data.arrays import Floats
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import Layout
from votesift.detect.model.expected import ExpectedCounts
from votesift.detect.model.latent_states import RING_COLUMNS
from votesift.detect.model.parameters import Model, typical_error
from votesift.detect.model.unanimous import SentMessages, weigh_unanimous
from votesift.detect.model.workunit import Weighed, weigh_workunits
from votesift.detect.thresholds import STEP_COST


def weigh_factors(layout: Layout, model: Model, cavity: Floats) -> Weighed:
    """`weigh_workunits`, with each member in its ring only for its tenure."""
    weighed = weigh_workunits(layout.factors, model, on_duty(layout, model, cavity))
    if model.tenures and len(model.rings.prior):
        off, message = model.tenures.off_duty[layout.row], weighed.posteriors.message
        message[off, RING_COLUMNS:] = as_off_duty(model, message[off])
    return weighed


def on_duty(layout: Layout, model: Model, cavity: Floats) -> Floats:
    """The cavity, in which nobody is a member outside its tenure."""
    if not model.tenures or not len(model.rings.prior):
        return cavity
    off, cavity = model.tenures.off_duty[layout.row], cavity.copy()
    seated = cavity[off, RING_COLUMNS:].sum(1, keepdims=True).clip(max=1)
    cavity[off, :RING_COLUMNS] += seated * (_profile(model) - cavity[off, :RING_COLUMNS])
    cavity[off, RING_COLUMNS:] = 0
    return cavity


def as_off_duty(model: Model, message: Floats) -> Floats:
    """Each vote's likelihood, as a column."""
    return message[:, :RING_COLUMNS] @ _profile(model)[:, None]


def _profile(model: Model) -> Floats:
    error = typical_error(model.null)
    return np.array([1 - error, error, 0])


def weigh_agreements(
    graph: FactorGraph, model: Model, belief: Floats, sent: SentMessages
) -> tuple[Floats, ExpectedCounts]:
    """`weigh_unanimous` likewise. A host's odds also pay for each end of its tenure."""
    usual, tenures = graph.data.answers.usual, model.tenures
    if not tenures or not belief.size:
        return weigh_unanimous(graph.unanimous, graph.unanimous_counts, model, usual, belief, sent)
    one_more = ((0, 1), (0, 0))  # the stand-in for hosts that are off duty
    wider = replace(model, seats=np.pad(model.seats, one_more, "edge"))
    odds, expected = weigh_unanimous(
        tenures.unanimous, tenures.counts, wider, usual, np.pad(belief, one_more), sent
    )
    # The hosts' half of the sweep charges every unanimous vote at the ring's own rate of errors.
    off_duty = graph.unanimous_counts.by_host.sum(1) - tenures.counts.by_host[:-1].sum(1)
    refund = np.outer(off_duty, np.log(_profile(model)[0] / (1 - model.rings.error)))
    return odds[:-1] + refund - STEP_COST * tenures.ends[:, None], expected
