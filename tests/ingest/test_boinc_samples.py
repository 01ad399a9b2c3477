"""Files that BOINC's own programs wrote, against the counts that SQL gave for them."""

import itertools
import json
import re
from functools import cache

import polars as pl
import pytest

from ingest.logs import load
from votesift.errors import InputError
from votesift.ingest import check_one_project

SETS = ["adaptive", "clean", "edge", "fuzzy", "quorum2", "quorum3", "same_host", "scheduler_clean"]
FORMS = {
    "archives": ["archives"],
    "tsv": ["result.tsv.gz", "workunit.tsv.gz", "host.tsv.gz"],
    "dump": ["dump.sql.gz"],
}


@cache
def loaded(folder, form):
    return load(*(folder / name for name in FORMS[form]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SETS)
def test_counts_and_sums_equal_those_of_sql(shared, name, form):
    folder = shared / "boinc" / name
    expected = json.loads((folder / "expected.json").read_text())
    expected = expected["archives" if form == "archives" else "database"]
    log = loaded(folder, form)
    records = log.records
    states = records.select(pl.format("{},{}", "outcome", "validate_state")).to_series()
    found = {
        "result_rows": len(records),
        "sum_of_result_ids": records["result_id"].sum(),
        "sum_of_hostids": records["host"].cast(pl.Int64).sum(),
        "rows_with_md5": records["result"].count(),
        "users_in_results": records["user"].drop_nulls().n_unique(),
        "by_outcome_and_validate_state": dict(states.value_counts().iter_rows()),
        "workunits": len(log.workunits),
        "workunits_with_canonical": log.workunits["canonical_result_id"].count(),
    }
    assert found == {key: expected[key] for key in found}
    assert len(log.hosts) == expected.get("host_table_rows", 0)
    assert sum(reading.rows for reading in log.readings.values()) == len(records)
    assert not any(reading.notes for reading in log.readings.values())


@pytest.mark.parametrize("name", ["edge", "quorum2"])
def test_every_form_gives_the_same_rows(shared, name):
    archives, tsv, dump = (loaded(shared / "boinc" / name, form) for form in FORMS)
    for other in (archives, tsv):
        lacking = ["elapsed_time"] * (other is archives)
        ours, theirs = (it.records.drop(lacking).sort("result_id") for it in (other, dump))
        assert ours.equals(theirs)
        assert other.workunits.sort("workunit").equals(dump.workunits.sort("workunit"))
    assert tsv.hosts.equals(dump.hosts)


def test_a_dump_with_hex_blobs_and_column_lists(shared):
    folder = shared / "boinc/edge"
    hexed, plain = load(folder / "dump_hexblob_completeinsert.sql.gz"), loaded(folder, "dump")
    assert hexed.records.equals(plain.records)
    assert hexed.hosts.drop_nulls("merged_into").select("host", "merged_into").rows() == [
        ("576", "547")
    ]


def test_the_public_host_list_has_the_traits_of_the_host_table(shared):
    folder = shared / "boinc/edge"
    public = load(folder / "stats/host.gz").hosts.select("host", "os", "cpu").rows()
    assert len(public) > 20
    assert set(public) <= set(loaded(folder, "tsv").hosts.select("host", "os", "cpu").rows())


@pytest.mark.parametrize("name", ["killed_plain", "killed_gzip", "killed_zip", "killed_zlib"])
def test_an_unfinished_archive_gives_its_complete_records_and_a_note(shared, name):
    folder = shared / "boinc/cut_off"
    files = json.loads((folder / "expected.json").read_text())[name]["files"]
    log = load(folder / name)
    assert [len(log.records), len(log.workunits)] == [
        file["complete_records"] for file in files.values()
    ]
    assert all("unfinished" in reading.notes[0] for reading in log.readings.values())


def test_rows_that_db_purge_wrote_twice_count_once(shared, votesift):
    shown = votesift("inspect", shared / "boinc/cut_off/duplicates").stdout
    assert re.search(r"Rows +65\n", shown)
    assert " 22  repeated_row" in shown


def test_a_folder_of_empty_archives_names_them(shared):
    with pytest.raises(InputError, match=r"empty.*result_archive_1775094000"):
        load(shared / "boinc/cut_off/open_gzip")


def test_a_folder_of_all_forms_is_one_project(shared):
    log = load(shared / "boinc/edge")
    assert len(log.records) == 5 * 799
    assert check_one_project(log.readings) == ()


def test_no_two_sets_are_blended_silently_and_no_set_is_refused(shared):
    readings = {
        name: loaded(shared / "boinc" / name, "archives").readings
        | loaded(shared / "boinc" / name, "dump").readings
        for name in SETS
    }
    assert [check_one_project(own) for own in readings.values()] == [()] * len(SETS)
    for one, other in itertools.combinations(SETS, 2):
        try:
            objection = check_one_project(readings[one] | readings[other])
        except InputError as error:
            objection = error
        assert objection, (one, other)


def test_a_real_toloka_export(shared):
    records = load(shared / "crowd/crowdspeech").records
    assert len(records) == 18_340
    assert (records["host"].n_unique(), records["workunit"].n_unique()) == (769, 2_620)
