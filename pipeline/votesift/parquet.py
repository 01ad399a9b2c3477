"""Writing large tables as Parquet, quickly."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import polars as pl
lazy from pyarrow.parquet import write_table

MANY_ROWS = 100_000  # fewer do not repay the import of pyarrow


def without_empty_columns(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([it for it in frame if it.null_count() < len(it) or frame.is_empty()])


def scan_parquet(paths: Sequence[Path], schema: Mapping[str, pl.DataType]) -> pl.LazyFrame:
    """A column that a file lacks is null."""
    return pl.scan_parquet(
        list(paths), schema=schema, missing_columns="insert", glob=False, hive_partitioning=False
    )


def write_parquet(frame: pl.DataFrame, path: Path, compression: Literal["lz4", "zstd"]) -> None:
    """Arrow's writer takes half of polars' time, as it can be told not to look for repeats."""
    if len(frame) < MANY_ROWS:
        frame.write_parquet(path, compression=compression)
        return
    with path.open("wb") as file:
        write_table(
            frame.to_arrow(compat_level=pl.CompatLevel.oldest()),
            file,
            compression=compression,
            use_dictionary=False,
            write_statistics=[column.name for column in frame if column.dtype.is_integer()],
        )
