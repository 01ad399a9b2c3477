"""For each pair of voters in a poll: how much better copying would explain their two votes."""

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
from votesift.detect.data.factor_graph import Evidence
from votesift.detect.data.layout import SLOTS, UNSEEN, Polls
from votesift.detect.inference.em import Fit, explained_polls
from votesift.detect.model.latent_states import (
    Readings,
    Tables,
    make_readings,
    make_tables,
    read_poll,
)
from votesift.detect.model.parameters import Rings, World

_PAIRS_PER_VOTE, _LEAST_PAIRS = 2, 3_000_000  # beyond this budget, a sample of the polls is used
_RARE_COINCIDENCE = 0.003
_MOST_PER_MEETING = 12.0  # no single workunit makes a ring


def pair_ratios(evidence: Evidence, fit: Fit) -> pl.DataFrame:
    """One row for each meeting in a poll: hosts `a` < `b`, and the likelihood `ratio`.

    The ratio compares two hosts that copy one answer, right or wrong, with the same hosts under the
    fit, given the poll's other votes. It is 0 for unequal answers.
    """
    polls = evidence.polled.polls
    voters = np.diff(polls.start)
    pairs = voters * (voters - 1) // 2 * ~explained_polls(evidence, fit)
    budget = max(_PAIRS_PER_VOTE * len(polls.host), _LEAST_PAIRS)
    pairs *= scramble(np.arange(len(pairs))) / 2.0**64 * pairs.sum() < budget
    start = starts_of(pairs)
    ends, ratio = np.empty((2, start[-1]), np.uint32), np.empty(start[-1])

    # A ring that is not yet in the model has taught it that slips coincide. Forget that here.
    world = fit.model.world
    world = world._replace(coincidence=min(world.coincidence, _RARE_COINCIDENCE))
    rings = fit.model.rings
    tables = make_tables(world, rings)

    def work(first: int, last: int) -> None:
        readings = make_readings(len(world.truth))
        _compare(polls, first, last, world, rings, tables, fit.cavity, readings, start, ends, ratio)

    in_pieces(polls.start, work)
    return pl.DataFrame({"a": ends[0], "b": ends[1], "ratio": ratio})


@compiled
def _compare(
    polls: Polls,
    first: int,
    last: int,
    world: World,
    rings: Rings,
    tables: Tables,
    cavity: Floats,
    readings: Readings,
    start: Ints,
    ends: Ints,
    ratio: Floats,
) -> None:
    for poll in range(first, last):
        pair, begin, end = start[poll], polls.start[poll], polls.start[poll + 1]
        if pair == start[poll + 1]:
            continue
        count = read_poll(polls, poll, world, rings, tables, cavity, readings)
        for one in range(begin, end):
            slot = polls.slot[one]
            for other in range(one + 1, end):
                ends[0, pair] = min(polls.host[one], polls.host[other])
                ends[1, pair] = max(polls.host[one], polls.host[other])
                ratio[pair] = slot == UNSEEN and polls.slot[other] == UNSEEN
                if slot < SLOTS and polls.slot[other] == slot:
                    copied, independent = 0.0, 1e-300
                    for reading in range(count):
                        correct, weight = readings.correct[reading], readings.weight[reading]
                        sheet = (
                            1.0 if correct == slot else readings.slip_to[correct, polls.label[one]]
                        )
                        both = (
                            readings.likelihood[reading, one - begin]
                            * readings.likelihood[reading, other - begin]
                        )
                        copied += 0.5 * sheet * weight / (both + 1e-300)
                        independent += weight
                    ratio[pair] = copied / independent
                pair += 1


def among(ratios: pl.DataFrame, chosen: Flags) -> pl.DataFrame:
    """The meetings of two chosen hosts."""
    return ratios.filter(chosen[ratios["a"].to_numpy()] & chosen[ratios["b"].to_numpy()])


def edges_of(ratios: pl.DataFrame, rates: Sequence[float]) -> list[pl.DataFrame]:
    """Each pair's log likelihood ratio for acting together in these shares of its meetings."""

    def weight(rate: float) -> pl.Expr:
        gain = (1 - rate + rate * pl.col("ratio")).log().clip(upper_bound=_MOST_PER_MEETING)
        return (gain * 1000).round().alias(str(rate))  # whole thousandths add up alike in any order

    pair = pl.col("a").cast(pl.Int64) * 2**32 + pl.col("b")
    sums = ratios.select(*map(weight, rates), pair=pair).group_by("pair").sum().sort("pair")
    ends = {"a": sums["pair"] // 2**32, "b": sums["pair"] % 2**32}
    return [pl.DataFrame(ends | {"weight": sums[str(rate)] / 1000}) for rate in rates]
