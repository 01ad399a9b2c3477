"""Tables with typed columns: Parquet files, and polars or pandas frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
lazy import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile

from votesift.errors import InputError
from votesift.ingest import limits
from votesift.ingest.headers import Recogniser
from votesift.ingest.layouts import HeaderError, Layout
from votesift.ingest.rows import NUMBER, Rows, numbered
from votesift.ingest.wide import SAMPLE_ROWS, wide_layout

_TIMES = ("time", "sent", "deadline")


def parquet_columns(path: Path) -> tuple[str, ...]:
    with _opened(path) as file:
        return tuple(file.schema_arrow.names)


def read_parquet(path: Path, layout: Layout) -> Iterator[Rows]:
    number, stored, expanded = 1, path.stat().st_size, 0
    for frame in _frames(path, layout.columns):
        rows = frame_rows(frame, layout, number)
        lengths = pl.exclude(NUMBER).str.len_bytes().cast(pl.Int64).fill_null(0) + 1
        sizes = rows.cells.select(pl.sum_horizontal(lengths)).to_series()
        for row in (sizes > limits.RECORD_BYTES).arg_true().head(1):
            raise limits.oversized_record(f"row {number + row}")
        expanded += int(sizes.sum())
        limits.check_expansion(stored, expanded, limits.PARQUET_EXPANSION)
        yield rows
        number += len(frame)


def flattened(frame: Any) -> Any:
    """An eager frame, in which the named levels of a pandas index are columns like any other."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not (hasattr(frame, "ndim") and hasattr(frame, "index")):
        raise InputError(
            f"A polars or pandas frame is needed, not a {type(frame).__name__}. "
            "To audit a file, call votesift.run(path, out)."
        )
    if frame.ndim == 1:  # such as the labels, indexed by task and worker
        frame = frame.to_frame()
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def frame_layout(frame: Any, recogniser: Recogniser) -> Layout:
    header = tuple(map(str, frame.columns))
    try:
        return recogniser(header)
    except HeaderError:
        if not header or len(set(header)) < len(header):
            raise
        cells = frame_rows(frame.head(SAMPLE_ROWS), Layout("other", {"": header})).cells
        if layout := wide_layout(header, cells.drop(NUMBER).fill_null("").rows()):
            return layout
        raise


def frame_rows(frame: Any, layout: Layout, number: int = 1) -> Rows:
    """The rows of a polars or pandas frame, as text."""
    if isinstance(frame, pl.DataFrame):
        columns = [frame[name] for name in layout.columns]
    else:
        labels = {str(label): label for label in frame.columns}
        columns = [_from_pandas(frame[labels[name]]).alias(name) for name in layout.columns]
    # A time is ten times as quick to write and read as a number.
    times = {name for role in _TIMES for name in layout.roles.get(role, ())}
    columns = [
        it.dt.epoch("ms") if it.name in times and it.dtype == pl.Datetime else it for it in columns
    ]
    return Rows(layout, numbered(pl.DataFrame(map(_as_text, columns)), number), "row")


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind == "O":  # Python objects, which may be of several types
        column = column.astype("string")
    return pl.Series(pl.from_pandas(column))


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        encode = msgspec.json.Encoder(enc_hook=str, order="sorted").encode
        texts = [None if cell is None else encode(cell).decode() for cell in column.to_list()]
        column = pl.Series(column.name, texts, pl.String)
    elif column.dtype in (pl.Categorical, pl.Enum):  # a cast would copy the text for every row
        distinct = column.unique()
        column = column.replace_strict(distinct, distinct.cast(pl.String), return_dtype=pl.String)
    elif column.dtype.is_float():  # one missing value turns pandas's integers into these
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String).replace("", None)


def _frames(path: Path, names: list[str]) -> Iterator[pl.DataFrame]:
    with _opened(path, names) as file:
        for batch in file.iter_batches(limits.BATCH_ROWS, columns=names):
            batch.validate(full=True)  # polars takes it on trust
            yield pl.DataFrame({name: _from_arrow(batch[name]) for name in names})


def _from_arrow(column: Any) -> pl.Series:
    """Text comes as a dictionary, so that a long value is held once, however many rows have it."""
    if hasattr(column, "dictionary"):
        return _as_text(pl.Series(column.dictionary)).gather(pl.Series(column.indices))
    return pl.Series(column)


@contextmanager
def _opened(path: Path, as_dictionaries: list[str] | None = None) -> Iterator[Any]:
    """Arrow raises on damage where polars' own reader panics, or aborts the process."""

    with path.open("rb") as stored:
        try:
            columns = ParquetFile(stored).schema
            flat = [it.path for it in columns if it.path in (as_dictionaries or ())]
            yield ParquetFile(
                stored, read_dictionary=flat, page_checksum_verification=True, pre_buffer=False
            )
        except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"it is a damaged Parquet file ({cause}). Write or copy it again."
            ) from None
