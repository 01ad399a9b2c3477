"""The archives that BOINC's db_purge writes: like XML, but with unescaped text from volunteers."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from votesift.ingest import limits
from votesift.ingest.layouts import BOINC_COLUMNS, Kind, Layout, boinc_layout
from votesift.ingest.rows import NUMBER, Rows, numbered, unpack, unreadable
from votesift.ingest.streams import Stream
lazy from votesift.ingest.archive_scanner import scan, tag_at

OPENER = re.compile(rb"<(result|workunit)_archive>")

_WINDOW_BYTES = limits.MIB // 2  # scanned at a time, so that its copy stays in the cache
_RAW_FIELDS = {"result": "xml_doc_out", "workunit": "xml_doc"}
_TAGS = {"xml_doc_in": "url"}  # all that is needed of it


def read_archive(stream: Stream, notes: list[str]) -> Iterator[Rows]:
    """The complete records of an archive of results or of workunits, open or closed."""
    first = OPENER.search(stream.head)
    table: Kind = "workunit" if first and first[1] == b"workunit" else "result"
    layout, names, _, _ = _plan(table)

    rest, number = b"", 1
    for block, last in _marking_last(stream.blocks()):
        closed = last and (rest[-64:] + block[-64:]).rstrip().endswith(b"</archive>")
        lines, rest = _pack(table, rest, block, closed)
        cells = numbered(unpack(lines, [*names, "excerpt"]), number)
        number += len(cells)
        damaged = []
        if cells["excerpt"].count():
            excerpts = cells.select(NUMBER, "excerpt").drop_nulls().iter_rows()
            damaged = [unreadable(at, "damaged_record", text) for at, text in excerpts]
            cells = cells.filter(pl.col("excerpt").is_null())
        yield Rows(layout, cells, "record", damaged)
        if len(rest) > limits.RECORD_BYTES:
            raise limits.oversized_record(f"record {number}")
    if OPENER.search(rest):
        notes.append("is unfinished: it was cut off inside a record, which is left out.")
    elif stream.cut_off or not closed:
        notes.append("is unfinished: still open, or cut off. Its complete records were read.")


def _pack(table: Kind, rest: bytes, block: bytes, closed: bool) -> tuple[bytes, bytes]:
    """The packed lines of the records that end in `block`, and what remains of it."""

    _, _, tags, raw_closer = _plan(table)
    lines = []
    for start in range(0, len(block) or 1, _WINDOW_BYTES):
        end = start + _WINDOW_BYTES
        data = rest + memoryview(block)[start:end]
        out = np.empty(4 * len(data), np.uint8)  # enough for nothing but empty, damaged records
        final = closed and end >= len(block)
        used, size = scan(_codes(data), tags, raw_closer, final, limits.RECORD_BYTES, out)
        lines.append(out[:size].tobytes())
        rest = data[used:]
    return b"".join(lines), rest


@cache
def _plan(table: Kind) -> tuple[Layout, list[str], NDArray[np.int64], NDArray[np.uint8]]:
    """A table's layout, the fields to pack, and the scanner's `tags` and `raw_closer`."""

    layout = boinc_layout(list(BOINC_COLUMNS[table].values()))
    assert layout is not None
    raw = _RAW_FIELDS[table]
    names = list(dict.fromkeys([raw, "id", *layout.columns]))
    spelled = [f"{table}_archive", f"/{table}_archive", *(_TAGS.get(name, name) for name in names)]
    tags = np.array([tag_at(_codes(f"<{tag}>".encode()), 0)[0] for tag in spelled])
    return layout, names, tags, _codes(f"</{raw}>".encode())


def _codes(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


def _marking_last(blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    block = next(blocks)
    for following in blocks:
        yield block, False
        block = following
    yield block, True
