"""Leiden on graphs of hosts whose edges are log likelihood ratios."""

import random

import igraph
import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Floats, Ints

_LEAST_STRENGTH = 0.5  # a host with no edge above this is left out of the graph
# A larger graph only adds pairs that met by chance.
_MOST_NODES, _HOSTS_PER_NODE, _MOST_EDGES = 2_500, 40, 60_000


def leiden(nodes: int, a: Ints, b: Ints, weight: Floats, load: Floats, resolution: float) -> Ints:
    """Maximise the weight inside clusters, less `resolution` times the loads of each pair in one.

    This is the constant Potts model, which takes negative weights, as modularity does not.
    """
    igraph.set_random_number_generator(random.Random(0))
    try:
        clusters = igraph.Graph(nodes, zip(a.tolist(), b.tolist(), strict=True)).community_leiden(
            "CPM", weight.tolist(), resolution, n_iterations=3, node_weights=load.tolist()
        )
    finally:
        igraph.set_random_number_generator(random)
    return np.array(clusters.membership)


def dense_clusters(
    edges: pl.DataFrame, pool: Flags, votes: Floats, resolution: float
) -> list[tuple[float, Ints]]:
    """Clusters with their gains, best first. A gain allows for having been picked from the `pool`.

    `edges` has hosts `a` and `b` and a `weight`. Each pair in a cluster costs `resolution` times
    the product of its `votes`, which stands for the meetings that are not edges.
    """
    a, b, weight = (edges[name].to_numpy() for name in ("a", "b", "weight"))
    strong = weight - resolution * votes[a] * votes[b] > _LEAST_STRENGTH
    strong &= pool[a] & pool[b]
    hosts = _best_connected(a[strong], b[strong], weight[strong], votes * pool)
    if not len(hosts):
        return []
    rank = np.full(len(votes), len(hosts))
    rank[hosts] = np.arange(len(hosts))
    needs = np.maximum(rank[a], rank[b])
    room = np.searchsorted(
        np.bincount(needs, minlength=len(hosts))[: len(hosts)].cumsum(), _MOST_EDGES
    )
    hosts, kept = np.sort(hosts[:room]), needs < room
    place = np.full(len(votes), -1)
    place[hosts] = np.arange(len(hosts))
    a, b, weight, load = place[a[kept]], place[b[kept]], weight[kept], votes[hosts]
    cluster = leiden(len(hosts), a, b, weight, load, resolution)

    size = np.bincount(cluster)
    gain = np.bincount(cluster[a], weight * (cluster[a] == cluster[b]), len(size))
    gain -= resolution / 2 * (np.bincount(cluster, load) ** 2 - np.bincount(cluster, load**2))
    share = size / (pool.sum() + 1)
    gain += size * np.log(share) + (pool.sum() - size) * np.log1p(-share)
    worthwhile = np.flatnonzero((size > 1) & (gain > 0))
    ranked = worthwhile[np.argsort(-gain[worthwhile], kind="stable")]
    return [(float(gain[chosen]), hosts[cluster == chosen]) for chosen in ranked]


def _best_connected(a: Ints, b: Ints, weight: Floats, votes: Floats) -> Ints:
    """The hosts with edges, those with the most beyond their due first."""
    strength = np.bincount(a, weight, len(votes)) + np.bincount(b, weight, len(votes))
    hosts, most = np.flatnonzero(strength), max(_MOST_NODES, len(votes) // _HOSTS_PER_NODE)
    if not len(hosts):
        return hosts
    due = votes[hosts] * strength.sum() / max(float(votes.sum()), 1)
    excess = (strength[hosts] - due) / np.sqrt(due + weight.mean())
    return hosts[np.argsort(-excess, kind="stable")[:most]]
