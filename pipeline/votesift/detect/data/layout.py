"""Workunits laid out for the full likelihood, which weighs every way to read their split."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints, rows_of, scramble, starts_of
from votesift.detect.data.votes import VoteData

MOST_VOTERS = 128  # a larger workunit is dealt into panels, each weighed as a factor of its own
CLASSES = 5  # the largest groups of a factor: only these can be its correct or its faked result
UNSEEN = CLASSES  # a result that nobody gave, or that a loser gave who cannot be compared
MINOR = CLASSES + 1  # a group too small for a result class: a failure in every latent state
_SAMPLE = 500_000  # workunits are enough to show the planned sizes


class Factors(NamedTuple):
    start: Ints  # factor -> its first vote
    # By vote.
    host: Ints
    build: Ints
    result_class: Ints
    group_size: Ints
    label: Ints
    habitual: Flags  # the host's favourite answer
    # By factor.
    classes: Ints  # how many are in use
    ruled_out: Ints  # one bit for each result class that a spot check found wrong
    stratum: Ints
    cell: Ints
    planned: Floats  # chance that it was sent out at this size, rather than grew in a dispute


@dataclass(frozen=True)
class Layout:
    """Factors, and where they came from."""

    factors: Factors
    workunit: Ints  # by factor
    row: Ints  # by vote: its row in the votes
    factor: Ints  # by vote


def lay_out(data: VoteData, workunits: Ints) -> Layout:
    row, factor, workunit = _deal_panels(data, workunits)
    start = starts_of(np.bincount(factor, minlength=len(workunit)))
    checked = data.checked[row]
    unseen = ~data.comparable[row] & (checked == 0)
    # Losers as many as the winners cannot all have agreed, or they would not have lost.
    losers, winners = (
        np.bincount(factor, it, len(workunit)) for it in (unseen, data.accepted[row])
    )
    unseen &= (losers < winners)[factor]

    key = factor << 16 | data.group[row]
    _, first, group, size = np.unique(key, True, True, True)
    standing = size + 0.5 * data.accepted[row[first]] + MOST_VOTERS * (checked[first] > 0)
    standing[unseen[first]] = 0
    order = np.argsort(factor[first] * (4.0 * MOST_VOTERS) - standing, kind="stable")
    groups = np.bincount(factor[first], minlength=len(workunit))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - starts_of(groups)[factor[first]]
    result_class = np.where(unseen, UNSEEN, np.where(rank[group] < CLASSES, rank[group], MINOR))

    classes = np.bincount(factor[first][~unseen[first]], minlength=len(workunit)).clip(max=CLASSES)
    ruled_out = np.zeros(len(workunit), np.uint8)
    bits = np.where(checked > 0, ~(1 << result_class), 1 << result_class).astype(np.uint8)
    np.bitwise_or.at(ruled_out, factor[checked != 0], bits[checked != 0])

    answers, host = data.answers, data.host[row]
    label = np.where(unseen, answers.count, answers.label[row]).astype(np.int8)
    planned = planned_by_size(data)[data.strata.of[workunit], data.size[workunit]]
    factors = Factors(
        start=start,
        host=host,
        build=data.build[row],
        result_class=result_class.astype(np.int8),
        group_size=size[group].astype(np.int16),
        label=label,
        habitual=label == answers.favourite[host],
        classes=classes.astype(np.int8),
        ruled_out=ruled_out,
        stratum=data.strata.of[workunit],
        cell=data.cell[workunit],
        planned=np.where(data.unanimous[workunit], 1.0, planned),
    )
    return Layout(factors, workunit, row, factor)


def _deal_panels(data: VoteData, workunits: Ints) -> tuple[Ints, Ints, Ints]:
    row, place = rows_of(data.start, workunits)
    panels = -(-data.size[workunits].astype(np.int64) // MOST_VOTERS)
    if not (panels > 1).any():
        return row, place, workunits
    shuffled = np.lexsort((scramble(row), place))
    factor = starts_of(panels)[place] + np.arange(len(row)) % panels[place]
    order = np.argsort(factor, kind="stable")
    return row[shuffled][order], factor[order], np.repeat(workunits, panels)


def planned_by_size(data: VoteData) -> Floats:
    """Stratum x voters: the chance that a disputed workunit was sent out at this size.

    A project that adds replicas until two agree hands a majority to the winners of any dispute.
    That must not pass for a ring's majority. Unanimous workunits show the sizes that were planned.
    """
    every = max(1, len(data.size) // _SAMPLE)
    planned = np.zeros((data.strata.count, int(data.size.max()) + 2))
    if data.answers.few:
        return planned + 1
    np.add.at(planned, (data.strata.of[::every], data.size[::every]), data.unanimous[::every] + 0.0)
    planned[:, :2] = 0
    share: Floats = (planned + 0.1) / (planned.cumsum(1) + 0.1)
    return share
