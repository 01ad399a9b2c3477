"""Small logs in each of BOINC's forms, and a way to read one whole."""

from dataclasses import dataclass
from unittest import mock

import polars as pl

from votesift import ingest
from votesift.ingest import limits
from votesift.tables.records import HostRecords, Records, RejectedRows, WorkunitRecords

INPUTS = (
    b"<file_info>\n  <name>r_0</name>\n  <url>http://project.example/upload</url>\n</file_info>\n"
    b"<result>\n  <file_ref><file_name>r_0</file_name></file_ref>\n</result>"
)


@dataclass
class Log:
    records: pl.DataFrame
    workunits: pl.DataFrame
    hosts: pl.DataFrame
    rejected: pl.DataFrame
    readings: dict

    @property
    def reading(self):
        (only,) = self.readings.values()
        return only

    @property
    def votes(self):
        return self.records.select("workunit", "host", "result").rows()


def load(*inputs, cursor=None, **settings):
    options, batches = ingest.ReadOptions(**settings), []
    readings = {
        source.name: ingest.read(source, options, batches.append, cursor)
        for source in ingest.discover(list(map(str, inputs)), options).sources
    }
    schemas = {
        "records": Records,
        "workunits": WorkunitRecords,
        "hosts": HostRecords,
        "rejected": RejectedRows,
    }
    tables = {}
    for name, schema in schemas.items():
        frames = [frame for batch in batches if (frame := getattr(batch, name)) is not None]
        tables[name] = pl.concat([schema.create_empty(), *frames])  # which checks the types
    return Log(**tables, readings=readings)


def saved(folder, content, name="log"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def in_blocks(size):
    """Make every file arrive in blocks of this size, so that boundaries fall everywhere."""
    from votesift.ingest.streams import Stream

    whole = Stream.blocks

    def blocks(stream):
        data = b"".join(whole(stream))
        first = max(size, data.find(b"\n") + 1)
        yield data[:first]
        yield from (data[at : at + size] for at in range(first, len(data), size))

    assert size < limits.BLOCK_BYTES
    return mock.patch.object(Stream, "blocks", blocks)


def output_file(md5=b"a" * 32, number=0, size=63, more=b""):
    checksum = b"<md5_cksum>%b</md5_cksum>" % md5 if md5 else b""
    return b"<file_info><name>r_%d</name>\n <nbytes>%d.000000</nbytes>\n %b%b</file_info>" % (
        *(number, size, checksum, more),
    )


def result(id, **fields):
    """A row of the result table, in the order of an archive's fields."""
    return {
        "id": id,
        "create_time": 1_780_000_000 + id,
        "workunitid": 100 + id // 2,
        "server_state": 5,
        "outcome": 1,
        "hostid": 10 + id % 7,
        "userid": 50 + id % 7,
        "received_time": 1_780_001_000 + id,
        "xml_doc_in": INPUTS,
        "xml_doc_out": output_file(),
        "stderr_out": b"done",
        "validate_state": 1,
        "app_version_num": 105,
        "app_version_id": 2,
        "appid": 1,
        "teamid": 0,
        "mod_time": b"2026-06-01 12:00:00",
    } | fields


def archive(rows, closed=True):
    def field(name, value):
        if isinstance(value, int):
            value = b"%d" % (value % 2**64)
        if name == "stderr_out":
            value = value.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b"\n", b"&#10;")
        return b"  <%b>%b</%b>\n" % (name.encode(), value, name.encode())

    records = b"".join(
        b"<result_archive>\n%b</result_archive>\n"
        % b"".join(map(field, row, row.values(), strict=False))
        for row in rows
    )
    return b"<archive>\n" + records + b"</archive>\n" * closed


def batch_export(rows):
    def cell(value):
        if isinstance(value, int):
            return b"%d" % value
        return value.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\t", b"\\t")

    lines = ["\t".join(rows[0]).encode(), *(b"\t".join(map(cell, row.values())) for row in rows)]
    return b"\n".join(lines) + b"\n"


def dump(rows, table=b"result"):
    def literal(value):
        if isinstance(value, int):
            return b"%d" % value
        for raw, escaped in zip(b"\\'\"\n\r", b"\\'\"nr", strict=True):
            value = value.replace(bytes([raw]), bytes([92, escaped]))
        return b"'%b'" % value

    columns = b",\n".join(b"  `%b` blob" % name.encode() for name in rows[0])
    values = b",\n".join(b"(%b)" % b",".join(map(literal, row.values())) for row in rows)
    return b"-- MariaDB dump\nCREATE TABLE `%b` (\n%b\n);\nINSERT INTO `%b` VALUES\n%b;\n" % (
        *(table, columns, table, values),
    )


FORMS = {"archive": archive, "export": batch_export, "dump": dump}
