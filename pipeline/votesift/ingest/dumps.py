"""The SQL that mariadb-dump writes. Strings can look like statements, so rows are tokenised."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from votesift.errors import InputError
from votesift.ingest import limits
from votesift.ingest.layouts import BOINC_COLUMNS, NAMING_TABLES, Layout, boinc_layout
from votesift.ingest.rows import Rows, Unreadable, numbered, unpack, unreadable
from votesift.ingest.streams import Stream
lazy from votesift.ingest import dump_scanner as scanner

SIGNATURE = re.compile(
    rb"(?m)^(?:-- (?:MariaDB|MySQL) dump|/\*M?!\d{5}|CREATE TABLE [`\w]|(?:INSERT|REPLACE) INTO `)"
)

# A dump escapes the line breaks in its strings, so a line that starts like this is a statement.
_STATEMENT = re.compile(
    rb"""\n(?:
        CREATE\ TABLE\ (?:IF\ NOT\ EXISTS\ )? (?:[`"\w]+\.)? [`"]?(?P<created>\w+)[`"]?
        \ \( (?P<definition>(?:[^\n]*\n(?!\)|CREATE))*+[^\n]*) \n\)
    |
        (?:INSERT|REPLACE) (?:\ +(?:IGNORE|DELAYED))* \ +INTO
        \ (?:[`"\w]+\.)? [`"]?(?P<filled>\w+)[`"]?
        \s* (?:\( (?P<columns>[^()]*+) \) \s*)? VALUES
    )""",
    re.VERBOSE,
)
_DEFINED_COLUMN = re.compile(rb'\n[ \t]*(?:[`"]([^`"\n]+)[`"]|([a-z_]\w*)) ')


def read_dump(stream: Stream, notes: list[str]) -> Iterator[Rows]:
    """The rows of the tables in BOINC_COLUMNS; no other table's values are looked at."""
    parser, rest = _Parser(), b"\n"
    for block in stream.blocks():
        data = rest + block
        yield from parser.parse(data)
        rest = data[parser.used :]
        if len(rest) > limits.RECORD_BYTES:
            raise limits.oversized_record(parser.place())
    if parser.insert or stream.cut_off:
        raise InputError(f"it is cut off at {parser.place()}. Make the dump again.")
    if not parser.tables:
        raise InputError("it is a dump without BOINC's result, workunit or host table.")
    if b"-- Server version" in stream.head[:1000] and b"-- Dump completed" not in rest:
        notes.append("lacks the last line of a finished dump, so it may lack rows too.")


@dataclass
class _Table:
    """A table's rows since they were last handed on."""

    name: str
    header: tuple[str, ...]
    layout: Layout
    first: int = 1
    lines: list[bytes] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    count: int = 0

    def take(self) -> Rows:
        wanted = [name for name in self.header if name in self.layout.columns]
        cells = numbered(unpack(b"".join(self.lines), wanted), self.first, self.unreadable)
        rows = Rows(self.layout, cells, f"{self.name} row", self.unreadable)
        self.first, self.count, self.lines, self.unreadable = self.first + self.count, 0, [], []
        return rows


class _Parser:
    def __init__(self) -> None:
        self.tables: dict[tuple[str, tuple[str, ...]], _Table] = {}
        self.insert: tuple[_Table, bytes] | None = None  # the one under way, and how it began
        self.used = 0  # of the last data
        self._defined: dict[str, tuple[str, ...]] = {}

    def place(self) -> str:
        table = self.insert[0] if self.insert else None
        return f"{table.name} row {table.first + table.count}" if table else "its end"

    def parse(self, data: bytes) -> Iterator[Rows]:
        """Take in every whole statement and row."""
        self.used = 0
        while True:
            if self.insert and not self._scan(*self.insert, data):
                break
            if not (statement := _STATEMENT.search(data, self.used)):
                self.used = max(self.used, len(data) - limits.HEAD_BYTES)  # one may be half here
                break
            self._begin(statement)
            self.used = statement.end()
        yield from (table.take() for table in self.tables.values() if table.count)

    def _begin(self, statement: re.Match[bytes]) -> None:
        name = (statement["created"] or statement["filled"]).decode()
        if name not in BOINC_COLUMNS:
            return
        if statement["created"]:
            if name in self._defined:
                raise InputError(f"it holds two {name} tables. Dump one database at a time.")
            found = _DEFINED_COLUMN.findall(statement["definition"])
            self._defined[name] = tuple(b"".join(pair).decode(errors="replace") for pair in found)
        listed = re.findall(r"\w+", (statement["columns"] or b"").decode(errors="replace"))
        header = tuple(listed) or self._defined.get(name)
        if not header:
            raise InputError(
                f"it does not name the columns of its {name} table. Make the dump again, without "
                "--no-create-info or with --complete-insert."
            )
        if (name, header) not in self.tables:
            layout = boinc_layout(header, name)
            if layout is None and name in NAMING_TABLES:
                return
            if layout is None or len(set(header)) < len(header):
                raise InputError(f"its {name} table does not have the columns of BOINC's.")
            self.tables[name, header] = _Table(name, header, layout)
        if statement["filled"]:
            self.insert = self.tables[name, header], statement[0]

    def _scan(self, table: _Table, statement: bytes, data: bytes) -> bool:
        """Take in the rows of an INSERT; returns whether it ended within `data`."""

        codes, opening = np.frombuffer(data, np.uint8), np.frombuffer(statement, np.uint8)
        wanted = np.isin(table.header, table.layout.columns)
        out = np.empty(len(data) + 1, np.uint8)
        while self.insert:
            self.used, size, stop = scanner.scan(
                codes, self.used, wanted, opening, limits.RECORD_BYTES, out
            )
            table.lines.append(out[:size].tobytes())
            table.count += int(np.count_nonzero(out[:size] == ord("\n")))
            if stop == scanner.DATA_ENDED:
                return False
            if stop == scanner.DAMAGED:
                raise InputError(f"it is damaged at {self.place()}. Make the dump again.")
            if stop == scanner.WRONG_WIDTH:
                text = data[max(self.used - 100, 0) : self.used].rpartition(b"\n")[2]
                number = table.first + table.count
                table.unreadable.append(unreadable(number, "wrong_field_count", text))
                table.count += 1
            if data[self.used - 1 : self.used] == b";":
                self.insert = None
        return True
