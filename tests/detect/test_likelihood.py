"""The factorised likelihood of a workunit, against an enumeration of all that could happen."""

import math
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated import log_of
from votesift.detect.data.layout import lay_out
from votesift.detect.data.votes import TIME_BINS, read_votes
from votesift.detect.inference.steps import fit_steps
from votesift.detect.model.expected import LOG_LIKELIHOOD
from votesift.detect.model.headcount import count_heads, make_headcount
from votesift.detect.model.parameters import Model, Rings, first_null
from votesift.detect.model.workunit import weigh_workunits

chances = st.floats(0.05, 0.9)
voters = st.lists(st.tuples(st.sampled_from("abc"), chances, chances), min_size=2, max_size=4)
ATTACK = {"alone": 0.1, "outnumbered": 0.3, "majority": 0.7, "unwitnessed": 0.9}
HARD, TRIPPED, COINCIDENCE, SPOIL, ERROR = 0.1, 0.4, 0.2, 0.15, 0.05


def attack_chance(members, voters):
    if members == 0:
        return 0.0
    if members == voters:
        return ATTACK["unwitnessed"]
    if 2 * members > voters:
        return ATTACK["majority"]
    return ATTACK["alone" if members == 1 else "outnumbered"]


def chance_of_split(results, deeds):
    """That hosts who were right, faked or erred give results that are equal just as these are."""
    given_by = {
        deed: [result for result, did in zip(results, deeds, strict=True) if did == deed]
        for deed in ("right", "fake", "slip")
    }
    distinct = [set(group) for group in given_by.values()]
    if len(distinct[0]) > 1 or len(distinct[1]) > 1 or sum(map(len, distinct)) > len(set(results)):
        return 0.0
    chance, earlier = 1.0, []
    novelty = (1 - COINCIDENCE) / COINCIDENCE
    for result in given_by["slip"]:  # the Chinese restaurant process
        chance *= (earlier.count(result) or novelty) / (len(earlier) + novelty)
        earlier.append(result)
    return chance


def enumerate_worlds(voters, join):
    """Each way the workunit could have come about: its chance, the members, and what each did."""
    results, size = [result for result, _, _ in voters], len(voters)
    flags = (False, True)
    for hard, attack, members in product(flags, flags, product(flags, repeat=size)):
        attacking = attack_chance(sum(members), size)
        setting = (HARD if hard else 1 - HARD) * (attacking if attack else 1 - attacking)
        for deeds in product(("right", "fake", "slip"), repeat=size):
            chance = setting * chance_of_split(results, deeds)
            for (_, error, belief), member, deed in zip(voters, members, deeds, strict=True):
                fakes = join * (member and attack)
                own_error = (SPOIL if attack else ERROR) if member else error
                right = (1 - fakes) * (1 - own_error) * (1 - TRIPPED * hard)
                chance *= belief if member else 1 - belief
                chance *= {"fake": fakes, "right": right, "slip": 1 - fakes - right}[deed]
            yield chance, members, deeds


def weigh(voters, join):
    results, errors, beliefs = zip(*voters, strict=True)
    votes = pl.DataFrame({"workunit": "w", "host": range(len(voters)), "result": results})
    data = read_votes(log_of(votes), None, ())
    factors = lay_out(data, np.array([0])).factors._replace(planned=np.ones(1))
    null = first_null(data)._replace(
        hard=np.full(TIME_BINS, HARD),
        hard_error=np.array([TRIPPED]),
        coincidence=np.array([COINCIDENCE]),
    )
    ring = Rings(
        *map(
            np.array,
            ([0.1], [list(ATTACK.values())], [[1.0] * TIME_BINS], [join], [SPOIL], [ERROR]),
        ),
        shared_answer=np.array([[0.0, 1.0, 0.0]]),
        favourite=np.array([-1], np.int8),
    )
    cavity = np.array(
        [[1 - error, error, 0, belief] for error, belief in zip(errors, beliefs, strict=True)],
        np.float32,
    )
    return factors, weigh_workunits(
        factors, Model(null, ring, np.zeros((len(voters), 1), np.int16)), cavity
    )


@given(voters, chances)
def test_a_factor_weighs_what_enumeration_does(voters, join):
    worlds = list(enumerate_worlds(voters, join))
    total = sum(chance for chance, _, _ in worlds)
    factors, weighed = weigh(voters, join)

    assert math.exp(weighed.expected.totals[LOG_LIKELIHOOD, 0]) == pytest.approx(total, rel=2e-3)
    for voter, (_, _, belief) in enumerate(voters):
        member = sum(chance for chance, members, _ in worlds if members[voter])
        right, faked = (
            sum(chance for chance, _, deeds in worlds if deeds[voter] == deed)
            for deed in ("right", "fake")
        )
        posteriors = weighed.posteriors
        assert belief * posteriors.message[voter, 3] == pytest.approx(member / total, abs=2e-3)
        assert posteriors.correct[0, factors.result_class[voter]] == pytest.approx(
            right / total, abs=2e-3
        )
        assert posteriors.faked[voter] == pytest.approx(faked / total, abs=2e-3)


@given(st.lists(st.sampled_from([0.0, 0.1, 0.5, 0.93]), min_size=1, max_size=8), st.integers(0, 99))
def test_head_counts_equal_a_sum_over_all_memberships(beliefs, seed):
    values = np.random.default_rng(seed).random(len(beliefs) + 1)

    def expected(beliefs):
        return sum(
            math.prod(
                belief if member else 1 - belief
                for belief, member in zip(beliefs, members, strict=True)
            )
            * values[sum(members)]
            for members in product((0, 1), repeat=len(beliefs))
        )

    heads = make_headcount()
    heads.member[: len(beliefs)], heads.value[: len(values)] = beliefs, values
    count_heads(len(beliefs), heads)

    assert heads.value[0] == pytest.approx(expected(beliefs))
    for voter in range(len(beliefs)):
        for belief, found in ((0, heads.if_outsider), (1, heads.if_member)):
            changed = [*beliefs[:voter], belief, *beliefs[voter + 1 :]]
            assert found[voter] == pytest.approx(expected(changed))


def test_a_rate_steps_only_where_the_counts_demand_it():
    trials = np.full(TIME_BINS, 200.0)
    rng = np.random.default_rng(1)
    steady = fit_steps(rng.binomial(200, 0.3, TIME_BINS), trials)
    late = fit_steps(rng.binomial(200, np.where(np.arange(TIME_BINS) < 30, 0.01, 0.5)), trials)

    assert steady == pytest.approx(np.full(TIME_BINS, 0.3), abs=0.02)
    assert np.flatnonzero(np.diff(late)).tolist() == [29]
