"""Among few answers, tell copying from a shared bias, such as mixing up the same two labels.

The model gives a worker one accuracy and one favourite answer, so like-minded workers can fit as a
loose ring. Here each worker gets a whole confusion matrix, as in Dawid and Skene (1979). Those who
copy still agree on most of the tasks that their matrices leave to chance; the like-minded do not.
"""

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import CLASSES, UNSEEN
from votesift.detect.data.votes import VoteData
from votesift.detect.inference.em import Fit
from votesift.detect.model.parameters import MAJORITY, OUTNUMBERED, typical_error
from votesift.detect.thresholds import HUMAN_ERROR

_MOST_CELLS = 4_000_000  # votes x labels x labels; a larger log is judged on a part


def is_human(data: VoteData, fit: Fit) -> bool:
    return data.answers.few or typical_error(fit.model.null) > HUMAN_ERROR


def copying(graph: FactorGraph, fit: Fit) -> Floats:
    """By ring: the share of chance disagreement that its members avoid, beyond what others do."""
    layout = graph.layout
    host, voters = layout.factors.host, np.diff(layout.factors.start)
    outside = (fit.membership.sum(1) < 0.5)[host]
    usual = max(_excess_agreement(graph, fit, outside, np.ones(len(voters))), 0)
    excess = np.empty(fit.rings)
    for ring, attack in enumerate(fit.model.rings.attack):
        member = (fit.membership[:, ring] > 0.5)[host]
        majority = 2 * np.bincount(layout.factor, member, len(voters)) > voters
        active = fit.model.rings.activity[ring, layout.factors.cell]
        weight = active * np.where(majority, attack[MAJORITY], attack[OUTNUMBERED])
        excess[ring] = _excess_agreement(graph, fit, member, weight)
    return (excess - usual) / (1 - usual + 1e-9)


def _excess_agreement(graph: FactorGraph, fit: Fit, chosen: Flags, weight: Floats) -> float:
    """Kappa over each factor's pairs of chosen votes, given its truth. `weight` is by factor."""
    layout, labels = graph.layout, len(fit.model.null.confusion)
    votes = np.flatnonzero(chosen)[: _MOST_CELLS // labels**2]
    if not len(votes):
        return 0.0
    factors, first, factor = np.unique(layout.factor[votes], return_index=True, return_inverse=True)
    _, host = np.unique(layout.factors.host[votes], return_inverse=True)
    label, truth = layout.factors.label[votes], _truth(graph, fit, factors)

    confusion = np.full((host.max() + 1, labels, labels), 0.01)
    np.add.at(confusion.transpose(0, 2, 1), (host, label), truth[factor])
    habits = (confusion / confusion.sum(2, keepdims=True))[host, :, :-1]
    by_chance = np.add.reduceat(habits, first) ** 2 - np.add.reduceat(habits**2, first)
    given = np.add.reduceat(np.eye(labels)[label], first)
    voters, weight = given.sum(1), weight[factors]

    expected = weight @ np.sum(truth * by_chance.sum(2), axis=1)
    observed = weight @ np.sum(given * (given - 1), axis=1, where=np.arange(labels) < labels - 1)
    return float((observed - expected) / (weight @ (voters * (voters - 1)) - expected + 1))


def _truth(graph: FactorGraph, fit: Fit, factors: Ints) -> Floats:
    """Factor x label: the chance that it is the correct answer."""
    layout, correct = graph.layout, fit.posteriors.correct
    votes = np.flatnonzero(
        np.isin(layout.factor, factors) & (layout.factors.result_class < CLASSES)
    )
    cell = np.searchsorted(factors, layout.factor[votes]), layout.factors.label[votes]
    truth = fit.model.null.class_prior[layout.factors.stratum[factors]]
    truth[cell] = 0
    truth *= correct[factors, UNSEEN, None] / truth.sum(1, keepdims=True).clip(1e-12)
    truth[cell] = correct[layout.factor[votes], layout.factors.result_class[votes]]
    return truth
