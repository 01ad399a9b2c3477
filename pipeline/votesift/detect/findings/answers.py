"""Among few possible answers: the best one for each task, and each vote's chance of being right."""

import dataframely as dy
import numpy as np
import polars as pl

from votesift.detect.data.arrays import Floats
from votesift.detect.data.votes import VoteData
from votesift.detect.findings.groups import GroupFinding
from votesift.detect.inference.consensus import consensus
from votesift.tables.findings import Answers
from votesift.tables.votes import VoteLog


def chances_of_votes(data: VoteData, findings: list[GroupFinding]) -> Floats:
    """By vote. The members of a group that may copy share one voice on each task."""
    task, label, rare = (
        data.by_vote(np.arange(len(data.size))),
        data.answers.label,
        data.answers.count,
    )
    weight = np.ones(len(task))
    for finding in findings:
        if finding.group.kind != "shared_fault" and finding.intent:
            member = (finding.membership > 0.5)[data.host]
            weight[member] /= data.count_by_workunit(member)[task[member]]

    allowed = np.ones((len(data.size), rare + 1), np.float32)
    right, wrong = data.checked > 0, (data.checked < 0) & (label != rare)
    allowed[task[wrong], label[wrong]] = allowed[task[right]] = 0
    allowed[task[right], label[right]] = 1
    chance: Floats = consensus(task, data.host, label, weight, allowed)[task, label].astype(
        np.float64
    )

    # Rare answers were weighed as one label, which they divide by their votes.
    rows = np.flatnonzero(label == rare)
    _, place, size = np.unique(task[rows] << 16 | data.group[rows], False, True, True)
    chance[rows] *= size[place] / np.bincount(task[rows])[task[rows]]
    return np.where(data.checked == 0, chance, data.checked > 0)


def best_answers(log: VoteLog, data: VoteData, chance: Floats) -> dy.DataFrame[Answers]:
    best = np.maximum.reduceat(chance, data.start[:-1])
    rows = np.flatnonzero(chance == data.by_vote(best))
    first = rows[np.searchsorted(rows, data.start[:-1])]
    result = log.votes.select(pl.col("result").gather(first)).collect().to_series()
    tasks = log.workunits.select("workunit_ix", "workunit").collect()
    return Answers.cast(tasks.with_columns(result, p_right=best.clip(0, 1)).drop_nulls("result"))
