"""A fitted ring in words, with counts that a reader can check."""

import numpy as np
import polars as pl

from votesift.detect.data import encounters as met
from votesift.detect.data.factor_graph import FactorGraph
from votesift.detect.inference.em import Fit
from votesift.detect.model.attacks import CHANCES
from votesift.detect.model.parameters import (
    ALONE,
    COMPUTES,
    MAJORITY,
    SITUATIONS,
    UNWITNESSED,
    Rings,
    tripped_anyway,
)
from votesift.tables.findings import Observation, Strategy

_NEARLY_ALWAYS = 0.85
ACTIVE = 0.1  # of its highest activity, from which a group counts as at work in a cell


def needs_majority(rings: Rings, ring: int) -> bool:
    """Whether it goes wrong mainly where it can win, which a bug has no way of knowing."""
    alone = rings.wrong_alone()[ring]
    able = (
        rings.attack[ring, UNWITNESSED]
        * rings.join[ring]
        * (1 - rings.shared_answer[ring, COMPUTES])
    )
    return bool(alone < 0.5 * able)


def describe_strategy(fit: Fit, ring: int, few_answers: bool) -> Strategy:
    rings = fit.model.rings
    attack, join = rings.attack[ring], float(rings.join[ring])
    alone, strong, unwitnessed = attack[[ALONE, MAJORITY, UNWITNESSED]] * join
    if few_answers and not needs_majority(rings, ring):
        name = "shared answer sheet"
        words = (
            f"Members give the answer from one shared source in {strong:.0%} of their votes, and "
            f"that source differs from the likely answer on "
            f"{1 - rings.shared_answer[ring, COMPUTES]:.0%} of the workunits."
        )
    elif not needs_majority(rings, ring):
        name = "unconditional" + " camouflage" * bool(strong < _NEARLY_ALWAYS)
        words = f"Members return a shared wrong result in {strong:.0%} of their votes, win or lose."
    elif strong < 0.2 * unwitnessed:
        name = "unwitnessed"
        words = (
            f"Members return a shared wrong result in {unwitnessed:.0%} of the workunits that they "
            "have to themselves, and seldom beside an outsider."
        )
    else:
        name = "conditional" + " camouflage" * bool(attack[MAJORITY] < _NEARLY_ALWAYS)
        words = (
            f"Members return a shared wrong result in {attack[MAJORITY]:.0%} of the workunits in "
            "which they hold the majority."
        )
        if (lost := alone + (1 - alone) * rings.error[ring]) > 0.05:
            name = "mixed"
            words += f" They are also wrong in {lost:.0%} of the votes that they cannot win."

    chances = fit.expected.ring_counts[ring, :, CHANCES : CHANCES + SITUATIONS].sum(0)
    rates = [round(float(a), 4) if n >= 1 else None for a, n in zip(attack, chances, strict=True)]
    return Strategy(name, words, rates[0], rates[1], rates[2], rates[3], round(join, 4))


def observe(graph: FactorGraph, fit: Fit, seen: pl.DataFrame) -> tuple[Observation, ...]:
    """`seen` holds the group's encounters. Honest hosts are those in no ring, as they voted."""
    data = graph.data
    outside = 1 - fit.membership.sum(1)
    wrong = 1 - fit.profile @ fit.model.null.profiles[:, COMPUTES]
    tripped = tripped_anyway(fit.model.null)[data.cell[seen["workunit"].to_numpy()]]
    rate = float(
        (outside * data.compared) @ wrong / max(outside @ data.compared, 1)
        + tripped.sum() / max(len(tripped), 1)
    )

    observations = []
    if data.answers.few:
        factors = graph.layout.factors
        others = (np.diff(factors.start) - 1)[graph.layout.factor]
        agreement = (
            outside[factors.host]
            @ (factors.group_size - 1)
            / max(outside[factors.host] @ others, 1)
        )
        pairs = int((seen["held"] * (seen["held"] - 1) // 2).sum())
        what = "meetings of two members that ended in the same answer"
        observations.append(
            Observation(what, int(seen["equal_pairs"].sum()), pairs, float(pairs * agreement))
        )
    else:
        several = seen.filter(met.SEVERAL)
        expected = np.sum(rate ** (several["voters"] - several["held"]).to_numpy())
        what = "workunits in which members agreed with each other against every outsider"
        agreed = len(several.filter(met.AGREED_APART))
        observations.append(Observation(what, agreed, len(several), float(expected)))
        alone = seen.filter(met.ALONE)
        what = "workunits that a member lost when it was alone among outsiders"
        observations.append(
            Observation(what, int(alone["lost"].sum()), len(alone), rate * len(alone))
        )

    checked = data.workunit_of(np.flatnonzero(data.checked))
    failed = data.workunit_of(np.flatnonzero((data.checked < 0) & data.accepted))
    carried = seen.filter(pl.col("held") > 1, pl.col("lost") == 0)["workunit"].to_numpy()
    if tried := int(np.isin(carried, checked).sum()):
        what = "spot checks of their accepted results that found them wrong"
        wrong_ones = int(np.isin(carried, failed).sum())
        observations.insert(0, Observation(what, wrong_ones, tried, tried * rate**2))
    return tuple(observation for observation in observations if observation.out_of)
