"""Whole projects: several apps, releases, hardware, and hosts that change."""

from dataclasses import replace
from itertools import combinations, pairwise, product

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import nchypergeom_fisher

from nights import ringed_log
from simulated import audited, log_of
from votesift import audit_frame
from votesift.detect.control.agreement import Control, control
from votesift.detect.data.votes import read_votes
from votesift.detect.inference.change_points import _CHANGES, _smooth
from votesift.simulate import App, Breakdowns, HardWorkunits, Labels, Release, Ring, Scenario

APPS = (
    App("calm"),
    App("noisy", users=0.3, pf=0.08, hard_workunits=HardWorkunits(0.05), coinciding_errors=0.4),
)
PROJECT = Scenario(hosts=400, workunits=24_000, unevenness=0.6, apps=APPS, hardware=True)


def test_the_hosts_of_a_noisy_app_are_no_ring():
    assert not audited(PROJECT).judged("colluding", "suspect")


def test_a_ring_in_one_app_is_found_beside_an_app_with_few_answers():
    apps = (App("calm"), App("labels", labels=Labels(3), replicas=5))
    assert audited(replace(PROJECT, apps=apps, rings=(Ring(40, apps=("calm",)),))).host_f1 > 0.95


def test_a_bad_release_is_a_fault_and_its_results_are_listed():
    apps = (App("calm", releases=(Release(0.5, rate=0.2, share=0.3),)),)
    audit = audited(replace(PROJECT, apps=apps))
    assert [group.kind for group in audit.groups] == ["shared_fault"]
    assert audit.workunit_f1 > 0.7


def test_hosts_that_break_while_they_are_trusted_are_no_ring():
    project = Scenario(
        60,
        40_000,
        replicas=2,
        quorum=2,
        apps=(App("a", adaptive=True),),
        breakdowns=Breakdowns(0.1),
    )
    assert not audited(project).judged("colluding")


@given(st.lists(st.lists(st.sampled_from("ab"), min_size=3, max_size=5), min_size=1, max_size=5))
def test_the_control_counts_what_a_loop_over_triples_does(ballots):
    rows = [
        (f"w{at}", f"h{host}", f"{it}{at}")
        for at, ballot in enumerate(ballots)
        for host, it in enumerate(ballot)
    ]
    data = read_votes(
        log_of(pl.DataFrame(rows, ["workunit", "host", "result"], orient="row")), None, ()
    )
    expected = dict.fromkeys([(2, False), (2, True), (1, False), (1, True)], 0.0)
    for ballot in ballots:
        triples = list(combinations(range(len(ballot)), 3))
        for triple in triples:
            odd = [
                it for it in triple if [ballot[other] for other in triple].count(ballot[it]) == 1
            ]
            if odd and (members := sum(it < 2 for it in triple)):
                expected[members, odd[0] < 2] += 1 / len(triples)
    counted = control(data, np.arange(data.hosts) < 2, np.arange(len(ballots)))
    assert list(counted) == pytest.approx(list(expected.values()), abs=1e-3)


@given(st.integers(0, 999), st.integers(1, 5))
def test_smoothing_equals_a_sum_over_all_paths(seed, votes):
    rng = np.random.default_rng(seed)
    message, profiles, prior = (
        rng.random((votes, 3)),
        rng.dirichlet([1] * 3, 3),
        rng.dirichlet([1] * 3),
    )
    shares = np.empty((votes, 3))
    _smooth(np.array([0, votes]), message, profiles, prior, np.empty((votes + 1, 3)), shares)

    change, seen = _CHANGES / votes, message @ profiles.T
    for vote in range(votes):
        belief = np.zeros(3)
        for path in product(range(3), repeat=votes):
            steps = [(1 - change) * (a == b) + change * prior[b] for a, b in pairwise(path)]
            others = [seen[at, state] for at, state in enumerate(path) if at != vote]
            belief[path[vote]] += prior[path[0]] * np.prod(steps) * np.prod(others)
        assert shares[vote] == pytest.approx(belief @ profiles / belief.sum())


@given(st.lists(st.integers(0, 40), min_size=4, max_size=4), st.floats(-3, 6))
def test_the_likelihood_of_the_control_is_fishers(table, log_odds):
    a, b, c, d = table
    assume(a + b and a + c and b + d)
    fisher = nchypergeom_fisher(a + b + c + d, a + b, a + c, np.exp(log_odds) / 4)
    [found] = Control(*table)._log_likelihood(np.array([log_odds]))
    assert np.exp(found) == pytest.approx(fisher.pmf(a), abs=1e-6)


def test_members_who_never_err_give_the_control_nothing_to_veto():
    assert Control(outsider_lost=33, outsider_split=150).log_bayes_factor == pytest.approx(0)
    assert Control(10, 200, 2000, 9000).log_bayes_factor < -1.5


def test_a_ring_is_found_beside_an_app_in_which_it_seldom_has_a_witness():
    apps = (App("three"), App("search", 0.3, replicas=2, quorum=2, nothing_found=0.95))
    audit = audited(replace(PROJECT, apps=apps, rings=(Ring(40, pb=0.4, activity=3),)))
    [ring] = audit.groups
    assert audit.host_f1 > 0.95
    assert ring.strategy.attack_unwitnessed == pytest.approx(0.4, abs=0.15)


def test_a_broken_host_in_an_app_that_the_ring_never_runs_is_no_member():
    broken = (pl.col("host") == "h50") & (pl.col("app") == "b")
    other = ringed_log(first=3000, app="b").with_columns(
        host=pl.when(pl.col("host").is_in([f"h{it}" for it in range(8)]) | broken)
        .then(pl.col("host") + "b")
        .otherwise("host"),
        result=pl.when(broken).then(pl.col("result") + "!").otherwise("result"),
    )
    hosts = audit_frame(pl.concat([ringed_log(range(8)), other])).hosts
    assert set(hosts.filter(verdict="colluding")["host"]) == {f"h{it}" for it in range(8)}
