"""The optional facts of a row, such as run times. One that cannot be read costs no vote."""

from collections import Counter
from functools import cache

import dataframely as dy
import polars as pl

from votesift.ingest.rows import NUMBER
from votesift.ingest.times import TimeParser
from votesift.tables.records import Records, WorkunitRecords

_TIMES = ("sent", "deadline")
_OF_A_RESULT = ("app_version_id", "cpu_time", "elapsed_time", "exit_status", "granted_credit")
_OF_A_WORKUNIT = ("quorum", "estimated_work")


class Details:
    """Gives one table's optional columns their types, and accounts for the cells that have none."""

    def __init__(self, date_format: str | None) -> None:
        self._parsers = {role: TimeParser(date_format) for role in _TIMES}
        self._bad: Counter[str] = Counter()
        self._first_bad: dict[str, str] = {}

    def read(self, frame: pl.DataFrame, unit: str) -> pl.DataFrame:
        types = number_types(Records) | number_types(WorkunitRecords)
        columns = [
            self._parsers[role].read(frame[role]).alias(role) for role in _TIMES if role in frame
        ]
        columns += [
            _numbers(frame[role], types[role])
            for role in (*_OF_A_RESULT, *_OF_A_WORKUNIT)
            if role in frame
        ]
        for column in columns:
            cells = frame[column.name]
            if bad := column.null_count() - cells.null_count():
                row = (column.is_null() & cells.is_not_null()).arg_true()[0]
                self._bad[column.name] += bad
                first = f"{cells[row][:40]!r} at {unit} {frame[NUMBER][row]}"
                self._first_bad.setdefault(column.name, first)
        return frame.with_columns(columns)

    def notes(self) -> list[str]:
        return [
            f"has unreadable values of {role}: {count:,}, the first {self._first_bad[role]}. Their "
            f"votes count without them. If that column is something else, give --column {role}=."
            for role, count in self._bad.items()
        ]


@cache
def number_types(schema: type[dy.Schema]) -> dict[str, pl.DataType]:
    return {name: kind for name, kind in schema.create_empty().schema.items() if kind.is_numeric()}


def _numbers(cells: pl.Series, kind: pl.DataType) -> pl.Series:
    numbers = cells.cast(kind, strict=False)
    if numbers.null_count() > cells.null_count():  # a spreadsheet's 2.0 for 2, or 3,5 for 3.5
        spelled = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        numbers = numbers.fill_null(spelled.cast(kind, strict=False))
    if kind.is_float() and not (finite := numbers.is_finite()).all():
        numbers = numbers.set(~finite, None)
    return numbers
