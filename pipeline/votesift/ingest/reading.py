"""Reading a source to its end, and accounting for every row of it."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import polars as pl

from votesift.errors import InputError
from votesift.ingest import boinc_tables, limits, plain_tables
from votesift.ingest.batches import REPEATED_HEADER
from votesift.ingest.details import Details
from votesift.ingest.formats import identify
from votesift.ingest.frames import flattened, frame_layout, frame_rows
from votesift.ingest.layouts import Layout, recognise
from votesift.ingest.options import DEFAULTS, ReadOptions, in_python
from votesift.ingest.projects import ProjectSampler
from votesift.ingest.questions import Questions
from votesift.ingest.rows import Rows
from votesift.ingest.source import Source, naming
from votesift.ingest.streams import open_stream
from votesift.ingest.times import TimeColumn
from votesift.ingest.verdicts import SUCCESS
from votesift.tables.records import Batch
from votesift.tables.sources import Reading
lazy from votesift.ingest.database import Database

_READERS = {
    "traits": plain_tables.traits,
    "workunit": boinc_tables.workunits,
    "host": boinc_tables.hosts,
    "app": boinc_tables.apps,
    "app_version": boinc_tables.app_versions,
    "platform": boinc_tables.platforms,
}
_MOST_NAMES = 20  # of the columns of one role


class UnreadableRowsError(InputError):
    """Too much of a source was rejected. It was read to its end all the same."""

    def __init__(self, message: str, reading: Reading) -> None:
        super().__init__(message, reading)  # both, so that it can come back from a worker
        self.reading = reading

    def __str__(self) -> str:
        return str(self.args[0])


def read(
    source: Source, options: ReadOptions, sink: Callable[[Batch], None], cursor: str | None = None
) -> Reading:
    """Hand all of `source` to `sink`, in batches of bounded size.

    With the cursor of an earlier reading, a database gives only what has changed since. If this
    raises InputError, the batches so far are not the whole source, and should be thrown away.
    """
    tally = _Tally(options)
    with naming(source.name):
        if source.database:
            database = Database(source.database, cursor)
            for rows in database.read(tally.notes):
                sink(tally.batch(rows))
            format_name, cursor = "live database", database.cursor
        else:
            with open_stream(source) as stream:
                found = identify(stream, source.path, options)
                tally.layout, reported = found.layout, 0
                for rows in stream.ahead(found.parse(tally.notes)):
                    progress = stream.bytes_read - reported
                    sink(replace(tally.batch(rows), bytes_read=progress))
                    reported += progress
                if (source.size or 0) > reported:
                    sink(Batch(bytes_read=(source.size or 0) - reported))
            format_name, cursor = found.name, None
    return tally.reading(source.name, format_name, cursor)


def read_frame(frame: Any, options: ReadOptions = DEFAULTS) -> Batch:
    """The records of a polars or pandas frame, whose columns are named as a table's would be."""
    frame = flattened(frame)
    tally = _Tally(options)
    try:
        with naming("The frame"):
            layout = frame_layout(frame, lambda header: recognise(header, options))
            batch = tally.batch(frame_rows(frame, layout))
        tally.reading("The frame", "frame", None)
    except InputError as error:
        raise InputError(in_python(str(error))) from None
    return batch


def check_readable(readings: Collection[Reading]) -> None:
    """Each source may lose a few rows, which adds up where there are many small ones."""
    rows, lost = sum(reading.rows for reading in readings), sum(map(lost_rows, readings))
    if lost > _tolerated(rows):
        raise InputError(
            f"{lost:,} of {rows:,} rows in {len(readings):,} sources cannot be read, so an audit "
            "could not be trusted. votesift inspect lists them with --set-aside FILE."
        )


class _Tally:
    """Gives rows their meaning, and counts them."""

    def __init__(self, options: ReadOptions) -> None:
        self.notes: list[str] = []  # each goes on from the source's name
        self.layout: Layout | None = None
        self._times = TimeColumn(options.date_format)
        self._details = Details(options.date_format)
        self._votes = plain_tables.VoteTable(options, self._times, self._details)
        self._questions = Questions()
        self._sampler = ProjectSampler()
        self._rows = self._lost_details = self._undated = 0
        self._rejected: Counter[str] = Counter()
        self._first_rejected = self._first_lost_detail = ""

    def batch(self, rows: Rows) -> Batch:
        kind = rows.layout.kind
        if kind in ("votes", "result"):
            self.layout = rows.layout
            if kind == "votes":
                batch = self._votes.batch(rows := self._questions.spread(rows))
            else:
                batch = boinc_tables.results(rows, self._sampler, self._times, self._details)
            self._rows += len(rows.cells) + len(rows.unreadable)
            if (records := batch.records) is not None and records["time"].has_nulls():
                answered = records["outcome"].fill_null(SUCCESS) == SUCCESS
                self._undated += int((answered & records["time"].is_null()).sum())
            if batch.rejected is not None:
                self._rejected.update(dict(batch.rejected["reason"].value_counts().iter_rows()))
                self._first_rejected = self._first_rejected or _first_of(batch.rejected)
            return batch

        self.layout = self.layout or rows.layout
        batch = _READERS[kind](rows)
        if batch.rejected is not None:  # these are no results, so they stay out of the counts
            self._lost_details += len(batch.rejected)
            self._first_lost_detail = self._first_lost_detail or _first_of(batch.rejected)
        return replace(batch, rejected=None)

    def reading(self, name: str, format_name: str, cursor: str | None) -> Reading:
        if self.layout:
            with naming(name):
                self._votes.finish(self.layout)
        remarking = (self._votes, self._questions, self._times, self._details)
        notes = self.notes + [note for it in remarking for note in it.notes()]
        if self._rejected:
            count = self._rejected.total()
            notes.append(f"has rows that were not read: {count:,}, {self._first_rejected}.")
        if self._lost_details:
            notes.append(
                f"has unreadable rows about hosts or workunits: {self._lost_details:,}, "
                f"{self._first_lost_detail}."
            )
        roles = self.layout.roles if self.layout else {}
        if self.layout and self.layout.kind == "result" and "outcome" not in roles:
            notes.append("has no outcome column, so a crash cannot be told from a wrong answer.")
        reading = Reading(
            format=format_name,
            rows=self._rows,
            rejected=dict(self._rejected),
            columns={
                "result" if role == "outputs" else role: " + ".join(names[:_MOST_NAMES])
                for role, names in roles.items()
            },
            undated=self._undated,
            notes=tuple(f"{name} {note}" for note in notes),
            cursor=cursor,
            project=self._sampler.mark(),
        )
        self._check_trust(name, reading)
        return reading

    def _check_trust(self, name: str, reading: Reading) -> None:
        lost = lost_rows(reading)
        if lost > min(_tolerated(self._rows), self._rows / 2):
            raise UnreadableRowsError(
                f"{name}: {lost:,} of {self._rows:,} rows cannot be read, {self._first_rejected}, "
                "so an audit could not be trusted. votesift inspect shows how the columns were "
                "taken, which --column corrects, and lists those rows with --set-aside FILE.",
                reading,
            )


def lost_rows(reading: Reading) -> int:
    return sum(count for reason, count in reading.rejected.items() if reason != REPEATED_HEADER)


def _tolerated(rows: int) -> float:
    return max(limits.UNREADABLE_SHARE * rows, limits.UNREADABLE_ROWS)


def _first_of(rejected: pl.DataFrame) -> str:
    return f"the first at {rejected['place'][0]} ({rejected['reason'][0]})"
