import polars as pl
import pytest

from aggregate.logs import contents
from nights import ringed_log
from votesift import ingest
from votesift.aggregate import derive, partitions
from votesift.store import add_sources, open_store, parts, temporary_store
from votesift.workflow import analysis, stored_votes
from votesift.workflow.progress import silent


def votes_in(store, folder):
    add_sources(store, ingest.discover([str(folder)]).sources, ingest.ReadOptions())
    return contents(analysis.votes_of(store, analysis.Settings(), None, silent))


@pytest.mark.parametrize("held_bytes", [0, 100_000, 10**9])
def test_a_temporary_store_gives_the_same_votes_and_frees_its_records(
    tmp_path, monkeypatch, held_bytes
):
    logs, log = tmp_path / "logs", ringed_log(range(6))
    logs.mkdir()
    log.head(500).write_csv(logs / "bare.csv")
    log.head(500).write_csv(logs / "copy.csv")
    log.slice(500).with_columns(user=pl.col("host") + "'s").write_csv(logs / "owned.csv")
    with open_store(tmp_path / "store", create=True) as store:
        expected = votes_in(store, logs)

    monkeypatch.setattr(parts, "_HELD_BYTES", held_bytes)
    monkeypatch.setattr(partitions, "LEAST_ROWS", len(log) // 3)
    monkeypatch.setattr(partitions, "PIECE_ROWS", 0)
    for module in (derive, stored_votes):
        monkeypatch.setattr(module, "ROWS_IN_MEMORY", held_bytes)
    with temporary_store() as store:
        assert votes_in(store, logs) == expected
        assert not store.disk._held
        assert not any(store.disk.locate(part).exists() for part in store.parts("records"))
