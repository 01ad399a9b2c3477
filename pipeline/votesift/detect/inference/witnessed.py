"""The fakes that somebody saw: a check, or a voter who was probably right.

Any group can be supposed to cheat where nobody sound is looking, so only these say that it does.
"""

import numpy as np

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import CLASSES, UNSEEN
from votesift.detect.model.expected import Posteriors


def witnessed_fakes(graph: FactorGraph, posteriors: Posteriors) -> tuple[Ints, Floats]:
    """Votes of the factors, and for each the chance that it is such a fake."""
    layout, votes = graph.layout, np.flatnonzero(posteriors.faked > 0.01)
    factor, result_class = layout.factor[votes], layout.factors.result_class[votes]
    correct = posteriors.correct[factor]
    # A loser that cannot be compared stands for the result that nobody was seen to give.
    has_unseen = np.zeros(len(layout.workunit), np.bool_)
    has_unseen[layout.factor[layout.factors.result_class == UNSEEN]] = True
    correct[:, UNSEEN] *= has_unseen[factor]
    others_right = correct.sum(1) - correct[np.arange(len(votes)), result_class.clip(max=CLASSES)]
    checked = graph.data.checked[layout.row[votes]] < 0
    return votes, np.minimum(posteriors.faked[votes], np.where(checked, 1, others_right.clip(0)))


def seen_faking(graph: FactorGraph, posteriors: Posteriors, rings: int) -> Floats:
    """Host x ring: the chance, roughly, that it was seen to fake a result."""
    hosts, (votes, chance) = graph.data.hosts, witnessed_fakes(graph, posteriors)
    cell = graph.layout.factors.host[votes].astype(np.int64) * rings + posteriors.faked_by[votes]
    return np.bincount(cell, chance, hosts * rings).reshape(hosts, rings).clip(max=1)
