"""Which format a file has. Its content decides, so standard input and odd names work too."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from votesift.errors import InputError
from votesift.ingest import archives, dumps
from votesift.ingest.delimited import read_delimited
from votesift.ingest.frames import frame_rows, parquet_columns, read_parquet
from votesift.ingest.headers import (
    Recogniser,
    find_header,
    header_by_position,
    is_table,
    wide_header,
)
from votesift.ingest.host_stats import read_host_stats
from votesift.ingest.json_document import is_label_studio, read_document
from votesift.ingest.json_lines import keys_in, read_json_lines
from votesift.ingest.layouts import HeaderError, Layout, recognise
from votesift.ingest.options import ReadOptions
from votesift.ingest.rows import Rows
from votesift.ingest.streams import ContainerError, Stream
from votesift.ingest.text import head_text, misread

_PACKED = {  # offset and signature of what must be unpacked by hand
    (0, b"7z\xbc\xaf"): "7-Zip",
    (0, b"\x1f\x8b"): "twice compressed",
    (257, b"ustar"): "tar",
}
_DAEMON_LOG = re.compile(rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{4} (UTC)? ")
_SEPARATED = {",": "CSV", "\t": "TSV"}


@dataclass(frozen=True)
class Format:
    name: str
    parse: Callable[[list[str]], Iterator[Rows]]  # adds what it has to remark to the list
    layout: Layout | None = None  # of a file that is one table


class NotALogError(InputError):
    """A file in none of the formats."""


def identify(stream: Stream, path: Path | None, options: ReadOptions) -> Format:
    """The format of a log; raises InputError for any other file."""
    start = stream.head[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        return Format("empty file", _read_nothing)
    if start.startswith(b"<") or (stream.cut_off and b"<archive>".startswith(start)):
        root = re.sub(rb"^<\?xml[^>]*>\s*", b"", start)
        if b"<archive>".startswith(root[:9]) or archives.OPENER.match(root):
            return Format("db_purge archive", partial(archives.read_archive, stream))
        if root.startswith(b"<hosts>"):
            return Format("db_dump host list", partial(read_host_stats, stream))
        if root.startswith(b"<"):
            raise NotALogError("it is XML or HTML, but neither a db_purge archive nor a host list.")
    if re.match(rb"--|/\*|(CREATE|DROP|INSERT|REPLACE|SET) ", start) and dumps.SIGNATURE.search(
        stream.head
    ):
        return Format("SQL dump", partial(dumps.read_dump, stream))
    if _DAEMON_LOG.match(start):
        raise NotALogError(
            "it is the log of a BOINC daemon, which lacks the results' checksums. Give the "
            "project's archives, its database or a dump of that."
        )
    return identify_table(
        stream, path, options, lambda header: recognise(header, options), votes=True
    )


def identify_table(
    stream: Stream,
    path: Path | None,
    options: ReadOptions,
    recogniser: Recogniser,
    *,
    votes: bool = False,
) -> Format:
    """The format of a file that is one table, whose columns `recogniser` accepts."""
    if stream.is_workbook:
        options = replace(options, encoding="utf-8", separator=",")
    encoding = options.encoding
    for (offset, signature), packer in _PACKED.items():
        if stream.head.startswith(signature, offset):
            raise ContainerError(f"it is a {packer} file. Unpack it first.")
    if stream.head.startswith(b"PAR1"):
        if path is None or stream.bytes_read != len(stream.head):
            raise InputError("Parquet is read only from a file that is not compressed as a whole.")
        layout = recogniser(parquet_columns(path))
        return _table("Parquet", layout, partial(read_parquet, path, layout))

    head = head_text(stream, encoding)
    if "\0" in head[:100]:
        raise NotALogError(f"it is binary data, or {misread(encoding)}")
    if re.match(r"\s*+(?:(?:```|#|//).*+\s*+)*+\{", head) and (keys := keys_in(head)):
        layout = recogniser(keys)
        return _table("JSON Lines", layout, partial(read_json_lines, stream, layout, encoding))
    if re.match(r'\s*(\{\s*"|\[\s*[\[{])', head):
        return _identify_document(stream, head, encoding, recogniser)
    header = header_by_position(head, options, recogniser)
    try:
        header = header or find_header(head, options.separator, recogniser)
    except HeaderError as error:
        header = wide_header(head, options.separator) if votes and not options.columns else None
        if header is None:
            error.is_table = is_table(head)
            raise
    name = _SEPARATED.get(header.separator, f"text separated by {header.separator!r}")
    name = "Excel workbook" if stream.is_workbook else name
    return _table(name, header.layout, partial(read_delimited, stream, header, encoding))


def _identify_document(stream: Stream, head: str, encoding: str, recogniser: Recogniser) -> Format:
    if not (tasks := is_label_studio(head)):
        try:
            recogniser(tuple(dict.fromkeys(re.findall(r'"([^"\n]{1,100})"\s*:', head))))
        except HeaderError:
            raise NotALogError("it is JSON, but holds no votes.") from None

    def parse(_: list[str]) -> Iterator[Rows]:
        frame = read_document(stream, encoding, tasks=tasks)
        yield frame_rows(frame, recogniser(tuple(frame.columns)))

    return Format("Label Studio export (JSON)" if tasks else "JSON", parse)


def _table(name: str, layout: Layout, parse: Callable[[], Iterator[Rows]]) -> Format:
    return Format(f"{layout.origin} ({name})" if layout.origin else name, lambda _: parse(), layout)


def _read_nothing(notes: list[str]) -> Iterator[Rows]:
    notes.append("is empty.")
    return iter(())
