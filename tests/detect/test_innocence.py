"""Hosts that go wrong for an innocent reason are never accused."""

from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nights import ringed_log
from simulated import audited, f1
from votesift import audit_frame
from votesift.simulate import (
    BadBatches,
    BadDays,
    FaultyHosts,
    Framing,
    HardWorkunits,
    Quirk,
    Ring,
    Scenario,
    simulate,
    varied_clean_scenario,
)

PROJECT = Scenario(hosts=300, workunits=15_000, unevenness=0.8, faulty=FaultyHosts(0.08))


@pytest.mark.parametrize(
    "effects",
    [
        {},
        {"replicas": 2, "quorum": 2},
        {"clump": 20, "bad_days": BadDays(0.03, 0.9)},
        {"hard_workunits": HardWorkunits(0.05), "bad_batches": BadBatches(0.05)},
        {"coinciding_errors": 0.6},
        {"platforms": 4, "homogeneous": True, "hosts_per_user": 3},
    ],
)
def test_innocent_failure_makes_no_group(effects):
    audit = audited(replace(PROJECT, **effects))

    assert not audit.judged("colluding", "suspect")
    assert not audit.groups


def test_two_faulty_hosts_that_beat_a_sound_one_are_not_taken_for_a_coincidence():
    project = Scenario(hosts=100, workunits=30_000, faulty=FaultyHosts(0.1, 0.02, 0.6))
    for seed in range(12):
        assert audited(project, seed).found.workunits.filter(pl.col("p_wrong") >= 0.5).is_empty()


def test_faulty_hosts_are_named():
    audit = audited(replace(PROJECT, faulty=FaultyHosts(0.08, 0.15, 0.6)))

    assert f1(audit.judged("faulty"), audit.playing("faulty")) > 0.9


@pytest.mark.parametrize(
    ("quirk", "project", "cause"),
    [
        (Quirk("platform", 0.15, 0.3), {"platforms": 2}, "platform"),
        (Quirk("app_version", 0.2, 1.0, start=0.4), {"app_versions": 2}, "app version"),
        (Quirk("app_version", 0.2, 0.3), {"replicas": 2, "quorum": 2}, "app version"),
    ],
)
def test_a_quirk_is_a_shared_fault_with_its_cause_and_its_workunits(quirk, project, cause):
    audit = audited(replace(PROJECT, quirks=(quirk,), **project))
    [group] = audit.groups

    assert (group.kind, group.cause.startswith(cause)) == ("shared_fault", True)
    assert f1(audit.judged("shared_fault"), audit.playing("quirk")) > 0.85
    assert group.id in audit.found.workunits["ring"]


def test_a_constant_output_is_a_shared_fault():
    audit = audited(replace(PROJECT, constant_hosts=0.04))

    assert audit.judged("shared_fault") == audit.playing("constant")
    assert "constant output" in audit.groups[0].cause


def test_framed_hosts_are_at_most_suspect():
    audit = audited(replace(PROJECT, framing=Framing(attackers=60, victims=30)))

    assert not audit.judged("colluding") & audit.playing("framed", "honest", "faulty")


def test_one_owner_does_not_excuse_a_ring():
    assert audited(replace(PROJECT, rings=(Ring(25, "unconditional", users=1),))).host_f1 > 0.95


@pytest.mark.parametrize("seed", [*range(1, 9), 188, 223, 227, 304, 430, 473, 596])
def test_projects_of_any_shape_have_no_accusation(seed):
    assert not audited(varied_clean_scenario(seed), seed).judged("colluding")


def test_a_majority_that_outvotes_hosts_on_bad_days_is_not_suspect():
    assert not audited(varied_clean_scenario(1165), 1165).judged("colluding", "suspect")


def test_a_column_of_one_value_clears_nobody():
    votes = simulate(replace(PROJECT, workunits=3_000)).votes.with_columns(result=pl.lit("success"))

    assert set(audit_frame(votes).hosts["verdict"]) == {"unknown"}


def test_blind_spots_are_counted():
    rows = [("alone", "a", "x"), ("pair", "a", "y"), ("pair", "b", "y")]
    rows += [("three", host, "z") for host in "abc"]
    found = audit_frame(pl.DataFrame(rows, ["workunit", "host", "result"], orient="row"))
    spots = found.assessment.blind_spots

    assert set(found.hosts["verdict"]) == {"unknown"}
    assert spots.hosts_with_too_little_evidence == 3
    assert (spots.results_without_witness, spots.results_without_dissent) == (1, 1)


@given(
    st.dictionaries(
        st.tuples(st.integers(0, 12), st.integers(0, 6)),
        st.sampled_from("abc"),
        min_size=1,
        max_size=60,
    ),
    st.booleans(),
)
def test_any_small_log_gets_probabilities(votes, recurring):
    rows = [
        (workunit, host, result if recurring else f"{result}{workunit}")
        for (workunit, host), result in votes.items()
    ]
    found = audit_frame(pl.DataFrame(rows, ["workunit", "host", "result"], orient="row"))

    assert len(found.hosts) == len({host for _, host in votes})
    assert found.hosts["p_colluding"].is_between(0, 1).all(ignore_nulls=False)
    assert found.workunits["p_wrong"].is_between(0, 1).all(ignore_nulls=False)


def test_one_win_beside_a_member_accuses_nobody_where_members_are_rare():
    audit = audited(Scenario(3_000, 50_000, rings=(Ring(120),)))
    wrong = audit.truth.workunits.filter("wrong").select("workunit")
    wins = audit.truth.votes.join(wrong, "workunit").group_by("host").len()
    once = set(wins.filter(len=1)["host"]) & audit.playing("colluder")
    assert once & audit.judged("suspect")
    assert not once & audit.judged("colluding")


def test_a_fault_may_spare_a_host_that_has_its_trait():
    number = pl.col("host").str.slice(1).cast(int)
    log = ringed_log(range(14)).with_columns(
        os=pl.when(number < 15).then(pl.lit("Haiku")).otherwise(pl.lit("Linux"))
    )
    found = audit_frame(log)
    [group] = found.assessment.groups
    assert (group.kind, group.cause[:10], group.size) == ("shared_fault", 'OS "Haiku"', 14)
    assert found.hosts.filter(host="h14")["verdict"].item() == "honest"
