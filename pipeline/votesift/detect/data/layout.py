"""Workunits laid out for the full likelihood, which weighs every way to read their split."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Flags, Floats, Ints, rows_of, scramble, starts_of
from votesift.detect.data.votes import Ballots

MOST_VOTERS = 128  # a larger workunit is dealt into panels, each weighed as a poll of its own
SLOTS = 5  # the largest groups of a poll: only these can be its correct or its faked result
UNSEEN = SLOTS  # a result that nobody gave, or that a loser gave who cannot be compared
MINOR = SLOTS + 1  # a group too small for a slot: a failure in every reading
_SAMPLE = 500_000  # workunits are enough to show the planned sizes


class Polls(NamedTuple):
    start: Ints  # poll -> its first vote
    # By vote.
    host: Ints
    slot: Ints
    group_size: Ints
    label: Ints
    habitual: Flags  # the host's favourite answer
    # By poll.
    slots: Ints  # how many are in use
    ruled_out: Ints  # one bit for each slot that a spot check found wrong
    era: Ints
    planned: Floats  # chance that it was sent out at this size, rather than grew in a dispute


@dataclass(frozen=True)
class Polled:
    """Polls, and where they came from."""

    polls: Polls
    workunit: Ints  # by poll
    row: Ints  # by vote: its row in the ballots
    poll: Ints  # by vote


def lay_out(ballots: Ballots, workunits: Ints) -> Polled:
    row, poll, workunit = _deal_panels(ballots, workunits)
    start = starts_of(np.bincount(poll, minlength=len(workunit)))
    checked = ballots.checked[row]
    unseen = ~ballots.comparable[row] & (checked == 0)

    key = poll << 16 | ballots.group[row]
    _, first, group, size = np.unique(key, True, True, True)
    standing = size + 0.5 * ballots.accepted[row[first]] + MOST_VOTERS * (checked[first] > 0)
    standing[unseen[first]] = 0
    order = np.argsort(poll[first] * (4.0 * MOST_VOTERS) - standing, kind="stable")
    groups = np.bincount(poll[first], minlength=len(workunit))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - starts_of(groups)[poll[first]]
    slot = np.where(unseen, UNSEEN, np.where(rank[group] < SLOTS, rank[group], MINOR))

    slots = np.bincount(poll[first][~unseen[first]], minlength=len(workunit)).clip(max=SLOTS)
    ruled_out = np.zeros(len(workunit), np.uint8)
    bits = np.where(checked > 0, ~(1 << slot), 1 << slot).astype(np.uint8)
    np.bitwise_or.at(ruled_out, poll[checked != 0], bits[checked != 0])

    answers, host = ballots.answers, ballots.host[row]
    label = np.where(unseen, answers.count, answers.label[row]).astype(np.int8)
    planned = planned_by_size(ballots)[ballots.size[workunit]]
    polls = Polls(
        start=start,
        host=host,
        slot=slot.astype(np.int8),
        group_size=size[group].astype(np.int16),
        label=label,
        habitual=label == answers.favourite[host],
        slots=slots.astype(np.int8),
        ruled_out=ruled_out,
        era=ballots.era[workunit],
        planned=np.where(ballots.unanimous[workunit], 1.0, planned),
    )
    return Polled(polls, workunit, row, poll)


def _deal_panels(ballots: Ballots, workunits: Ints) -> tuple[Ints, Ints, Ints]:
    row, place = rows_of(ballots.start, workunits)
    panels = -(-ballots.size[workunits].astype(np.int64) // MOST_VOTERS)
    if not (panels > 1).any():
        return row, place, workunits
    shuffled = np.lexsort((scramble(row), place))
    poll = starts_of(panels)[place] + np.arange(len(row)) % panels[place]
    order = np.argsort(poll, kind="stable")
    return row[shuffled][order], poll[order], np.repeat(workunits, panels)


def planned_by_size(ballots: Ballots) -> Floats:
    """A project that adds replicas until two agree hands a majority to the winners of any dispute.

    That must not pass for a ring's majority. Unanimous workunits show the sizes that were planned.
    """
    every = max(1, len(ballots.size) // _SAMPLE)
    sizes = ballots.size[::every][ballots.unanimous[::every]]
    planned = np.bincount(sizes, minlength=int(ballots.size.max()) + 2) + 0.0
    planned[:2] = 0
    if ballots.answers.few:
        return np.ones(len(planned))
    share: Floats = (planned + 0.1) / (planned.cumsum() + 0.1)
    return share
