"""Cheats that lose no vote: hosts that skip the work, or waste it."""

from dataclasses import replace

import pytest

from simulated import audited, f1
from votesift import run
from votesift.simulate import App, Ring, Scenario, Skippers, Timing, simulate
from votesift.simulate.output import write_simulation

TIMED = Scenario(hosts=300, workunits=20_000, replicas=2, quorum=2, unevenness=0.5, timing=Timing())


def test_fast_machines_and_workunits_that_end_early_accuse_nobody():
    audit = audited(replace(TIMED, timing=Timing(fast=0.1, early=0.1)))
    assert audit.found.assessment.times_read
    assert not audit.groups


@pytest.mark.parametrize("forged", [False, True])
def test_hosts_that_report_nothing_found_in_seconds_are_named(forged):
    audit = audited(replace(TIMED, nothing_found=0.97, skippers=(Skippers(5, forged=forged),)))
    assert f1(audit.judged("suspect", "shared_fault", "faulty"), audit.playing("skipper")) > 0.85
    assert not audit.judged("colluding")


def test_a_ring_that_is_hasty_only_among_its_own_is_found_without_a_lost_vote():
    audit = audited(replace(TIMED, rings=(Ring(40, "careful", hasty=True),)))
    [group] = audit.groups
    assert audit.host_f1 > 0.95
    assert audit.workunit_f1 > 0.9
    assert sum(group.times.own[:3]) / sum(group.times.own) > 3 * sum(group.times.peers[:3]) / sum(
        group.times.peers
    )


def test_a_stored_output_is_doubted_at_quorum_one_and_nothing_found_is_not():
    lone = replace(TIMED, replicas=1, quorum=0, nothing_found=0.5)
    audit = audited(replace(lone, skippers=(Skippers(2, "stored"),)))
    assert audit.judged("suspect") == audit.playing("skipper")
    assert not audited(lone).groups


def test_a_host_that_finishes_nothing_is_named(tmp_path):
    made = simulate(replace(TIMED, hosts=60, workunits=3_000, hoarders=1, apps=(App("sim"),)), 1)
    run([write_simulation(made, tmp_path / "in", "exports")], tmp_path / "out")
    [hoarder] = made.hosts.filter(role="hoarder")["host"]
    [line] = (
        it for it in (tmp_path / "out/hosts.csv").read_text().splitlines() if "unfinished" in it
    )
    assert line.startswith(f"{hoarder},faulty")


def test_a_constant_output_that_comes_in_seconds_is_no_mere_fault():
    audit = audited(replace(TIMED, nothing_found=0.5, skippers=(Skippers(4),)))
    assert audit.judged("suspect") == audit.playing("skipper")
