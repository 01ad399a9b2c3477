"""The fakes that somebody saw: a check, or a voter who was probably right.

Any group can be supposed to cheat where nobody sound is looking, so only these say that it does.
"""

import numpy as np

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.data.layout import SLOTS, UNSEEN
from votesift.detect.model.workunit import Verdicts


def witnessed_fakes(evidence: Evidence, verdicts: Verdicts) -> tuple[Ints, Floats]:
    """Votes of the polls, and for each the chance that it is such a fake."""
    polled, votes = evidence.polled, np.flatnonzero(verdicts.faked > 0.01)
    poll, slot = polled.poll[votes], polled.polls.slot[votes]
    correct = verdicts.correct[poll]
    # A loser that cannot be compared stands for the result that nobody was seen to give.
    has_unseen = np.zeros(len(polled.workunit), np.bool_)
    has_unseen[polled.poll[polled.polls.slot == UNSEEN]] = True
    correct[:, UNSEEN] *= has_unseen[poll]
    others_right = correct.sum(1) - correct[np.arange(len(votes)), slot.clip(max=SLOTS)]
    checked = evidence.ballots.checked[polled.row[votes]] < 0
    return votes, np.minimum(verdicts.faked[votes], np.where(checked, 1, others_right.clip(0)))


def seen_faking(evidence: Evidence, verdicts: Verdicts, rings: int) -> Floats:
    """Host x ring: the chance, roughly, that it was seen to fake a result."""
    hosts, (votes, chance) = evidence.ballots.hosts, witnessed_fakes(evidence, verdicts)
    cell = evidence.polled.polls.host[votes].astype(np.int64) * rings + verdicts.faked_by[votes]
    return np.bincount(cell, chance, hosts * rings).reshape(hosts, rings).clip(max=1)
