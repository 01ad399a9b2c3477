"""The work behind `votesift inspect`: a reading and a count whose files are thrown away."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

import dataframely as dy
import polars as pl

from votesift import aggregate, files, ingest
from votesift.errors import InputError
from votesift.report.spreadsheet import write_csv
from votesift.tables.records import Batch, HostRecords, Records, RejectedRows, WorkunitRecords
from votesift.tables.sources import Reading
from votesift.tables.votes import IngestCounts
from votesift.workflow import Progress

_TABLES: dict[str, type[dy.Schema]] = {
    "records": Records,
    "workunits": WorkunitRecords,
    "hosts": HostRecords,
    "rejected": RejectedRows,
}
_ROWS_IN_MEMORY = 250_000


@dataclass
class Inspection:
    readings: dict[str, Reading] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    counts: IngestCounts | None = None
    period: tuple[datetime, datetime] | None = None
    refusal: InputError | None = None  # why a run would fail, found once all was read


def inspect_logs(
    inputs: Sequence[str], options: ingest.ReadOptions, set_aside: Path | None, progress: Progress
) -> Inspection:
    discovery = ingest.discover(inputs, options)
    found = Inspection(
        notes=[*discovery.notes, *map(" was not read: ".join, discovery.skipped.items())]
    )
    with tempfile.TemporaryDirectory(prefix="votesift-") as name:
        folder = Path(name)
        spool = _Spool(folder, sum(source.size or 0 for source in discovery.sources), progress)
        for source in discovery.sources:
            try:
                reading = ingest.read(source, options, partial(spool.add, source.name))
            except ingest.UnreadableRowsError as error:
                reading, found.refusal = error.reading, found.refusal or error
            found.readings[source.name] = reading
            found.notes += reading.notes
        if not options.same_project:
            found.notes += ingest.check_one_project(found.readings)

        progress("Counting votes")
        records, workunits, hosts, rejected = map(spool.table, _TABLES)
        if set_aside:
            non_votes = aggregate.set_aside_records(
                records, hosts, workunits=workunits, folder=folder / "set-aside"
            )
            rows = pl.concat([rejected, non_votes], how="diagonal")
            first = pl.selectors.by_name("reason", "source", "workunit", "host", "result")
            with files.output_file(set_aside) as draft:
                write_csv(rows.select(first, ~first).collect(), draft)
        unread = sum((Counter(each.rejected) for each in found.readings.values()), Counter[str]())
        try:
            found.counts = aggregate.derive_votes(
                records, workunits, hosts, rejected=unread, folder=folder / "votes"
            ).counts
            ingest.check_readable(found.readings.values())
        except InputError as error:
            found.refusal = found.refusal or error
        period = records.select(first=pl.min("time"), last=pl.max("time")).collect().drop_nulls()
        found.period = period.row(0) if len(period) else None
    return found


class _Spool:
    """Keeps batches in Parquet files, each row with the name of its source."""

    def __init__(self, folder: Path, total_bytes: int, progress: Progress) -> None:
        self._folder, self._total_bytes, self._progress = folder, total_bytes, progress
        self._waiting: dict[str, list[pl.DataFrame]] = {table: [] for table in _TABLES}
        self._rows = self._bytes = self._files = 0

    def add(self, source: str, batch: Batch) -> None:
        for table, frames in self._waiting.items():
            if (frame := getattr(batch, table)) is not None:
                frames.append(frame.with_columns(source=pl.lit(source)))
                self._rows += len(frame)
        if self._rows > _ROWS_IN_MEMORY:
            self._write()
        self._bytes += batch.bytes_read
        self._progress("Reading logs", self._bytes, self._total_bytes)

    def table(self, table: str) -> pl.LazyFrame:
        self._write()
        if paths := sorted(self._folder.glob(f"{table}-*.parquet")):
            return pl.scan_parquet(paths, glob=False)
        return _TABLES[table].create_empty().with_columns(source=pl.lit("")).lazy()

    def _write(self) -> None:
        for table, frames in self._waiting.items():
            if frames:
                path = self._folder / f"{table}-{self._files:09}.parquet"
                pl.concat(frames).write_parquet(path, compression="lz4", statistics=False)
                frames.clear()
        self._rows, self._files = 0, self._files + 1
