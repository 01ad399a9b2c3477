"""Sort hosts that seem to be in some ring into as few rings as their meetings allow."""

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints, rows_of
from votesift.detect.data.factor_graph import NOT_UNANIMOUS, FactorGraph
from votesift.detect.data.leiden import leiden
from votesift.detect.search.pairs import among, edges_of

_MET_TOO_SELDOM = -1.0  # clusters are one ring unless their meetings speak against it this much
_MOST_PAIRS = 10_000_000  # meetings are enough to see who agrees
_LEAST_AGREEMENTS, _LEAST_AGREED_SHARE = 4, 0.2  # of two clusters' meetings, to be one ring anyway
_LEAST_PLACED = 0.7


def regroup(graph: FactorGraph, ratios: pl.DataFrame, hosts: Ints, copy_rate: float) -> list[Ints]:
    """The groups, the largest first. Hosts with no ally yet are left for the fit to place."""
    place = np.full(graph.data.hosts, -1)
    place[hosts] = np.arange(len(hosts))
    chances = _chances(graph, place >= 0)
    let_go = chances.filter("unanimous").select("a", "b", ratio=0.0)
    [edges] = edges_of(pl.concat([among(ratios, place >= 0), let_go]), [copy_rate])
    a, b = (place[edges[end].to_numpy()] for end in "ab")
    cluster = leiden(len(hosts), a, b, edges["weight"].to_numpy(), np.ones(len(hosts)), 0.0)

    sizes = np.bincount(cluster)
    piece = np.full(len(place), -1)
    piece[hosts] = np.argsort(np.argsort(-sizes, kind="stable"))[cluster]
    ring_of = np.full(len(sizes), -1)
    merged = _merge(graph, piece, int((sizes > 1).sum()), edges, chances)
    ring_of[: len(merged)] = merged
    return [hosts[ring_of[piece[hosts]] == ring] for ring in range(ring_of.max() + 1)]


def covers(groups: list[Ints], hosts: Ints) -> bool:
    """Whether `regroup` placed enough of the hosts for its split to mean something."""
    return sum(map(len, groups)) >= _LEAST_PLACED * len(hosts)


def _merge(
    graph: FactorGraph, piece: Ints, pieces: int, edges: pl.DataFrame, chances: pl.DataFrame
) -> Ints:
    """Each piece joins the best of the rings so far, or else starts one."""
    counted = chances.select(pl.col("a", "b").cast(pl.Int64), pl.col("agreed").cast(float), met=1.0)
    links = pl.concat([edges, counted], how="diagonal").fill_null(0)
    ends = [pl.lit(pl.Series(piece[links[end].to_numpy()])) for end in "ab"]
    links = links.with_columns(a=pl.max_horizontal(ends), b=pl.min_horizontal(ends))
    links = links.filter(pl.col("b") < pl.col("a"), pl.col("a") < pieces).sort("a", "b", "weight")
    cuts = np.searchsorted(links["a"].to_numpy(), np.arange(pieces + 1))
    earlier, columns = links["b"].to_numpy(), links.select("weight", "agreed", "met").to_numpy().T

    ring_of, rings, few = np.full(pieces, -1), 0, graph.data.answers.few
    for current in range(pieces):
        span = slice(cuts[current], cuts[current + 1])
        pull, agreements, met = (
            np.bincount(ring_of[earlier[span]], column[span], rings) for column in columns
        )
        allied = (agreements >= np.maximum(_LEAST_AGREEMENTS, _LEAST_AGREED_SHARE * met)) & (
            not few
        )
        fitting = allied | (pull > (0 if few else _MET_TOO_SELDOM))
        if fitting.any():
            ring_of[current] = np.where(
                fitting, np.where(allied, agreements, pull), -np.inf
            ).argmax()
        else:
            ring_of[current], rings = rings, rings + 1
    return ring_of


def _chances(graph: FactorGraph, chosen: Flags) -> pl.DataFrame:
    """Meetings of chosen hosts that had the majority beside an outsider.

    They `agreed` if no outsider shared their result. The `unanimous` ones have no ratio elsewhere.
    """
    data = graph.data
    present = data.count_by_workunit(chosen[data.host])
    met = (2 * present > data.size) & (present < data.size) & ~graph.repeats
    workunits = np.flatnonzero(met)
    pairs = np.cumsum(present[workunits].astype(np.int64) ** 2)
    rows, place = rows_of(data.start, workunits[pairs < _MOST_PAIRS])
    votes = pl.DataFrame(
        {
            "workunit": place,
            "a": data.host[rows],
            "group": data.group[rows],
            "chosen": chosen[data.host[rows]],
            "unanimous": graph.unanimous.kind[workunits[place]] != NOT_UNANIMOUS,
        }
    )
    votes = votes.with_columns(apart=pl.col("chosen").all().over("workunit", "group")).filter(
        "chosen"
    )
    both = votes.join(votes.select("workunit", b="a", other="group"), "workunit")
    agreed = pl.col("apart") & (pl.col("group") == pl.col("other"))
    return both.filter(pl.col("a") < pl.col("b")).select("a", "b", "unanimous", agreed=agreed)
