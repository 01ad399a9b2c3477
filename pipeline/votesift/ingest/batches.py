"""The steps that all tables share on their way from rows to a batch."""

from collections.abc import Mapping
from functools import cache

import dataframely as dy
import polars as pl

from votesift.ingest.rows import EXCERPT_LENGTH, NUMBER, Rows
from votesift.tables.records import RejectedRows

REPEATED_HEADER = "repeated_header"


def by_role(rows: Rows) -> pl.DataFrame:
    """The cells under their roles' names."""
    cells = rows.cells
    columns = [
        (cells.get_column(names[0]) if len(names) == 1 else _joined(cells, names)).alias(role)
        for role, names in rows.layout.roles.items()
    ]
    return pl.DataFrame([*columns, cells.get_column(NUMBER)])


def sift(
    rows: Rows, frame: pl.DataFrame, faults: Mapping[str, pl.Series]
) -> tuple[pl.DataFrame, dy.DataFrame[RejectedRows] | None]:
    """The rows of `frame` without a fault, and all rejected rows, each for its first fault."""
    faults = {reason: fault for reason, fault in faults.items() if fault.any()}
    if not faults and not rows.unreadable:
        return frame, None
    schema = {NUMBER: pl.Int64, "reason": pl.String, "text": pl.String}
    rejected = pl.DataFrame(list(rows.unreadable), pl.Schema(schema), orient="row")
    if faults:
        reason = pl.coalesce(pl.when(fault).then(pl.lit(name)) for name, fault in faults.items())
        reasons = frame.select(reason).to_series()
        cells = pl.exclude(NUMBER).fill_null("").str.head(EXCERPT_LENGTH)
        faulty = rows.cells.filter(reasons.is_not_null()).select(
            NUMBER,
            reason=reasons.drop_nulls(),
            text=pl.concat_str(cells, separator=", ").str.head(EXCERPT_LENGTH),
        )
        frame, rejected = frame.filter(reasons.is_null()), pl.concat([rejected, faulty])
    return frame, conform(rejected.sort(NUMBER).with_columns(place=places(rows)), RejectedRows)


def places(rows: Rows) -> pl.Expr:
    """Where each row stands, such as "line 12"."""
    return pl.concat_str(pl.lit(f"{rows.unit} "), NUMBER)


def repeats_header(rows: Rows, role: str) -> pl.Series:
    """The header lines in the middle of files that were joined end to end."""
    first, last = rows.layout.columns[0], rows.layout.roles[role][0]
    repeats = rows.cells[last] == last
    if repeats.any():
        repeats &= rows.cells[first].str.strip_prefix("\ufeff") == first
    return repeats


def conform[Schema: dy.Schema](frame: pl.DataFrame, schema: type[Schema]) -> dy.DataFrame[Schema]:
    """The schema's columns, null where `frame` lacks them. The types must be right already."""
    columns = [
        frame.get_column(name) if name in frame else null.new_from_index(0, len(frame))
        for name, null in _nulls(schema).items()
    ]
    return pl.DataFrame(columns)  # type: ignore[return-value]


@cache
def _nulls(schema: type[dy.Schema]) -> dict[str, pl.Series]:
    return {column.name: column.extend_constant(None, 1) for column in schema.create_empty()}


def _joined(cells: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    """Several columns as one value, equal only where all are; null where all are."""
    parts = pl.selectors.by_name(names)
    escaped = parts.fill_null("").str.replace_many({"\\": "\\\\", "|": "\\|"})
    joined = pl.when(pl.any_horizontal(parts.is_not_null())).then(
        pl.concat_str(escaped, separator="|")
    )
    return cells.select(joined).to_series()
