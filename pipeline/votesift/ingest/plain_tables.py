"""The meaning of a plain table of votes, or of host traits."""

import polars as pl

from votesift.errors import InputError
from votesift.ingest.batches import REPEATED_HEADER, by_role, conform, repeats_header, sift
from votesift.ingest.details import Details
from votesift.ingest.layouts import Layout
from votesift.ingest.misreads import check_columns, refuse_empty_results
from votesift.ingest.names import spelled
from votesift.ingest.options import ReadOptions
from votesift.ingest.rows import Rows
from votesift.ingest.times import TimeColumn
from votesift.ingest.verdicts import (
    INVALID,
    NO_OUTCOME,
    OUTCOMES,
    SUCCESS,
    VALIDATE_STATES,
    codes,
    plain_words,
)
from votesift.tables.records import Batch, HostRecords, Records, WorkunitRecords

_HARDWARE = ("os", "cpu", "gpu", "cpu_vendor", "gpu_driver")
_OF_WORKUNITS = ("hr_class", "quorum", "estimated_work")
_SAMPLE_ROWS = 1000


def traits(rows: Rows) -> Batch:
    frame = by_role(rows)
    faults = {REPEATED_HEADER: repeats_header(rows, "host"), **_lacking(frame, "host")}
    frame, rejected = sift(rows, frame, faults)
    return Batch(hosts=conform(frame, HostRecords), rejected=rejected)


class VoteTable:
    """Turns one table's rows into records. What its first rows show holds for the rest."""

    def __init__(self, options: ReadOptions, times: TimeColumn, details: Details) -> None:
        self._options = options
        self._times = times
        self._details = details
        self._verdict_role: str | None = None  # the role whose column holds the verdicts
        self._begun = False
        self._empty = self._rows = 0
        self._hardware = pl.DataFrame(schema={"host": pl.UInt64, "hardware": pl.UInt64})

    def batch(self, rows: Rows) -> Batch:
        frame = by_role(rows)
        if not self._begun and len(frame):
            self._verdict_role, self._begun = self._find_verdicts(rows, frame), True
            if self._verdict_role != "result":
                check_columns(frame, rows.layout)
        if "status" not in frame and "verdict" not in frame:
            self._empty += frame["result"].null_count()
            self._rows += len(frame)
        faults = {
            REPEATED_HEADER: repeats_header(rows, "host"),
            **_lacking(frame, "workunit", "host"),
        }
        names = {role: spelled(columns[0]) for role, columns in rows.layout.roles.items()}
        of_boinc = names.get("verdict") == "validatestate"
        coded = names.get("status") == "outcome" and (of_boinc or names["host"] == "hostid")
        if of_boinc and not coded:
            _refuse_bare_codes(frame)
        if "status" in frame:
            outcome = codes(frame["status"], OUTCOMES)
            if not coded:  # other numbers are not BOINC's
                numeric = frame["status"].str.contains(r"^\d")
                outcome = outcome.set(numeric | (outcome == SUCCESS), None)
            frame = frame.with_columns(outcome=outcome)
        if role := self._verdict_role:
            states = _verdicts(frame[role], rows.layout.roles[role][0])
            if role != "status":
                faults["unknown_verdict"] = states.is_null() & frame[role].is_not_null()
            frame = frame.with_columns(validate_state=states.fill_null(0))
            frame = frame.drop(role)
        frame, rejected = sift(rows, frame, faults)
        if "time" in frame:
            frame = frame.with_columns(time=self._times.read(frame, rows.unit))
        frame = self._details.read(frame, rows.unit)
        hosts = workunits = None
        if facts := [fact for fact in _OF_WORKUNITS if fact in frame]:
            known = frame.select("workunit", *facts).unique(maintain_order=True)
            if "hr_class" in facts:  # BOINC's 0 is no class
                known = known.with_columns(pl.col("hr_class").replace("0", None))
            workunits = conform(known, WorkunitRecords)
        if hardware := [trait for trait in _HARDWARE if trait in frame]:
            stated = frame.select("host", *hardware).filter(pl.col("host").is_last_distinct())
            hosts = conform(self._changed(stated), HostRecords)
        return Batch(
            records=conform(frame, Records), workunits=workunits, hosts=hosts, rejected=rejected
        )

    def _changed(self, stated: pl.DataFrame) -> pl.DataFrame:
        """Every row repeats its host's hardware, which is worth keeping only when it changes."""
        marks = pl.DataFrame({"host": stated["host"].hash(), "hardware": stated.hash_rows()})
        news = marks.with_row_index().join(
            self._hardware, marks.columns, "anti", maintain_order="left"
        )
        self._hardware = pl.concat([self._hardware.join(news, "host", "anti"), news.drop("index")])
        return stated[news["index"]]

    def finish(self, layout: Layout) -> None:
        if not layout.origin:  # a platform's export is known to have the right columns
            refuse_empty_results(self._empty, self._rows, layout)

    def notes(self) -> list[str]:
        if self._verdict_role != "result":
            return []
        return [
            "has only valid and invalid as results, which were taken for a validator's "
            "verdicts. If they are answers, say so with --column result=NAME."
        ]

    def _find_verdicts(self, rows: Rows, frame: pl.DataFrame) -> str | None:
        if "verdict" in frame:
            return "verdict"
        if "status" in frame:
            if plain_words(frame["status"]).is_in(["valid", "invalid"]).any():
                return "status"
            if "result" not in frame:
                raise InputError("it has no result column. Name it with --column result=NAME.")
        # Two hosts that were both found invalid need not have given the same answer.
        inferred = "result" not in self._options.named_columns()
        if inferred and spelled(rows.layout.roles["result"][0]) == "result":
            first = next(filter(None, frame["result"].head(_SAMPLE_ROWS).to_list()), "")
            if spelled(first) in VALIDATE_STATES:
                words = set(plain_words(frame["result"]).drop_nulls().unique())
                if words & {"valid", "invalid"} and words <= VALIDATE_STATES.keys():
                    return "result"
        return None


def _refuse_bare_codes(frame: pl.DataFrame) -> None:
    """BOINC's numbers for verdicts need a status that tells a crash from a wrong answer."""

    def has_numbers(role: str) -> bool:
        return frame[role].cast(pl.Float64, strict=False).count() > 0

    if has_numbers("verdict") and ("status" not in frame or has_numbers("status")):
        raise InputError(NO_OUTCOME)


def _lacking(frame: pl.DataFrame, *roles: str) -> dict[str, pl.Series]:
    return {f"missing_{role}": frame[role].is_null() for role in roles if frame[role].has_nulls()}


def _verdicts(cells: pl.Series, column: str) -> pl.Series:
    states = codes(cells, VALIDATE_STATES)
    if spelled(column) == "validatestate":
        return states
    # Anywhere else, a 0 means "not valid" and only a word means "not judged".
    return states.set(cells.cast(pl.Float64, strict=False) == 0, INVALID)
