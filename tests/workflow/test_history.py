import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import polars as pl
import pytest

from nights import DAY, ringed_log
from votesift import workflow
from votesift.aggregate import Selection
from votesift.errors import InputError
from votesift.report import plain_answer


@pytest.fixture
def night(tmp_path):
    """Run on the store, with one more log if one is given."""
    (tmp_path / "logs").mkdir()

    def run(log=None, **selection):
        if log is not None:
            log.write_csv(tmp_path / "logs" / f"{log['workunit'][0]}.csv")
        return workflow.run(
            [tmp_path / "logs"],
            tmp_path / "out",
            store=tmp_path / "store",
            selection=Selection(**selection),
        )

    return run


def rings(outcome):
    return {ring.id: set(ring.members) for ring in outcome.summary.rings}


def hosts(numbers):
    return {f"h{number}" for number in numbers}


def news(outcome):
    return {change.ring: change.status for change in outcome.summary.changes}


def test_thirty_shuffled_days_give_the_findings_of_the_whole(tmp_path):
    log = ringed_log(range(6), range(20, 24))
    log.write_csv(tmp_path / "whole.csv")
    whole = workflow.run([tmp_path / "whole.csv"], tmp_path / "whole").summary
    days = log.with_columns(day=pl.col("time") // DAY).sample(fraction=1, shuffle=True, seed=1)
    days = days.partition_by("day", include_key=False)
    assert len(days) == 30
    for day in days:
        day.write_csv(tmp_path / "tonight.csv")
        workflow.ingest([tmp_path / "tonight.csv"], tmp_path / "store")
    sliced = workflow.run([], tmp_path / "sliced", store=tmp_path / "store").summary

    assert {frozenset(ring.members) for ring in whole.rings} == {
        frozenset(hosts(range(6))),
        frozenset(hosts(range(20, 24))),
    }
    assert (sliced.ingest, sliced.rings) == (whole.ingest, whole.rings)
    for name in ("hosts.csv", "workunits.csv"):
        assert (tmp_path / "sliced" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_archives_in_any_order_give_the_findings_of_the_whole(tmp_path):
    archives = Path(__file__).parents[2] / "sample_logs" / "ring" / "archives"
    whole = workflow.run([archives], tmp_path / "whole").summary
    # Workunits come nights before their results, and the later results before the earlier.
    for file in sorted(archives.glob("*_archive_*"), reverse=True):
        workflow.ingest([file], tmp_path / "store")
    sliced = workflow.run([], tmp_path / "sliced", store=tmp_path / "store").summary
    assert whole.rings
    assert (sliced.ingest, sliced.rings) == (whole.ingest, whole.rings)
    for name in ("hosts.csv", "workunits.csv"):
        assert (tmp_path / "sliced" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_running_twice_changes_nothing(night):
    first, second = night(ringed_log(range(6))), night()
    assert (first.has_news, second.has_news) == (True, False)
    assert news(second) == {"R1": "unchanged"}
    again = msgspec.structs.replace(second.summary, started=first.summary.started, changes=None)
    assert again == first.summary


def test_a_ring_keeps_its_id_when_a_larger_one_appears(night, tmp_path):
    night(ringed_log(range(4)))
    outcome = night(ringed_log(range(4), range(20, 30), first=3000))
    assert rings(outcome) == {"R1": hosts(range(4)), "R2": hosts(range(20, 30))}
    assert news(outcome) == {"R1": "unchanged", "R2": "new"}
    doubts = workflow.analyse(tmp_path / "store").findings.workunits.drop_nulls("ring")
    carried = doubts.filter(pl.col("accepted_result").str.starts_with("ring20-"))
    assert set(carried["ring"]) == {"R2"}


def test_the_id_of_a_ring_that_is_gone_is_not_used_again(night, tmp_path):
    night(ringed_log(range(6)))
    (tmp_path / "logs" / "w0.csv").unlink()
    workflow.forget(tmp_path / "store", [str(tmp_path / "logs" / "w0.csv")])
    outcome = night(ringed_log(range(20, 26), first=3000))
    assert news(outcome) == {"R1": "gone", "R2": "new"}
    assert news(night()) == {"R2": "unchanged"}


def test_an_acknowledgement_holds_until_the_ring_grows(night, tmp_path):
    assert night(ringed_log(range(6))).unacknowledged == ["R1"]
    workflow.acknowledge(tmp_path / "store", "R1", "Blocked")
    outcome = night(ringed_log(range(6), first=3000))
    assert (outcome.unacknowledged, outcome.summary.rings[0].acknowledged) == ([], "Blocked")

    outcome = night(
        ringed_log(range(7), first=6000).with_columns(pl.col("host").replace("h6", "new"))
    )
    [change] = outcome.summary.changes
    assert (change.status, change.joined, change.acknowledged) == ("grown", ("new",), None)
    assert outcome.unacknowledged == night().unacknowledged == ["R1"]


def test_another_selection_disturbs_neither_ids_nor_acknowledgements(night, tmp_path):
    night(ringed_log(range(6), app="a", waits=True))
    both = rings(night(ringed_log(range(20, 26), first=3000, app="b", waits=True)))
    workflow.acknowledge(tmp_path / "store", "R1", "Blocked")
    assert news(night(app="b")) == {"R2": "unchanged"}
    recent = night(app="a", since=datetime(2026, 6, 10, tzinfo=UTC))
    assert (news(recent), recent.unacknowledged) == ({"R1": "unchanged"}, [])
    outcome = night()
    assert (rings(outcome), outcome.has_news, outcome.unacknowledged) == (both, False, ["R2"])


def test_news_waits_for_a_report_and_is_not_used_up_by_a_look(night, tmp_path):
    night(ringed_log())
    ringed_log(range(6), first=3000).write_csv(tmp_path / "more.csv")
    workflow.ingest([tmp_path / "more.csv"], tmp_path / "store")
    assert workflow.analyse(tmp_path / "store").findings.assessment.groups[0].id == "R1"
    assert news(night()) == {"R1": "new"}


def test_acknowledging_needs_a_reported_ring_and_can_be_withdrawn(night, tmp_path):
    store = tmp_path / "store"
    night(ringed_log(range(6)))
    with pytest.raises(InputError, match=r"no group R9\. It has reported R1\."):
        workflow.acknowledge(store, "R9", "Blocked")
    workflow.acknowledge(store, "r1", "Blocked")
    workflow.withdraw_acknowledgement(store, "R1")
    assert night().unacknowledged == ["R1"]


def numbered(log):
    return log.with_columns(pl.col("host").str.strip_prefix("h").cast(int) + 100)


def listed_in(script):
    statements = re.sub("--.*", "", script.read_text()) if script.exists() else ""
    return {int(it) for it in re.findall(r"\b\d{3}\b", statements)}


def test_a_ring_that_leaves_the_window_stays_banned_and_is_named(night, tmp_path):
    month = {"window": timedelta(days=30)}
    night(numbered(ringed_log(range(6), waits=True)), **month)
    outcome = night(numbered(ringed_log(first=6000)), **month)
    assert (outcome.summary.rings, news(outcome)) == ((), {"R1": "outside"})
    assert listed_in(tmp_path / "out/block.sql") == set(range(100, 106))
    assert not (tmp_path / "out/release.sql").exists()
    text = plain_answer(outcome.summary, tmp_path)
    assert "No ring found here, but the store knows R1" in text
    assert "Only the votes from 2026" in text


def test_news_that_could_not_be_told_is_told_the_next_night(night, tmp_path):
    night(ringed_log())
    ringed_log(range(6), first=3000).write_csv(tmp_path / "logs/new.csv")

    def full_disk(_):
        raise OSError("No space left")

    with pytest.raises(OSError, match="No space"):
        workflow.run(
            [tmp_path / "logs"], tmp_path / "out", store=tmp_path / "store", tell=full_disk
        )
    assert (night().has_news, night().has_news) == (True, False)


def test_a_file_that_may_be_a_log_is_news_once_and_a_readme_never(night, tmp_path):
    night(ringed_log())
    (tmp_path / "logs/README.md").write_text("Exported every night.\n")
    assert not night().has_news
    ringed_log(first=3000).write_csv(tmp_path / "logs/new.csv", include_header=False)
    first, second = night(), night()
    assert (first.has_news, second.has_news, second.unacknowledged) == (True, False, ["C1"])
    assert "new.csv" in first.summary.concerns[0].text


def export_hosts(folder, banned=(), merged=None, attached=()):
    """A merged host keeps its row, with no user and the new id as its rpc_seqno."""
    rows = [(it, it - 100 + 1, 5, -1 if it in banned else 100) for it in range(100, 160)]
    rows += [(host, user, 5, 100) for host, user in attached]
    if merged:
        old, new = merged
        rows = [(old, 0, new, -1) if row[0] == old else row for row in rows]
    table = pl.DataFrame(rows, ["id", "userid", "rpc_seqno", "max_results_day"], orient="row")
    table.write_csv(folder / "logs/host.tsv", separator="\t")


def test_a_merge_a_new_host_and_a_lifted_ban_are_each_named(night, tmp_path):
    ring = set(range(100, 106))
    export_hosts(tmp_path)
    night(numbered(ringed_log(range(6), waits=True)))
    export_hosts(tmp_path, ring)
    assert night().summary.already_blocked == 6

    export_hosts(tmp_path, ring - {105}, merged=(100, 200), attached=[(200, 1), (201, 2)])
    outcome = night()
    told = " ".join(outcome.summary.first_told)
    assert 'Banned host "100" was merged into host "200"' in told
    assert 'Banned user "2" has attached host "201"' in told
    assert 'Bans were lifted, of host "105"' in told
    assert news(outcome) == {"R1": "unchanged"}
    assert listed_in(tmp_path / "out/block.sql") == {101, 102, 103, 104, 200}


def test_a_ring_stays_banned_beside_a_camp_of_half_the_hosts(night, tmp_path):
    night(numbered(ringed_log(range(6), waits=True)))
    night(numbered(ringed_log(range(30, 60), first=3000, workunits=6000, app="b")))
    assert listed_in(tmp_path / "out/block.sql") == set(range(100, 106))
    assert not (tmp_path / "out/release.sql").exists()
