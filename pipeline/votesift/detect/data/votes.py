"""The log as arrays, with the plain counts that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Floats, Ints, compiled, in_pieces, rows_of, scramble
from votesift.detect.data.labels import Answers, find_answers
from votesift.detect.data.strata import TIME_BINS, Strata, find_strata
from votesift.tables.votes import VoteLog

_DAY = 86_400


@dataclass(frozen=True)
class VoteData:
    start: Ints  # workunit -> its first vote
    # By vote.
    host: Ints
    group: Ints
    accepted: Flags
    comparable: Flags
    build: Ints
    second: Ints  # Unix time; 0 if unknown
    period: Ints  # its day or, in a log without times, a hash of who else voted
    checked: Ints  # 1 if a spot check found it correct, -1 if wrong, else 0
    # By workunit.
    size: Ints
    unanimous: Flags
    cell: Ints
    replica_set: Ints  # a hash of its voters
    # By host.
    votes: Ints
    compared: Ints
    lost: Ints
    opposed: Ints  # its votes that lost, or stood in a tie
    trusted: Flags

    timed: bool
    strata: Strata
    answers: Answers

    @property
    def hosts(self) -> int:
        return len(self.votes)

    def count_by_workunit(self, votes: Flags) -> Ints:
        return np.add.reduceat(votes, self.start[:-1], dtype=np.uint16)

    def product_by_workunit(self, by_host: Floats) -> Floats:
        product = np.empty(len(self.size), np.float32)
        _multiply(self.start, self.host, by_host.astype(np.float32), product)
        return product

    def by_vote(self, by_workunit: np.ndarray) -> np.ndarray:
        return np.repeat(by_workunit, self.size)

    def workunit_of(self, votes: Ints) -> Ints:
        return np.searchsorted(self.start, votes, side="right") - 1


def read_votes(log: VoteLog, checks: pl.DataFrame | None, trusted: Sequence[int]) -> VoteData:
    def column(name: str | pl.Expr) -> np.ndarray:
        values = log.votes.select(name).collect().to_series().to_numpy()
        values.flags.writeable = False  # as some are anyway; a mix would be compiled twice
        return values

    hosts = len(log.hosts)
    start = _starts(column("workunit_ix"))
    size = np.diff(start).astype(np.uint16)
    host, group, accepted = column("host_ix"), column("group"), column("accepted")
    second = column(pl.col("second").fill_null(0))
    checked = _checked_votes(start, group, checks)

    unanimous, replica_set = np.empty(len(size), np.bool_), np.empty(len(size), np.uint64)
    earliest, tokens = np.empty(len(size), np.uint32), scramble(np.arange(hosts))

    def survey(first: int, last: int) -> Ints:
        counts, span = np.zeros((hosts, 4), np.int32), slice(first, last)
        _survey(
            start[first:], host, group, accepted, second, checked, tokens,
            unanimous[span], replica_set[span], earliest[span], counts,
        )  # fmt: skip
        return counts

    counts: Ints = np.stack(in_pieces(start, survey)).sum(0)
    time_bin, timed = _cut_into_bins(earliest), bool(earliest.any())
    build = column("build_ix")
    strata = find_strata(log, build[start[:-1]])
    period = second // _DAY if timed else np.repeat(replica_set.astype(np.uint32), size)
    is_trusted = np.zeros(hosts, np.bool_)
    is_trusted[list(trusted)] = True
    return VoteData(
        start=start,
        host=host,
        group=group,
        accepted=accepted,
        comparable=column("comparable"),
        build=build,
        second=second,
        period=period,
        checked=checked,
        size=size,
        unanimous=unanimous,
        cell=strata.of.astype(np.uint16) * TIME_BINS + time_bin,
        replica_set=replica_set,
        votes=counts[:, 0],
        compared=counts[:, 1],
        lost=counts[:, 2],
        opposed=counts[:, 3],
        trusted=is_trusted,
        timed=timed,
        strata=strata,
        answers=find_answers(log, start, host, accepted, unanimous, strata),
    )


def _starts(workunit: Ints) -> Ints:
    return np.concatenate([[0], np.flatnonzero(workunit[1:] != workunit[:-1]) + 1, [len(workunit)]])


def _checked_votes(start: Ints, group: Ints, checks: pl.DataFrame | None) -> Ints:
    checked = np.zeros(len(group), np.int8)
    if checks is not None:
        rows, place = rows_of(start, checks["workunit_ix"].to_numpy().astype(np.int64))
        meant = group[rows] == checks["group"].to_numpy()[place]
        checked[rows[meant]] = np.where(checks["correct"].to_numpy(), 1, -1)[place[meant]]
    return checked


def _cut_into_bins(earliest: Ints) -> Ints:
    """A workunit is dated by its first vote, as a dispute delays its last."""
    sample = earliest[:: max(1, len(earliest) // 100_000)]
    sample = sample[sample > 0]
    if not len(sample):
        return np.zeros(len(earliest), np.uint8)
    edges = np.quantile(sample, np.linspace(0, 1, TIME_BINS + 1)).astype(np.uint32)
    time_bin = np.empty(len(earliest), np.uint8)
    _count_edges_passed(earliest, edges[1:-1], time_bin)
    return time_bin


@compiled
def _count_edges_passed(times: Ints, edges: Ints, passed: Ints) -> None:
    # Comparing with every edge vectorises, and so beats a binary search.
    for row in range(len(times)):
        count = 0
        for edge in range(len(edges)):
            count += times[row] >= edges[edge]
        passed[row] = count


@compiled
def _multiply(start: Ints, host: Ints, by_host: Floats, product: Floats) -> None:
    for workunit in range(len(product)):
        value = 1.0
        for vote in range(start[workunit], start[workunit + 1]):
            value *= by_host[host[vote]]
        product[workunit] = min(value, 1e30)


@compiled
def _survey(
    start: Ints,
    host: Ints,
    group: Ints,
    accepted: Flags,
    second: Ints,
    checked: Ints,
    tokens: Ints,
    unanimous: Flags,
    replica_set: Ints,
    earliest: Ints,
    counts: Ints,
) -> None:
    for workunit in range(len(unanimous)):
        begin, end = start[workunit], start[workunit + 1]
        same, decided, voters, first = True, False, np.uint64(0), second[begin]
        for vote in range(begin, end):
            same &= group[vote] == group[begin]
            decided |= accepted[vote]
            voters += tokens[host[vote]]
            if second[vote] and (second[vote] < first or not first):
                first = second[vote]
        unanimous[workunit], replica_set[workunit], earliest[workunit] = same, voters, first
        for vote in range(begin, end):
            counts[host[vote], 0] += 1
            counts[host[vote], 1] += end - begin > 1 or checked[vote] != 0
            counts[host[vote], 2] += decided and not accepted[vote]
            counts[host[vote], 3] += not same and not accepted[vote]
