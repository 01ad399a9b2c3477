"""Whether shared hardware or software explains a group better than a plot does."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Floats, Ints
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.traits import TRAITS, Setups
from votesift.detect.inference.em import Fit

_STRAYS = 0.25  # of a fault's agreements may seem to take in a host without the trait
_LEAST_EXCESS = 0.1  # of the group's wrong results, beyond the trait's share of the votes
EXPLAINS, _LEAST_REACH = 0.5, 0.15  # shares of the hosts with the trait that are in the group
_LEAST_CONTRAST = 3.0
_CHANCE_COST = 5.0  # log odds; several traits are tried
_ENOUGH_VOTES = 10  # a host with fewer counts in part, as it may not have shown the fault yet


@dataclass(frozen=True)
class Trait:
    description: str  # such as "platform arm"
    reach: float  # the share of its hosts that are in the group
    carried: Flags  # by vote


def find_trait(setups: Setups, graph: FactorGraph, fit: Fit, ring: int) -> Trait | None:
    """The trait that best tells some of the ring's members from other hosts, beyond chance."""
    if not setups.differ:
        return None
    layout, table = graph.layout, setups.table
    votes = np.flatnonzero((fit.posteriors.faked_by == ring) & (fit.posteriors.faked > 0.5))
    setup = setups.of(layout.factors.host[votes], setups.build[layout.row[votes]])
    fakes = np.bincount(setup, fit.posteriors.faked[votes], len(table)).astype(np.float64)
    belief, prior = fit.membership[:, ring].clip(1e-9, 1 - 1e-9), fit.model.rings.prior[ring]
    odds = belief / (1 - belief) * (1 - prior) / prior
    for _, description, reach, carriers in sorted(
        _candidates(table, odds, fakes), key=lambda candidate: -candidate[0]
    ):
        if not _agree_across(layout.factor[votes], carriers[setup]):
            carried = carriers[setups.of(graph.data.host, setups.build)]
            return Trait(description, reach, carried)
    return None


def _agree_across(factor: Ints, carries: Flags) -> bool:
    """Whether hosts with and without a trait fake together, as no fault of it would make them."""
    voters, carriers = np.bincount(factor), np.bincount(factor, carries)
    pairs, mixed = np.sum(voters * (voters - 1)) / 2, carriers @ (voters - carriers)
    as_one_ring = 2 * carries.mean() * (1 - carries.mean()) * pairs
    return bool(mixed > max(0.6 * as_one_ring, _STRAYS * pairs, 3))


def _candidates(
    table: pl.DataFrame, odds: Floats, fakes: Floats
) -> Iterator[tuple[float, str, float, Flags]]:
    """`odds` is each host's likelihood ratio for being a member, and `fakes` is by setup."""
    host, votes = table["host_ix"].to_numpy(), table["votes"].to_numpy()
    weight = votes.clip(max=_ENOUGH_VOTES) / _ENOUGH_VOTES
    present = np.bincount(host, weight, len(odds)).clip(max=1)
    for name in TRAITS:
        value = table[name].rank("dense").fill_null(0).to_numpy().astype(np.int64)
        faked = np.bincount(value, fakes)
        rate = faked / np.bincount(value, votes).clip(1)
        excess = faked - faked.sum() * np.bincount(value, votes) / votes.sum()
        excess[0] = 0
        leading = np.arange(len(excess)) == excess.argmax()
        alike = (excess > 0.02 * faked.sum()) & (rate > 0.2 * rate[leading])
        for chosen in (leading, alike) if alike.sum() > 1 else (leading,):
            if excess[chosen].sum() <= _LEAST_EXCESS * faked.sum():
                continue
            carriers = chosen[value]
            has = np.bincount(host, weight * carriers, len(odds)).clip(max=1)
            lacks = present * (has == 0)
            (inside, with_it), (outside, without) = _share(has, odds), _share(lacks, odds)
            gain = with_it + without - _share(has + lacks, odds)[1]
            gain -= chosen.sum() * np.log(len(chosen) - 1)
            # That most hosts have a trait, and few of them are in the group, hints at nothing.
            least = EXPLAINS if has.sum() > 1.5 * lacks.sum() else _LEAST_REACH
            if gain > _CHANCE_COST and inside > max(_LEAST_CONTRAST * outside, least):
                values = sorted(table[name].filter(carriers).unique())
                more = f" and {len(values) - 3} more" if len(values) > 3 else ""
                yield gain, f"{name} {', '.join(values[:3])}{more}", inside, carriers


def _share(weight: Floats, odds: Floats) -> tuple[float, float]:
    """The likeliest share of members among these hosts, and its log likelihood."""
    weight, lift = weight[weight > 0], odds[weight > 0] - 1
    low, high = 0.0, 1.0
    for _ in range(14):
        share = (low + high) / 2
        low, high = (share, high) if weight @ (lift / (1 + share * lift)) > 0 else (low, share)
    return share, float(weight @ np.log1p(share * lift))
