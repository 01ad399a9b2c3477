"""Each part of a whole project is planted, and then measured from the log."""

from dataclasses import replace

import polars as pl
import pytest

from votesift.errors import SettingsError
from votesift.simulate import (
    App,
    Breakdowns,
    Labels,
    Quirk,
    Release,
    Ring,
    Scenario,
    Skippers,
    Timing,
    Visitors,
    simulate,
)

FLAWLESS = Scenario(hosts=100, workunits=6_000, pf=0, replicas=2, quorum=2)


def log_of(**effects):
    log = simulate(replace(FLAWLESS, **effects), seed=1)
    return (
        log.votes.join(log.hosts, on="host", maintain_order="left")
        .join(log.workunits, on="workunit", maintain_order="left")
        .with_columns(
            erred=pl.col("result") != pl.col("right_result"),
            when=pl.col("workunit").cast(int) / FLAWLESS.workunits,
        )
    )


def about(value):
    return pytest.approx(value, rel=0.2)


def test_apps_have_their_own_users_rates_quorums_and_answers():
    log = log_of(
        apps=(
            App("main", 3),
            App("niche", users=0.3, pf=0.15),
            App("solo", replicas=1, quorum=1),
            App("photos", labels=Labels(3, 0.7, 0.7)),
        )
    )
    main, niche, solo, photos = (
        log.filter(app=name) for name in ("main", "niche", "solo", "photos")
    )
    assert main["workunit"].n_unique() == about(3_000)
    assert main["host"].n_unique() == 100 > 2 * niche["host"].n_unique()
    assert (main["erred"].mean(), niche["erred"].mean()) == (0, about(0.15))
    assert solo["workunit"].is_unique().all()
    assert set(solo["quorum"]) == {1}
    assert set(photos["result"]) == {"label-1", "label-2", "label-3"}
    assert photos["erred"].mean() == about(0.3)


def test_a_tolerant_validator_accepts_differing_digests_but_no_errors():
    log = log_of(apps=(App("float", validator="tolerant", pf=0.1),))
    assert log["result"].is_unique().all()
    assert (log["verdict"] == "invalid").mean() == about(0.1)
    assert not log["wrong"].any()
    assert set(log.filter(pl.col("result") == pl.col("accepted_result"))["verdict"]) == {"valid"}


def test_a_validator_that_accepts_all_lets_errors_through():
    log = log_of(apps=(App("lax", validator="accepts-all", pf=0.1),))
    assert set(log["verdict"]) == {"valid"}
    assert len(log) == 2 * FLAWLESS.workunits
    assert log["wrong"].mean() == about(0.1)


def test_a_bad_release_is_wrong_until_the_next_replaces_it():
    log = log_of(apps=(App("a", releases=(Release(0.6), Release(0.3, rate=0.4, share=0.5))),))
    bad = log.filter(app_version="101")
    assert set(log.filter("erred")["app_version"]) == {"101"}
    assert bad["erred"].mean() == about(0.4)
    assert bad["host"].n_unique() == about(50)
    assert 0.3 <= bad["when"].min() < 0.6 < bad["when"].max() < 0.9
    assert log.filter("erred").group_by("workunit").n_unique()["result"].max() == 1


def test_hardware_classes_never_meet():
    log = log_of(platforms=3, apps=(App("hr", homogeneous=True), App("any")))
    platforms = log.group_by("app", "workunit").agg(pl.n_unique("platform"))
    assert platforms.filter(app="hr")["platform"].max() == 1 < platforms["platform"].max()
    assert set(log.filter(app="hr")["hr_class"]) == {1, 2, 3}
    assert set(log.filter(app="any")["hr_class"]) == {0}


@pytest.mark.parametrize("trait", ["os", "cpu", "gpu", "gpu_driver"])
def test_a_shared_bug_goes_with_one_value_of_its_trait_in_its_app(trait):
    log = log_of(apps=(App("a"), App("b")), quirks=(Quirk(trait, 0.2, 0.5, apps=("b",)),))
    [(app, value)] = log.filter("erred").select("app", trait).unique().rows()
    assert app == "b"
    assert log.filter(pl.col(trait) == value, app="b")["erred"].mean() == about(0.5)


