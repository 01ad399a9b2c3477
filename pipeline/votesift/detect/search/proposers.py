"""Candidate rings: Leiden clusters of hosts that agree more than the fitted model expects."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints, meanwhile
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.leiden import dense_clusters
from votesift.detect.hypotheses.sides import is_cleared
from votesift.detect.inference.em import Fit, chance_of_being_faulty
from votesift.detect.search.frequent_winners import frequent_winners
from votesift.detect.search.hunches import agreeing_failures, often_wrong
from votesift.detect.search.pairs import edges_of, pair_ratios
from votesift.detect.search.regroup import covers, regroup

_COPY_RATES = (0.7, 0.12, 0.02)  # shares of a pair's meetings in which it might act together
_LEAST_SKETCH_GAIN, _NOISE_PER_HOST, _LEAST_GAIN_EACH = 2.0, 1e-4, 0.12
_FEW_FAULTY = 0.15  # of the hosts
_LEAST_PIECE = 0.05  # of the largest; a smaller one is noise, or can wait for the next round
_MANY_LOSING = 0.2  # of the votes


class _Clusters(NamedTuple):
    gain: float  # in log likelihood
    hosts: Ints
    copy_rate: float  # at which they explain the most


_NO_CLUSTERS = _Clusters(0.0, np.zeros(0, np.int64), _COPY_RATES[0])


class Proposer:
    """Offers candidates until one is taken, and remembers which have failed."""

    def __init__(self, graph: FactorGraph, ringless_ratios: pl.DataFrame) -> None:
        self._evidence, self._ringless_ratios = graph, ringless_ratios
        self._failed: list[tuple[Ints, int]] = []  # hosts, and in how many groups
        self.copy_rate = _COPY_RATES[0]  # the lowest that a candidate has needed

    def propose(self, fit: Fit) -> Iterator[list[Ints]]:
        """Each candidate is some groups of hosts. Asking for the next says that it failed."""
        for seeds in self._candidates(fit):
            hosts = np.concatenate([np.zeros(0, np.int64), *seeds])
            alike = (old for old, groups in self._failed if (groups > 1) == (len(seeds) > 1))
            if len(hosts) > 1 and all(np.isin(hosts, old).mean() < 0.7 for old in alike):
                yield seeds
                self._failed.append((hosts, len(seeds)))

    def _candidates(self, fit: Fit) -> Iterator[list[Ints]]:
        graph, data = self._evidence, self._evidence.data
        ratios = pair_ratios(graph, fit) if fit.rings else self._ringless_ratios
        free = ~data.trusted & (fit.membership.sum(1) < 0.5)
        # A ring that also loses votes passes for faulty hosts, so those are searched on their own
        # too: fewer agreements are needed to pick a ring from so few.
        faulty = free & often_wrong(graph, fit)
        # A ring with most of the votes is the reverse: it makes everybody else look faulty.
        losing = chance_of_being_faulty(fit)
        majority: list[Ints] = [np.flatnonzero(free & (losing < 0.5))]
        if is_cleared(graph, losing) and not data.answers.few:
            yield majority

        sketch = meanwhile(frequent_winners, graph, fit, ~free)
        among_all, among_faulty = _cluster(graph, ratios, (free, faulty))
        clusters = max(among_all, among_faulty, key=lambda found: found.gain)

        gain, winners = sketch.result()
        promising = gain > _LEAST_SKETCH_GAIN + _NOISE_PER_HOST * data.hosts
        if promising and gain > clusters.gain:
            # Honest voters who lose together cluster too, so they would make the worse start.
            rare = faulty.sum() < _FEW_FAULTY * data.hosts
            others = np.setdiff1d(among_faulty.hosts, winners) if rare else _NO_CLUSTERS.hosts
            rings = self._groups(clusters._replace(hosts=winners))
            rings = [ring for ring in rings if len(ring) > _LEAST_PIECE * len(rings[0])]
            rings = rings if covers(rings, winners) else [winners]
            yield [*rings, *self._groups(among_faulty._replace(hosts=others))]
        yield self._groups(clusters)
        # As one ring, winners who each add so little would not pay for their misfit.
        if promising and gain > _LEAST_GAIN_EACH * len(winners):
            self.copy_rate = min(self.copy_rate, _COPY_RATES[1])
            yield [winners]
        if not data.answers.few:
            yield [agreeing_failures(graph, fit, ratios, faulty)]
            if not fit.rings and data.votes @ losing > _MANY_LOSING * len(data.host):
                yield majority
        if len(clusters.hosts):
            free[clusters.hosts] = False
            rest = _cluster(graph, ratios, (free, faulty & free))
            yield self._groups(max(rest, key=lambda found: found.gain))

    def _groups(self, clusters: _Clusters) -> list[Ints]:
        if len(clusters.hosts) < 2:
            return []
        self.copy_rate = min(self.copy_rate, clusters.copy_rate)
        return regroup(self._evidence, self._ringless_ratios, clusters.hosts, clusters.copy_rate)


def _cluster(graph: FactorGraph, ratios: pl.DataFrame, pools: tuple[Flags, ...]) -> list[_Clusters]:
    """The best clusters in each pool of hosts."""
    votes, meetings = graph.unanimous_counts.activity()
    best = [_NO_CLUSTERS] * len(pools)
    for rate, edges in zip(_COPY_RATES, edges_of(ratios, _COPY_RATES), strict=True):
        for place, pool in enumerate(pools):
            found = dense_clusters(edges, pool, votes, -np.log1p(-rate) * meetings)
            if (gain := sum(gain for gain, _ in found)) > best[place].gain:
                best[place] = _Clusters(gain, np.concatenate([hosts for _, hosts in found]), rate)
    return best
