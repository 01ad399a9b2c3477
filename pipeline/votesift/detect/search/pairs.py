"""For each pair of voters in a factor: how much better copying would explain their two votes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from votesift.detect.data.arrays import (
    Flags,
    Floats,
    Ints,
    compiled,
    in_pieces,
    scramble,
    starts_of,
)
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.data.layout import CLASSES, UNSEEN, Factors
from votesift.detect.inference.em import Fit, explained_factors
from votesift.detect.model.latent_states import (
    LatentStates,
    Tables,
    list_states,
    make_states,
    make_tables,
)
from votesift.detect.model.parameters import Faults, NullParameters, Rings

_PAIRS_PER_VOTE, _LEAST_PAIRS = 2, 3_000_000  # beyond this budget, a sample of the factors is used
_RARE_COINCIDENCE = 0.003
_MOST_PER_MEETING = 12.0  # no single workunit makes a ring


def pair_ratios(graph: FactorGraph, fit: Fit) -> pl.DataFrame:
    """One row for each meeting in a factor: hosts `a` < `b`, and the likelihood `ratio`.

    The ratio compares two hosts that copy one answer, right or wrong, with the same hosts under the
    fit, given the factor's other votes. It is 0 for unequal answers.
    """
    factors = graph.layout.factors
    voters = np.diff(factors.start)
    pairs = voters * (voters - 1) // 2 * ~explained_factors(graph, fit)
    budget = max(_PAIRS_PER_VOTE * len(factors.host), _LEAST_PAIRS)
    pairs *= scramble(np.arange(len(pairs))) / 2.0**64 * pairs.sum() < budget
    start = starts_of(pairs)
    ends, ratio = np.empty((2, start[-1]), np.uint32), np.empty(start[-1])

    # A ring that is not yet in the model has taught it that errors coincide. Forget that here.
    null = fit.model.null.with_rare_coincidence(_RARE_COINCIDENCE)
    rings, faults = fit.model.rings, fit.model.faults
    tables = make_tables(null, rings, fit.model.seats)

    def work(first: int, last: int) -> None:
        states = make_states(len(null.confusion))
        _compare(
            factors, first, last, null, rings, faults, tables, fit.cavity, states,
            start, ends, ratio,
        )  # fmt: skip

    in_pieces(factors.start, work)
    return pl.DataFrame({"a": ends[0], "b": ends[1], "ratio": ratio})


@compiled
def _compare(
    factors: Factors,
    first: int,
    last: int,
    null: NullParameters,
    rings: Rings,
    faults: Faults,
    tables: Tables,
    cavity: Floats,
    states: LatentStates,
    start: Ints,
    ends: Ints,
    ratio: Floats,
) -> None:
    for factor in range(first, last):
        pair, begin, end = start[factor], factors.start[factor], factors.start[factor + 1]
        if pair == start[factor + 1]:
            continue
        count = list_states(factors, factor, null, rings, faults, tables, cavity, states)
        for one in range(begin, end):
            result_class = factors.result_class[one]
            for other in range(one + 1, end):
                ends[0, pair] = min(factors.host[one], factors.host[other])
                ends[1, pair] = max(factors.host[one], factors.host[other])
                ratio[pair] = result_class == UNSEEN and factors.result_class[other] == UNSEEN
                if result_class < CLASSES and factors.result_class[other] == result_class:
                    copied, independent = 0.0, 1e-300
                    for state in range(count):
                        correct, weight = states.correct[state], states.weight[state]
                        shared_answer = (
                            1.0
                            if correct == result_class
                            else states.error_to[correct, factors.label[one]]
                        )
                        both = (
                            states.likelihood[state, one - begin]
                            * states.likelihood[state, other - begin]
                        )
                        copied += 0.5 * shared_answer * weight / (both + 1e-300)
                        independent += weight
                    ratio[pair] = copied / independent
                pair += 1


def among(ratios: pl.DataFrame, chosen: Flags) -> pl.DataFrame:
    """The meetings of two chosen hosts."""
    return ratios.filter(chosen[ratios["a"].to_numpy()] & chosen[ratios["b"].to_numpy()])


def edges_of(ratios: pl.DataFrame, rates: Sequence[float]) -> list[pl.DataFrame]:
    """Each pair's log likelihood ratio for acting together in these shares of its meetings."""
    pair = ratios["a"].to_numpy().astype(np.int64) << 32 | ratios["b"].to_numpy()
    order = np.argsort(pair)
    pair, ratio = pair[order], ratios["ratio"].to_numpy()[order].clip(max=1e30).astype(np.float32)
    first = np.flatnonzero(np.diff(pair, prepend=-1))
    edges = pl.DataFrame({"a": pair[first] >> 32, "b": pair[first] & 0xFFFFFFFF})

    def weight(rate: float) -> Floats:
        gain = np.log(1 - rate + rate * ratio).clip(max=_MOST_PER_MEETING)
        # Whole thousandths add up alike in any order.
        sums: Floats = np.add.reduceat(np.rint(gain * 1000), first, dtype=np.float64)
        return sums / 1000

    return [edges.with_columns(weight=weight(rate)) for rate in rates]
