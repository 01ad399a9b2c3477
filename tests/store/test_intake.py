import hashlib
import os
import shutil

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nights import HEADER, lines, snapshot, stored_lines
from votesift import ingest, workflow
from votesift.errors import InputError, StoreError
from votesift.ingest import ReadOptions
from votesift.store import read_manifest, view_store


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def log(tmp_path, store):
    """A file of 100 votes that the store has read."""
    path = tmp_path / "logs" / "votes.csv"
    path.parent.mkdir()
    path.write_text(HEADER + lines(0, 100))
    workflow.ingest([path], store)
    return path


def expected(*spans):
    return sorted("".join(lines(*span) for span in spans).splitlines())


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_source_is_recorded_with_its_sha256(log, store):
    [source] = workflow.status(store).sources
    assert (source.name, source.reading.rows) == (str(log), 100)
    assert source.checksum == hashlib.sha256(log.read_bytes()).hexdigest()


def test_an_unchanged_file_is_not_even_hashed(log, store, monkeypatch):
    monkeypatch.setattr("votesift.store.reading._prefix_checksums", None)
    assert workflow.ingest([log], store).unchanged == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda path: path.touch(),
        lambda path: shutil.copy(path, path.with_name("copy.csv")),
        lambda path: path.rename(path.with_name("renamed.csv")),
    ],
    ids=["touched", "copied", "renamed"],
)
def test_the_same_content_is_not_read_again(log, store, change):
    before = read_manifest(store)
    change(log)
    assert workflow.ingest([log.parent], store).rows_read == 0
    after = read_manifest(store)
    assert (after.parts, after.sources.keys()) == (before.parts, before.sources.keys())


def test_copies_that_arrive_together_count_once(log, tmp_path):
    shutil.copy(log, log.with_name("votes2.csv"))
    intake = workflow.ingest([log.parent], tmp_path / "fresh")
    assert stored_lines(tmp_path / "fresh") == expected((0, 100))
    assert "votes2.csv is a copy of" in intake.notes[-1]


@pytest.mark.parametrize("name", ["votes.csv", "rotated.csv"])
def test_a_half_written_row_does_not_outlast_its_completion(log, store, name):
    append(log, lines(100, 101)[:-3])
    workflow.ingest([log], store)
    append(log, lines(100, 120)[len(lines(100, 101)) - 3 :])
    log.rename(log.with_name(name))
    assert workflow.ingest([log.parent], store).rows_stored == 120
    assert stored_lines(store) == expected((0, 120))


def test_an_older_copy_of_a_grown_file_adds_no_vote(log, store):
    older = log.read_bytes()
    append(log, lines(100, 120))
    workflow.ingest([log], store)
    log.with_name("backup.csv").write_bytes(older)
    workflow.ingest([log.parent], store)
    assert workflow.aggregate(store).counts.votes == 120


