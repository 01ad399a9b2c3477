"""What each setting left open, against plain counts of the log."""

import polars as pl
import pytest

from nights import ringed_log
from votesift import run


def exposures(log, tmp_path):
    log.write_csv(tmp_path / "votes.csv")
    summary = run([tmp_path / "votes.csv"], tmp_path / "out").summary
    return {it.setting: it for it in summary.prevention}


def test_a_larger_quorum_is_credited_with_the_results_that_two_votes_carried(tmp_path):
    log = ringed_log(range(8), waits=True)
    fakes = log.filter(pl.col("result").str.starts_with("ring")).group_by("workunit").len()
    quorum = exposures(log, tmp_path)["min_quorum"]
    assert quorum.wrong == len(fakes.filter(len=2)) > 0
    assert quorum.extra_computing == pytest.approx(1 / 3)


def test_replication_is_charged_a_vote_for_each_lone_result(tmp_path):
    lone = ringed_log(first=3000, workunits=900).unique("workunit", keep="first")
    found = exposures(pl.concat([ringed_log(), lone]), tmp_path)
    assert list(found) == ["replication"]
    assert found["replication"].results == 900
    assert found["replication"].extra_computing == pytest.approx(900 / 9900)


def test_results_that_one_user_confirmed_are_counted(tmp_path):
    log = ringed_log().with_columns(user=pl.col("host").str.slice(1).cast(int) // 20)
    own = log.group_by("workunit").agg(pl.col("user").n_unique()).filter(user=1)
    assert exposures(log, tmp_path)["one_result_per_user_per_wu"].results == len(own) > 0
