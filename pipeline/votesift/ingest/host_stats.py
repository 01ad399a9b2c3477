"""The public `host.gz` that BOINC's db_dump writes for statistics sites."""

import re
from collections.abc import Iterator

import polars as pl

from votesift.ingest import limits
from votesift.ingest.layouts import Layout
from votesift.ingest.rows import Rows, numbered
from votesift.ingest.streams import Stream

_LAYOUT = Layout(
    "host",
    {
        "host": ("id",),
        "user": ("userid",),
        "os": ("os_name",),
        "cpu": ("p_model",),
        "cpu_vendor": ("p_vendor",),
        "changed": ("expavg_time",),
        "misc": ("misc",),
        "coprocessors": ("coprocs",),
    },
)
_ESCAPES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}

_OPENER = re.compile(rb"<host>")
# <misc> holds a host's own names for its GPUs, unescaped. Each has at most 255 bytes: too few to
# close one record and spell out this much of another.
_FULL_OPENER = re.compile(
    rb"</host>\n<host>(?=\n    <id>\d+</id>\n(?:    <userid>\d+</userid>\n)?"
    + b"".join(
        rb"    <%b>\d+\.\d{6}</%b>\n" % (tag, tag)
        for tag in (b"total_credit", b"expavg_credit", b"expavg_time")
    )
    + b"".join(
        rb"    <%b>[^<\n]*</%b>\n" % (tag, tag)
        for tag in (b"p_vendor", b"p_model", b"os_name", b"os_version")
    )
    + rb"    <misc>)"
)


def read_host_stats(stream: Stream, notes: list[str]) -> Iterator[Rows]:
    # No volunteer's text comes before the first record, so it shows how records really begin.
    first = stream.head[max(stream.head.find(b"<host>"), 0) :]
    opener = _FULL_OPENER if _FULL_OPENER.match(b"</host>\n" + first) else _OPENER
    rest, number = b"", 1
    for block in stream.blocks():
        *records, rest = opener.split(rest + block)
        if len(rest) > limits.RECORD_BYTES:
            raise limits.oversized_record(f"record {number + len(records)}")
        rows = _rows(records, number)
        number += len(rows.cells)
        yield rows
    if b"</host>" in rest:
        yield _rows([rest], number)
    if stream.cut_off or b"</hosts>" not in rest:
        notes.append("is cut off. The hosts before the cut were read.")


def _rows(records: list[bytes], number: int) -> Rows:
    parts = pl.col("text").str.splitn("<misc>", 2).struct.rename_fields(["server", "misc"])
    tags = [name for name in _LAYOUT.columns if name != "misc"]
    texts = [record.decode(errors="replace") for record in records if b"<id>" in record]
    cells = (
        pl.DataFrame({"text": texts}, {"text": pl.String})
        .select(parts.struct.unnest())
        .select(
            *(pl.col("server").str.extract(f"<{tag}>([^<]*)<").alias(tag) for tag in tags), "misc"
        )
        .with_columns(pl.col("os_name", "p_model", "p_vendor").str.replace_many(_ESCAPES))
    )
    return Rows(_LAYOUT, numbered(cells, number), "record")
