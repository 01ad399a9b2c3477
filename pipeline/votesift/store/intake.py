"""Adding sources to a store, so that no row is lost and none is kept twice."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec
import polars as pl

from votesift import ingest
from votesift.errors import StoreError
from votesift.store.filing import Filing
from votesift.store.manifest import Part
from votesift.store.parts import parts_with
from votesift.store.reading import Job
from votesift.store.scheduling import ByteProgress, run_jobs
from votesift.store.store import Store
from votesift.tables.sources import Reading

MOST_ROWS = 4_000_000_000  # polars numbers rows in 32 bits
_FIRST_LOOK = 1000  # answers; on most nights one of these is new


@dataclass
class Intake:
    """What became of the sources that were offered."""

    read: int = 0
    unchanged: int = 0  # copies and renamed files among them
    rows_read: int = 0
    rows_stored: int = 0  # in the whole store, afterwards
    notes: list[str] = field(default_factory=list)
    source_notes: list[str] = field(default_factory=list)  # those that stay with a source


def add_sources(
    store: Store,
    sources: Sequence[ingest.Source],
    options: ingest.ReadOptions,
    *,
    cluster: Executor | None = None,
    progress: ByteProgress = lambda done, total: None,
) -> Intake:
    """Read into the store what is new in these sources."""
    manifest = store.manifest
    filing = Filing(store, _unusual(options))
    jobs: list[Job] = []
    for source in sources:
        if job := filing.catalogue.plan(source, manifest.last_source + len(jobs) + 1):
            jobs.append(job)

    results, parts = run_jobs(jobs, options, store.disk, cluster, progress)
    fresh = {job.source.name: it for job in jobs if (it := results[job.id].reading)}
    ingest.check_readable(fresh.values())
    doubts = () if options.same_project or not fresh else _check_project(store, fresh)
    if _brings_answers(store, parts):
        manifest.last_arrival = datetime.now(UTC)
    manifest.parts += parts
    for job in jobs:
        filing.file(job, results[job.id])
    filing.finish()
    intake = Intake(
        read=len(filing.readings),
        rows_read=sum(reading.rows for reading in filing.readings),
        notes=filing.notes,
        source_notes=[note for reading in filing.readings for note in reading.notes],
    )
    if manifest.rows() > MOST_ROWS:
        raise StoreError(
            f"With these logs the store would have {manifest.rows():,} rows, and the limit is "
            f"{MOST_ROWS:,}. Give each year a store of its own."
        )
    if intake.read:
        store.compact()

    intake.unchanged = len(sources) - intake.read
    intake.rows_stored = manifest.rows()
    intake.notes += doubts
    return intake


def _check_project(store: Store, fresh: dict[str, Reading]) -> tuple[str, ...]:
    stored = {
        f"{source.name} (as read on {source.read_at:%Y-%m-%d %H:%M})": source.reading
        for source in store.manifest.sources.values()
    }
    return ingest.check_one_project(stored | fresh)


def _unusual(options: ingest.ReadOptions) -> dict[str, Any]:
    """The options that can change what a file yields, where they are not at their defaults."""
    usual = ingest.ReadOptions(same_project=options.same_project)
    chosen, defaults = (msgspec.json.decode(msgspec.json.encode(it)) for it in (options, usual))
    return {name: value for name, value in chosen.items() if value != defaults[name]}


def _brings_answers(store: Store, parts: list[Part]) -> bool:
    """Whether these new parts have an answer of a host to a workunit that the store lacks."""
    new, old = ([it for it in group if it.answers] for group in (parts, store.manifest.parts))
    if not new or not old:
        return bool(new)
    answered = pl.col("outcome").fill_null(1) == 1
    answers = store.disk.scan(new).filter(answered).select("workunit", "host")
    for some in (answers.head(_FIRST_LOOK).collect(), answers.collect()):
        holders = parts_with(old, some["workunit"])
        if not holders:
            return True
        known = store.disk.scan(holders).filter(answered).select("workunit", "host")
        known = known.filter(pl.col("workunit").is_in(some["workunit"].implode()))
        if len(some.join(known.collect(), ["workunit", "host"], "anti")):
            return True
    return False
