"""Stores that votesift 0.1.0 wrote: of two archives, with checks, a trusted host and a note."""

import itertools
import multiprocessing
import shutil
from pathlib import Path

import polars as pl
import pytest

from nights import ingest_and_die
from votesift import workflow
from votesift.store import read_manifest, view_store

FIXTURE = Path(__file__).with_name("version_1_boinc")


@pytest.fixture
def store(tmp_path, monkeypatch):
    shutil.copytree(FIXTURE, tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")  # the manifest names its sources from here
    return tmp_path / "project/store"


def records(store):
    return view_store(store).scan("records").sort("result_id").collect()


def archives_of(store):
    return sorted(store.parent.glob("*.gz"))


def test_sources_that_still_exist_fill_the_new_columns(store, tmp_path):
    before = read_manifest(store)
    summary = workflow.run([], tmp_path / "out", store=store).summary
    assert [(ring.id, ring.acknowledged) for ring in summary.rings] == [("R1", "Hosts blocked")]
    after = read_manifest(store)
    assert (after.votesift_store, after.last_arrival) == (2, before.last_arrival)
    assert all(after.tables[name] == before.tables[name] for name in ("checks", "trusted", "plans"))

    workflow.ingest(archives_of(store), tmp_path / "fresh")
    assert records(store).equals(records(tmp_path / "fresh"))
    assert records(store)["sent"].count() == before.rows()
    assert view_store(store).scan("workunits").collect()["quorum"].null_count() == 0


def test_sources_that_are_gone_keep_nulls_until_they_are_given_again(store, tmp_path):
    old = records(store)
    (tmp_path / "moved").mkdir()
    for archive in archives_of(store):
        archive.rename(tmp_path / "moved" / archive.name)
    workflow.aggregate(store)
    # The manual's query needs every file to have the same columns.
    new = pl.read_parquet(store / "records/*.parquet").sort("result_id").drop("source")
    moved = ("platform", "app_version_id")
    assert new.drop(moved).equals(old.drop(moved))
    assert new["app_version_id"].cast(pl.String).to_list() == old["platform"].to_list()
    assert (new["platform"].count(), new["sent"].count()) == (0, 0)

    workflow.ingest([tmp_path / "moved"], store)
    assert records(store)["sent"].count() == len(old) == len(records(store))


def test_a_source_that_has_changed_is_not_taken_for_the_one_that_was_read(store):
    old = records(store)
    for archive in archives_of(store):
        archive.write_bytes(bytes(archive.stat().st_size))
    workflow.aggregate(store)
    assert records(store)["result"].equals(old["result"])


def test_death_at_each_step_of_the_migration_loses_nothing(store, tmp_path):
    old, formats = records(store)["result"], set()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["votesift.workflow", "votesift.detect"])
    for step in itertools.count():
        copy = shutil.copytree(store, tmp_path / f"store{step}")
        process = context.Process(target=ingest_and_die, args=(archives_of(store)[0], copy, step))
        process.start()
        process.join()
        formats.add(workflow.status(copy, verify=True).format)
        assert records(copy)["result"].equals(old)
        workflow.aggregate(copy)
        assert records(copy)["sent"].count() == len(old)
        if process.exitcode == 0:
            break
        assert process.exitcode == 9
    assert formats == {1, 2}