def test_a_replaced_file_keeps_its_old_votes_and_doubles_none(log, store):
    log.write_text(HEADER + lines(60, 150))
    intake = workflow.ingest([log], store)
    assert stored_lines(store) == expected((0, 150))
    assert intake.rows_stored == 150
    assert "has been replaced" in intake.notes[-1]


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(log, store):
    before = log.stat()
    log.write_text(log.read_text().replace("w99,", "x99,"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert workflow.ingest([log], store).rows_stored == 101


def test_votes_outlast_their_file(log, store):
    log.unlink()
    assert workflow.ingest([log.parent], store).rows_stored == 100
    assert stored_lines(store) == expected((0, 100))


def test_corrected_options_replace_the_wrong_reading(log, tmp_path):
    store = tmp_path / "fresh"
    workflow.ingest([log], store, ReadOptions(columns=("host=workunit", "workunit=host")))
    assert stored_lines(store) != expected((0, 100))
    workflow.ingest([log], store)
    assert stored_lines(store) == expected((0, 100))


def change_while_read(monkeypatch, change):
    read = ingest.read

    def read_then_change(*arguments):
        monkeypatch.undo()
        reading = read(*arguments)
        change()
        return reading

    monkeypatch.setattr(ingest, "read", read_then_change)


def test_what_is_added_during_a_reading_comes_with_the_next(log, store, monkeypatch):
    append(log, lines(100, 110))
    change_while_read(monkeypatch, lambda: append(log, lines(110, 120)))
    assert workflow.ingest([log], store).rows_stored == 110
    workflow.ingest([log], store)
    assert stored_lines(store) == expected((0, 120))


def test_a_file_rewritten_during_its_reading_is_refused(log, store, monkeypatch):
    log.touch()
    append(log, lines(100, 110))
    change_while_read(monkeypatch, lambda: log.write_text(HEADER + lines(500, 700)))
    with pytest.raises(InputError, match="rewritten while it was being read"):
        workflow.ingest([log], store)
    assert stored_lines(store) == expected((0, 100))


def test_one_bad_file_leaves_the_store_as_it_was(log, store):
    before = snapshot(store)
    append(log, lines(100, 120))
    bad = log.with_name("wrong.csv")
    bad.write_text("workunit,result\n1,a\n")
    with pytest.raises(InputError, match=r"wrong\.csv"):
        workflow.ingest([log, bad], store)
    assert snapshot(store) == before


def test_small_losses_in_many_files_add_up_to_a_failure(tmp_path, store):
    paths = [tmp_path / f"{number}.csv" for number in range(3)]
    for number, path in enumerate(paths):
        path.write_text(HEADER + lines(number * 7, number * 7 + 7) + "w,,no-host\n" * 3)
    with pytest.raises(InputError, match="9 of 30 rows in 3 sources cannot be read"):
        workflow.ingest(paths, store)
    assert workflow.ingest(paths[:1], store).rows_stored == 10


def test_a_store_refuses_more_rows_than_it_could_audit(log, store, monkeypatch):
    monkeypatch.setattr("votesift.store.intake.MOST_ROWS", 150)
    log.write_text(HEADER + lines(0, 150))
    workflow.ingest([log], store)
    log.write_text(HEADER + lines(0, 151))
    with pytest.raises(StoreError, match="151 rows, and the limit is 150"):
        workflow.ingest([log], store)
    assert len(stored_lines(store)) == 150


def test_the_same_standard_input_counts_once(votesift, store):
    for text in (lines(0, 100), lines(0, 100), lines(100, 110)):
        votesift("ingest", "-", "--store", store, input=HEADER + text)
    assert stored_lines(store) == expected((0, 110))


def test_forgetting_removes_one_source_from_a_shared_part(log, store):
    for number in range(1, 30):
        log.with_name(f"{number}.csv").write_text(HEADER + lines(number * 100, number * 100 + 100))
        if number % 3 == 2:
            workflow.ingest([log.parent], store)
    assert len(view_store(store).parts("records")) <= 8
    workflow.forget(store, [str(log.with_name("1.csv"))])
    assert stored_lines(store) == expected((0, 100), (200, 3000))
    assert pl.read_parquet(store / "records" / "*.parquet").height == 2900
    with pytest.raises(InputError, match="has no source"):
        workflow.forget(store, ["1.csv"])


def test_many_small_files_share_a_few_parts(tmp_path, store):
    logs = tmp_path / "logs"
    logs.mkdir()
    for number in range(300):
        (logs / f"{number}.csv").write_text(HEADER + lines(number * 3, number * 3 + 3))
    assert workflow.ingest([logs], store).read == 300
    assert stored_lines(store) == expected((0, 900))
    assert len(list(store.rglob("*.parquet"))) <= 8


NAMES = st.sampled_from(["a.csv", "b.csv", "c.csv"])
STEPS = st.tuples(st.sampled_from(["grow", "replace", "rename", "delete", "read"]), NAMES, NAMES)


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=4, max_size=14))
def test_whatever_happens_to_files_each_row_seen_is_stored_once(tmp_path_factory, steps):
    logs, store = tmp_path_factory.mktemp("logs"), tmp_path_factory.mktemp("store")
    seen = set()
    for number, (step, name, other) in enumerate([("grow", "a.csv", ""), *steps, ("read", "", "")]):
        path, fresh = logs / name, lines(number * 100, number * 100 + 100)
        if step == "grow" and path.exists():
            append(path, fresh)
        elif step in ("grow", "replace"):
            path.write_text(HEADER + fresh)
        elif step == "rename" and path.exists():
            path.replace(logs / other)
        elif step == "delete":
            path.unlink(missing_ok=True)
        elif step == "read" and (present := list(logs.iterdir())):
            seen.update(line for it in present for line in it.read_text().splitlines()[1:])
            assert workflow.ingest(present, store).rows_stored == len(seen)
            assert stored_lines(store) == sorted(seen)
            assert workflow.ingest(present, store).read == 0