def test_a_ring_attacks_only_in_its_apps():
    log = log_of(
        apps=(App("a"), App("b", users=0.4)), rings=(Ring(10, "unconditional", apps=("b",)),)
    )
    assert log["erred"].equals((log["role"] == "colluder") & (log["app"] == "b"))
    assert log.filter("erred")["host"].n_unique() == 10


def test_visitors_come_and_go():
    stays = log_of(visitors=Visitors(0.5, 2)).group_by("host")
    stay = stays.agg(pl.max("when") - pl.min("when"))["when"]
    assert (stay < 0.5).sum() == about(50)
    assert stay.filter(stay < 0.5).mean() * FLAWLESS.days == pytest.approx(2, abs=0.8)


def test_a_broken_host_was_sound_before():
    log = log_of(breakdowns=Breakdowns(0.1, 0.6))
    assert (
        log.filter("erred")
        .select(pl.col("time") >= pl.col("since"))["time"]
        .all(ignore_nulls=False)
    )
    assert log.filter(pl.col("time") >= pl.col("since"))["erred"].mean() == about(0.6)


def test_adaptive_replication_trusts_only_hosts_with_a_streak():
    log = log_of(apps=(App("a", adaptive=True),), rings=(Ring(5, "unconditional"),))
    alone = log.filter(quorum=1)
    assert alone["workunit"].is_unique().all()
    assert set(alone["role"]) == {"honest"}
    assert alone["when"].min() > 0.03
    assert len(alone) > FLAWLESS.workunits / 2


def test_run_times_follow_the_work_and_the_machine():
    log = log_of(timing=Timing(spread=0, fast=0.2, early=0.1))
    turnaround = (log["time"] - log["sent"]).dt.total_seconds()
    assert ((log["cpu_time"] <= log["elapsed_time"]) & (log["elapsed_time"] <= turnaround)).all()
    usual = log.group_by("host").agg(pl.median("elapsed_time"))["elapsed_time"]
    assert usual.median() == about(3600)
    assert 10 < (usual < 3600 / 20).sum() < 30
    longest = log.group_by("workunit").agg(pl.max("elapsed_time"))["elapsed_time"]
    assert (longest < 30).mean() == about(0.1)


@pytest.mark.parametrize(("output", "distinct"), [("constant", 1), ("stored", 4)])
@pytest.mark.parametrize("forged", [False, True])
def test_skippers_return_one_output_in_seconds(output, distinct, forged):
    log = log_of(timing=Timing(), skippers=(Skippers(4, output, 0.5, forged),))
    skipped = log.filter("erred")
    assert log["erred"].equals((log["role"] == "skipper") & (log["when"] > 0.5))
    assert skipped["result"].n_unique() == distinct
    assert (skipped["time"] - skipped["sent"]).dt.total_seconds().max() < 90
    assert (skipped["elapsed_time"].median() > 10) == forged


def test_a_careful_ring_is_hasty_only_among_itself():
    log = log_of(timing=Timing(fast=0, early=0), rings=(Ring(20, "careful", hasty=True),))
    among_itself = log.select((pl.col("role") == "colluder").all().over("workunit")).to_series()
    assert among_itself.equals(log["elapsed_time"] <= 10)
    assert among_itself.equals(log["wrong"])
    assert among_itself.any()


def test_a_hoarders_tasks_expire_and_are_sent_again():
    log = log_of(hoarders=10)
    assert (log["status"] == "expired").equals(log["role"] == "hoarder")
    assert log["result"].is_null().equals(log["role"] == "hoarder")
    assert log["accepted_result"].is_null().mean() < 0.002


@pytest.mark.parametrize(
    ("effects", "complaint"),
    [
        ({"apps": (App("a"), App("a"))}, "same name"),
        ({"rings": (Ring(3, apps=("b",)),)}, "names b"),
        ({"apps": (App("a", replicas=1),)}, "quorum of 2"),
        ({"apps": (App("a", users=0),)}, "users of an app"),
        ({"skippers": (Skippers(1),)}, "Set timing"),
    ],
)
def test_a_project_that_cannot_run_is_refused(effects, complaint):
    with pytest.raises(SettingsError, match=complaint):
        log_of(**effects)
