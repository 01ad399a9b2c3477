import json
import resource
import shutil
from pathlib import Path

import polars as pl
import pytest

from nights import HEADER, lines, ringed_log, snapshot, stored_lines
from votesift import workflow
from votesift.errors import StoreError
from votesift.store import open_store, read_store, view_store


@pytest.fixture
def store(tmp_path):
    (tmp_path / "votes.csv").write_text(HEADER + lines(0, 100))
    workflow.ingest([tmp_path / "votes.csv"], tmp_path / "store")
    return tmp_path / "store"


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_a_version_1_store_can_be_read_and_added_to(tmp_path):
    store = tmp_path / "store"
    shutil.copytree(Path(__file__).with_name("version_1"), store)
    status = workflow.status(store, verify=True)
    assert (status.format, status.rows, len(status.runs)) == (1, 1800, 1)
    ringed_log(range(6), workunits=100, first=600).write_csv(tmp_path / "more.csv")
    summary = workflow.run([tmp_path / "more.csv"], tmp_path / "out", store=store).summary
    assert summary.ingest.votes == 2100
    assert [(ring.id, ring.acknowledged) for ring in summary.rings] == [("R1", "Hosts blocked")]


def test_a_newer_store_is_refused_untouched(store):
    (store / "manifest.json").write_text(json.dumps({"votesift_store": 3, "parts": "new"}))
    before = snapshot(store)
    with pytest.raises(StoreError, match=r"format 3, from a newer votesift.*Upgrade"):
        workflow.ingest([store.parent / "votes.csv"], store)
    assert snapshot(store) == before


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json", "records/mine.parquet"])
def test_a_folder_of_the_users_is_not_made_a_store(store, tmp_path, name):
    folder = tmp_path / "mine"
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_text("{}")
    with pytest.raises(StoreError, match="mine"):
        workflow.ingest([tmp_path / "votes.csv"], folder)
    assert snapshot(folder) == {folder / name: b"{}"}


def test_a_store_that_lost_its_manifest_keeps_its_files(store):
    (store / "manifest.json").unlink()
    before = snapshot(store)
    with pytest.raises(StoreError, match=r"has no manifest\.json"):
        workflow.ingest([store.parent / "votes.csv"], store)
    assert snapshot(store) == before


def test_orphans_are_swept_and_a_users_files_are_not(store):
    [part] = (store / "records").iterdir()
    for name in (f"{'0' * 32}.parquet", f"{'1' * 32}.parquet.pending", "mine.parquet"):
        shutil.copy(part, part.with_name(name))
    with open_store(store):
        assert set(part.parent.iterdir()) == {part, part.with_name("mine.parquet")}


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(b"PAR1"), flip_a_byte]
)
def test_a_damaged_part_is_named_even_if_the_cache_could_answer(store, damage):
    workflow.aggregate(store)
    [part] = (store / "records").iterdir()
    damage(part)
    with pytest.raises(StoreError, match=part.name):
        workflow.aggregate(store)
    with pytest.raises(StoreError, match=part.name):
        workflow.status(store, verify=True)


def test_a_damaged_cache_is_named_and_built_again(store, tmp_path):
    first = workflow.report(store, tmp_path / "out")
    cached = max((store / "cache").rglob("*.parquet"), key=lambda path: path.stat().st_size)
    flip_a_byte(cached)
    second = workflow.report(store, tmp_path / "out")
    assert (second.ingest, second.verdicts) == (first.ingest, first.verdicts)
    assert any(str(cached) in note for note in second.notes)


def test_a_second_writer_is_refused_while_readers_go_on(store):
    workflow.analyse(store)
    with open_store(store) as opened:
        opened.remove_sources([1])
        with pytest.raises(StoreError, match="is in use"):
            workflow.aggregate(store)
        assert workflow.status(store).rows == 100
        reader = workflow.analyse(store)
    assert workflow.status(store).rows == 0
    assert reader.log.votes.collect().height == 100


def test_a_reader_that_a_commit_overtakes_starts_again(store):
    overtake = [lambda: workflow.forget(store, [str(store.parent / "votes.csv")])]

    def count_rows(view):
        while overtake:
            overtake.pop()()
        view.verify()
        return view.manifest.rows()

    assert read_store(store, count_rows) == 0


def test_small_tables_commit_with_the_rest_and_evidence_makes_findings_stale(store):
    table = pl.DataFrame({"workunit": ["w1"]})

    def fail():
        with open_store(store) as opened:
            opened.replace_table("clues", table)
            raise KeyboardInterrupt

    def findings_folder():
        workflow.analyse(store)
        return view_store(store).manifest.caches["findings"].folder

    first = findings_folder()
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert view_store(store).table("clues") is None
    with open_store(store) as opened:
        opened.replace_table("remarks", table, evidence=False)
    assert findings_folder() == first
    with open_store(store) as opened:
        opened.replace_table("clues", table)
    assert view_store(store).table("clues").equals(table)
    assert findings_folder() != first


@pytest.mark.parametrize("room", [100, 6_000, 20_000])
def test_a_disk_that_fills_up_leaves_the_old_state(store, tmp_path, room):
    ringed_log(range(6)).write_csv(tmp_path / "more.csv")
    before = snapshot(store)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(StoreError, match="Cannot write"):
            workflow.run([tmp_path / "more.csv"], tmp_path / "out", store=store)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot(store) == before
    assert not (tmp_path / "out").exists()
    workflow.ingest([tmp_path / "more.csv"], store)
    assert len(stored_lines(store)) == 9100
