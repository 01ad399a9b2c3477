"""Staab and Engel's mechanism (section 5.1), for comparison with the model.

Hosts are vertices, and an edge weighs the Beta mean of its pair's chance to coincide. If modularity
splits the graph in two, the smaller cluster is labelled malicious. Two departures from the paper:
only pairs that met get an edge, and the weight is the mean rather than one minus it, because
modularity reads a weight as closeness and not as distance.

Logs without any ring split in two as well, so a label is no proof.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
lazy import igraph
lazy import leidenalg

from votesift.aggregate import count_pairs
from votesift.tables.votes import VoteLog

Case = Literal["two_clusters", "no_pairs", "one_cluster", "equal_halves", "many_clusters"]


@dataclass(frozen=True)
class PaperClusters:
    labels: NDArray[np.object_]  # by host_ix: "malicious", "honest" or None
    case: Case
    sentence: str  # says which case holds, for the operator


def paper_clusters(log: VoteLog, seed: int = 0) -> PaperClusters:
    """Label the hosts as the paper does. A host that met no other is in no cluster."""
    hosts, cluster = _cluster(log, seed)
    sizes = np.bincount(cluster)
    case, sentence = _read_sizes(sizes.tolist())
    labels = np.full(len(log.hosts), None, dtype=np.object_)
    if case == "two_clusters":
        labels[hosts] = np.where(cluster == sizes.argmin(), "malicious", "honest")
    return PaperClusters(labels, case, sentence)


def _cluster(log: VoteLog, seed: int) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The hosts that met another, and the cluster of each."""

    pairs = count_pairs(log).select("host_a_ix", "host_b_ix", "mean").collect()
    hosts, ends = np.unique(pairs.drop("mean").to_numpy(), return_inverse=True)
    partition = leidenalg.find_partition(
        igraph.Graph(len(hosts), ends.reshape(-1, 2)),
        leidenalg.ModularityVertexPartition,
        weights=pairs["mean"].to_list(),
        seed=seed,
    )
    return hosts, np.array(partition.membership, dtype=np.intp)


def _read_sizes(sizes: list[int]) -> tuple[Case, str]:
    """The cases of the paper's sections 5.1 and 5.2."""
    match sorted(sizes):
        case []:
            return "no_pairs", (
                "No two hosts voted on the same workunit, so there is nothing to cluster and no "
                "host is labelled."
            )
        case [_]:
            return "one_cluster", (
                "The hosts form one cluster, so none is labelled: by the paper, either no host "
                "colludes or all do."
            )
        case [smaller, larger] if smaller == larger:
            return "equal_halves", (
                f"The hosts form two equal halves of {smaller:,}, so none is labelled: the paper "
                "asks for more votes."
            )
        case [smaller, larger]:
            return "two_clusters", (
                f"The hosts form two clusters, of {smaller:,} and {larger:,}, and the paper labels "
                "the smaller one malicious. Logs without a ring split like this too, so its hosts "
                "are only suspect."
            )
        case _:
            return "many_clusters", (
                f"The hosts form more than two clusters ({len(sizes):,}), so none is labelled: by "
                "the paper, there are too few votes, several rings, or colluders that it does not "
                "model."
            )
