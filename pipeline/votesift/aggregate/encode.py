"""The one pass over the records, which turns all text but `workunit` and `result` into numbers."""

import threading
from collections.abc import Collection, Iterator

import polars as pl

from votesift.aggregate.codebook import Codebook
from votesift.aggregate.partitions import packed, with_all_columns
from votesift.aggregate.reasons import HOSTLESS, own_reason

BUILD = ("app", "app_version", "platform", "app_version_id")
OWNER = ("user", "team")
EFFORT = ("sent", "cpu_time", "elapsed_time", "granted_credit")

_UNUSED = ("deadline", "exit_status")
_STATE = ("result_id", "server_state", "outcome", "validate_state")
_ALWAYS_READ = ("workunit", "host", "result", "time")
_TEXT = ("host", *OWNER, *BUILD)


class Encoder:
    """Gives a code to each `voter` (a host with its owner) and each `build`.

    Codes depend on the order of the rows, so they never decide anything: a `Roster` replaces them.
    Columns that are null throughout, as most are for a plain table, are not read at all.
    """

    def __init__(self, records: pl.LazyFrame) -> None:
        self._records = records
        self._record_schema = records.collect_schema()
        counts = records.drop(_ALWAYS_READ).count().collect()
        self._absent = {count.name for count in counts if not count.item()}.union(_UNUSED)
        self._voters = Codebook(self._columns({"host", *OWNER} - self._absent))
        self._builds = Codebook(self._columns(set(BUILD) - self._absent))
        self._answers: list[pl.DataFrame] = []
        self._lock = threading.Lock()
        encoded = self.encode(self._record_schema.to_frame())
        self.schema = with_all_columns(encoded, self._record_schema).drop("time", *_TEXT).schema

    @property
    def has_states(self) -> bool:
        """Whether any record has a result id, an outcome or a verdict."""
        return not self._absent.issuperset(_STATE)

    def batches(self, size: int) -> Iterator[pl.DataFrame]:
        return self._records.drop(self._absent).collect_batches(chunk_size=size)

    def encode(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Rows of `schema`, less the columns that are always null. Safe on several threads."""
        result = pl.col("result")
        rows = with_all_columns(batch.rechunk(), self._record_schema)
        rows = rows.select(self._record_schema.names()).with_columns(
            host=pl.when(~HOSTLESS).then("host") if self.has_states else "host",
            digest=pl.when(result.is_not_null()).then(result.hash()),
            second=_seconds("time"),
            sent=_seconds("sent"),
            reason=own_reason(),
        )
        rows = rows.drop({"time", *_TEXT, *self._absent}).with_columns(
            voter=self._voters.encode(rows),
            build=self._builds.encode(rows) if self._builds.entries.width else pl.lit(0, pl.UInt32),
        )
        self._note(rows)
        return rows

    def voters(self) -> pl.DataFrame:
        """The host, user and team of each code. A record without a host has a code too."""
        return with_all_columns(self._voters.entries, self._columns(OWNER))

    def builds(self) -> pl.DataFrame:
        """The app, version and platform of each code."""
        named = self._builds.entries
        unnamed = self._columns(BUILD).to_frame().clear(1)
        return with_all_columns(named, unnamed.schema) if named.width else unnamed

    def answers(self) -> pl.DataFrame:
        """Each `voter` and `build` that gave an answer, with the `second` of the last one."""
        last = _last_seen(pl.concat(self._answers))
        if self._is_bare() and len(last):
            voters = pl.select(voter=pl.int_range(len(self.voters()), dtype=pl.UInt32))
            return voters.with_columns(
                build=pl.lit(0, pl.UInt32), second=pl.lit(last["second"]).max()
            )
        both = pl.col("both")
        return last.select(
            "second", voter=(both // 2**32).cast(pl.UInt32), build=(both % 2**32).cast(pl.UInt32)
        )

    def _columns(self, names: Collection[str]) -> pl.Schema:
        return pl.Schema({name: it for name, it in self._record_schema.items() if name in names})

    def _is_bare(self) -> bool:
        """With no owners or builds to choose between, one time will do for all hosts."""
        return self._absent.issuperset((*OWNER, *BUILD))

    def _note(self, rows: pl.DataFrame) -> None:
        answers = rows.select("voter", "build", "second").filter(rows["reason"].is_null())
        if self._is_bare():
            answers = answers.max().drop_nulls("voter")
        last = _last_seen(answers.select("second", both=packed(pl.col("voter"), pl.col("build"))))
        with self._lock:
            self._answers.append(last)
            if sum(map(len, self._answers[1:])) > 4 * max(len(self._answers[0]), len(rows)):
                self._answers = [_last_seen(pl.concat(self._answers))]


def _seconds(name: str) -> pl.Expr:
    return pl.col(name).dt.epoch("s").cast(pl.UInt32, strict=False)


def _last_seen(answers: pl.DataFrame) -> pl.DataFrame:
    return answers.group_by("both").agg(pl.col("second").max())
