"""The best answer to each task of a log with few possible answers.

Dawid and Skene (1979), with two changes that keep it honest on the thin records of real crowds.
A worker's confusion matrix is shrunk toward that of a worker as accurate who errs as the crowd
does. And a share of the tasks is ambiguous: there habits say nothing, and the right answer is drawn
from the votes, each weighed by its worker's precision as in Li, Rubinstein and Cohn (2019).

    log s(k) = (log prior(k) + sum of log confusion(worker, k, answer)) / (1 + c (n - 1))
    P(k) = (1 - AMBIGUOUS) * s(k) / sum of s + AMBIGUOUS * (weighted share of the votes for k)

The n votes on one task are correlated by c, so they say less than n independent ones.
"""

import numpy as np
lazy from scipy.sparse import csr_array

from votesift.detect.data.arrays import Floats, Ints

_AMBIGUOUS, _CORRELATION = 0.4, 0.05
_IMAGINED_VOTES, _IMAGINED_PER_ROW = 5.0, 3.0  # behind a worker's accuracy, and each confusion row
_ROUNDS = 12


def consensus(task: Ints, worker: Ints, label: Ints, weight: Floats, allowed: Floats) -> Floats:
    """Task x label. The first four are by vote; `allowed` is 0 for what a check has ruled out."""
    tasks, labels = allowed.shape
    key = worker.astype(np.int64) * labels + label
    used = np.flatnonzero(np.bincount(key))
    row = np.empty(used[-1] + 1, np.int32)
    row[used] = np.arange(len(used))
    # One row for each answer that each worker ever gave.
    given = csr_array((weight.astype(np.float32), (task, row[key])), (tasks, len(used)))
    giver, answer = np.unique(used // labels, return_inverse=True)[1], used % labels
    right = np.eye(labels, dtype=np.float32)[answer]
    by_worker = csr_array((np.ones(len(used), np.float32), (giver, np.arange(len(used)))))

    belief = _shares((given @ right + 1e-6) * allowed)
    for last in np.arange(_ROUNDS) == _ROUNDS - 1:
        counts = given.T @ belief  # (worker, answer) x right answer
        seen, crowd = by_worker @ counts, right.T @ counts
        usual = (np.trace(crowd) + 1) / (crowd.sum() + 2)
        hits = by_worker @ np.sum(counts * right, axis=1)
        accuracy = ((hits + _IMAGINED_VOTES * usual) / (seen.sum(1) + _IMAGINED_VOTES))[giver, None]
        slips = _shares((crowd.T + 1 / labels) * (1 - np.eye(labels))).T[answer]
        expected = accuracy * right + (1 - accuracy) * slips
        confusion = (counts + _IMAGINED_PER_ROW * expected) / (seen[giver] + _IMAGINED_PER_ROW)

        score = given @ np.log(confusion, dtype=np.float32) + np.log(belief.mean(0) + 1 / tasks)
        if last:  # tempering sooner would blur the matrices
            score /= 1 + _CORRELATION * (given.sum(1)[:, None] - 1).clip(0)
        by_habit = _shares(np.exp((score - score.max(1, keepdims=True)).clip(-60)) * allowed)
        by_votes = _shares((given @ (right / (1 - accuracy)) + 1e-6) * allowed)
        belief = ((1 - _AMBIGUOUS) * by_habit + _AMBIGUOUS * by_votes).astype(np.float32)
    return belief


def _shares(mass: Floats) -> Floats:
    shares: Floats = mass / (mass @ np.ones(mass.shape[1], mass.dtype))[:, None]
    return shares
