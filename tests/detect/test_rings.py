"""Planted rings come back, with their strategies, their damage and their victims."""

from dataclasses import replace

import polars as pl
import pytest

from simulated import audited
from votesift import audit_frame
from votesift.errors import SettingsError
from votesift.simulate import FaultyHosts, HardWorkunits, Quirk, Ring, Scenario, simulate
from votesift.tables.findings import DetectSettings

PROJECT = Scenario(hosts=300, workunits=20_000, unevenness=0.6, faulty=FaultyHosts(0.04))


def with_rings(*rings, **changes):
    return audited(replace(PROJECT, rings=rings, **changes))


@pytest.mark.parametrize(
    ("ring", "name"),
    [
        (Ring(30, "unconditional"), "unconditional"),
        (Ring(30, "unconditional", pb=0.4), "unconditional camouflage"),
        (Ring(30, "conditional"), "conditional"),
        (Ring(30, "conditional", pb=0.4), "conditional camouflage"),
        (Ring(30, "conditional", sacrifice=0.2), "mixed"),
    ],
)
def test_each_strategy_is_found_and_named(ring, name):
    audit = with_rings(ring)

    assert audit.host_f1 > 0.95
    assert audit.workunit_f1 > 0.85
    assert [group.strategy.name for group in audit.groups] == [name]


@pytest.mark.parametrize(
    ("ring", "project"),
    [
        (Ring(2, "unconditional"), {"hosts": 40}),
        (Ring(130, "conditional", pb=0.6), {}),
        (Ring(130, "unconditional"), {}),
        (Ring(100, "conditional"), {"replicas": 4, "workunits": 5_000}),
        (Ring(50, "conditional"), {"replicas": 5, "workunits": 10_000}),
        (Ring(20, "unconditional"), {"replicas": 200, "workunits": 60}),
        (Ring(30, "unconditional"), {"replicas": 2, "quorum": 2}),
        (Ring(30, "unconditional", ids=8), {}),
        (Ring(30, "conditional"), {"hard_workunits": HardWorkunits(0.04)}),
        (Ring(30, "conditional"), {"coinciding_errors": 0.4, "platforms": 3}),
    ],
)
def test_rings_of_any_size_are_found_in_any_project(ring, project):
    assert with_rings(ring, **project).host_f1 > 0.93


def test_several_rings_are_kept_apart():
    audit = with_rings(Ring(40), Ring(30, pb=0.6), Ring(15, "unconditional"))
    both = audit.found.hosts.filter(verdict="colluding").join(audit.truth.hosts, "host")
    matches = both.drop_nulls("ring_right").select("ring", "ring_right").unique()

    assert audit.host_f1 > 0.95
    assert len(matches) == matches["ring"].n_unique() == matches["ring_right"].n_unique() == 3


def test_a_ring_is_dated():
    audit = with_rings(Ring(45, start=0.4, stop=0.8))
    first, last = audit.truth.votes["time"].min(), audit.truth.votes["time"].max()
    [ring] = audit.groups

    assert (ring.active_from - first) / (last - first) == pytest.approx(0.4, abs=0.05)
    assert (ring.active_until - first) / (last - first) == pytest.approx(0.8, abs=0.05)


def test_a_shared_fault_does_not_hide_a_ring():
    quirk = Quirk("app_version", 0.15, rate=0.2)
    audit = with_rings(Ring(40), quirks=(quirk,), app_versions=2)

    assert audit.judged("colluding") <= audit.playing("colluder")
    assert audit.host_f1 > 0.85
    assert {group.kind for group in audit.groups} == {"ring", "shared_fault"}


@pytest.mark.parametrize(
    "project",
    [
        {"replicas": 5, "clump": 16, "workunits": 8_000},
        {"replicas": 2, "quorum": 2, "quirks": (Quirk("app_version", 0.1, 0.1),)},
        {"quorum": 2, "workunits": 7_000, "hard_workunits": HardWorkunits(0.03, 0.7)},
    ],
)
def test_the_hosts_that_a_large_ring_outvotes_are_no_ring(project):
    strategy = "conditional" if "clump" in project else "unconditional"
    audit = with_rings(Ring(65, strategy), **project)

    assert audit.host_f1 > 0.85
    assert len(audit.judged("colluding", "suspect") - audit.playing("colluder")) <= 3


def test_rigged_pairing_makes_suspects():
    audit = with_rings(Ring(12, "careful", rigging=0.7))

    assert audit.judged("suspect") == audit.playing("colluder")
    assert not audit.judged("colluding")


def test_the_right_result_and_the_outvoted_are_named():
    audit = with_rings(Ring(40))
    doubts = audit.found.workunits.filter(pl.col("p_wrong") > 0.9).drop_nulls("likely_result")
    doubts = doubts.join(audit.truth.workunits, "workunit")
    outvoted = set(audit.found.hosts.filter(pl.col("outvoted") > 0)["host"])

    assert len(doubts) > 500
    assert (doubts["likely_result"] == doubts["right_result"]).mean() > 0.97
    assert set(doubts["likely_host"]) <= outvoted
    assert not outvoted & audit.judged("colluding")


def test_probabilities_are_calibrated_where_evidence_is_thin():
    audit = with_rings(Ring(300), hosts=3_000, workunits=25_000, unevenness=1.0)
    hosts = audit.found.hosts.join(audit.truth.hosts, "host")
    unsure = hosts.filter(pl.col("p_colluding").is_between(0.05, 0.9))
    wrongly = len(audit.judged("colluding") - audit.playing("colluder"))

    assert len(unsure) > 100
    assert unsure["p_colluding"].sum() == pytest.approx(
        (unsure["role"] == "colluder").sum(), abs=18
    )
    assert wrongly <= 2 + 3 * audit.found.assessment.expected_false_accusations


def test_the_order_of_rows_changes_nothing():
    votes = simulate(replace(PROJECT, rings=(Ring(30, pb=0.5),)), 1).votes
    found, shuffled = (
        audit_frame(votes),
        audit_frame(votes.sample(fraction=1, shuffle=True, seed=1)),
    )

    assert found.hosts.equals(shuffled.hosts)
    assert found.workunits.equals(shuffled.workunits)
    assert found.assessment == shuffled.assessment


def test_a_log_without_times_is_audited():
    truth = simulate(replace(PROJECT, rings=(Ring(30),)), 1)
    found = audit_frame(truth.votes.drop("time"))

    assert set(found.hosts.filter(verdict="colluding")["host"]) == set(
        truth.hosts.filter(role="colluder")["host"]
    )


def test_a_threshold_that_would_accuse_on_a_coin_toss_is_refused():
    votes = pl.DataFrame({"workunit": "w", "host": ["a", "b"], "result": "x"})
    with pytest.raises(SettingsError, match="threshold"):
        audit_frame(votes, detection=DetectSettings(threshold=0.5))


def test_many_small_rings_are_found_and_kept_apart():
    audit = audited(Scenario(300, 40_000, rings=(Ring(4, "unconditional"),) * 20))
    accused = audit.found.hosts.filter(verdict="colluding").join(audit.truth.hosts, "host")

    assert audit.host_f1 > 0.95
    assert accused.select("ring", "ring_right").n_unique() == accused["ring"].n_unique()
