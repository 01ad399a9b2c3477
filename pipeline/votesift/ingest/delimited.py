"""CSV and its relatives. A regular block goes to polars; an irregular one is read row by row."""

import csv
import io
from collections.abc import Iterator

import numpy as np
import polars as pl

from votesift.errors import InputError
from votesift.ingest import limits
from votesift.ingest.headers import Header
from votesift.ingest.rows import NUMBER, Rows, Unreadable, numbered, unreadable
from votesift.ingest.streams import Stream
from votesift.ingest.text import line_blocks, misread

_BATCH_ESCAPES = {r"\n": " ", r"\t": " ", r"\0": " ", "\\\\": "\\"}
_SPREADSHEET_ERRORS = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"]
_SQL_NULLS = ["NULL", r"\N"]
_ROUNDED = r"^\d([.,]\d{1,5})?E\+(1[1-9]|[2-9]\d)$"  # how a spreadsheet saves 12 digits or more
_SLOW_BYTES = limits.MIB // 4
_MOST_HEADERS = 10_000

# The cells that were read, the rows that could not be, and how many bytes and lines are done with.
_Parsed = tuple[pl.DataFrame, list[Unreadable], int, int]


def read_delimited(stream: Stream, header: Header, encoding: str) -> Iterator[Rows]:
    table = _Table(header, encoding)
    above = header.lines
    for block in line_blocks(stream, encoding if header.quoted else "utf-8"):
        start = 0
        while above and start < len(block):
            start, above = block.index(b"\n", start) + 1, above - 1
        yield from table.rows(block[start:])
    yield from table.rows(b"", final=True)


class _Table:
    def __init__(self, header: Header, encoding: str) -> None:
        self._header, self._encoding = header, encoding
        self._separator = header.separator.encode()
        places = {name: at for at, name in reversed(list(enumerate(header.names)))}
        self._wanted = {name: places[name] for name in header.layout.columns}
        self._width = len(header.names)
        self._named_width = max(at for at, name in enumerate(header.names, 1) if name)
        self._boinc = header.layout.origin.startswith("BOINC")
        roles = header.layout.roles
        self._ids = [*roles.get("workunit", ()), *roles.get("host", ())]
        self._line = header.lines + 1
        self._rest = b""  # from the start of a row whose quote is still open

    def rows(self, block: bytes, *, final: bool = False) -> Iterator[Rows]:
        data = self._rest + block
        if not data or data.isspace():
            self._line += data.count(b"\n")
            return
        parsed = self._parse_regular(data)
        if not parsed and (half := block.rfind(b"\n", 0, len(block) // 2) + 1) > _SLOW_BYTES:
            # Halving bounds a batch, and keeps the slow way to the rows near a fault.
            yield from self.rows(block[:half])
            yield from self.rows(block[half:])
            return
        cells, broken, used, lines = parsed or self._parse_rows(data, final)
        self._rest, self._line = data[used:], self._line + lines
        if len(self._rest) > 4 * limits.RECORD_BYTES:
            raise limits.oversized_record(f"line {self._line}")
        cells = self._tidy(cells, data)
        if b"+" in data and b"E+" in data:
            self._refuse_rounded_ids(cells)
        self._refuse_other_header(cells)
        yield Rows(self._header.layout, cells, "line", broken)

    def _parse_regular(self, data: bytes) -> _Parsed | None:
        """None unless every row has the header's number of cells and every quote is in place."""
        quotes = self._header.quoted and b'"' in data
        separators = None
        if quotes:
            if not (whole := _whole_rows(data, self._separator)):
                return None
            data, separators = whole
        lines = _count(data, b"\n")
        # Past either bound, polars would fill memory: with short rows, or with their padding.
        if lines > limits.BATCH_ROWS or lines * self._width > len(data):
            return None
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                schema=dict.fromkeys(map(str, range(self._width)), pl.String),
                separator=self._header.separator,
                quote_char='"' if quotes else None,
                encoding="utf8-lossy" if self._boinc else "utf8",
                truncate_ragged_lines=False,
            )
        except pl.exceptions.PolarsError:
            return None
        # polars refuses a long row but pads a short one, which then ends in a null.
        if frame[:, -1].has_nulls() and not self._header.layout.short_rows:
            separators = _count(data, self._separator) if separators is None else separators
            if separators != len(frame) * (self._width - 1):
                return None
        cells = pl.DataFrame({name: frame[:, at] for name, at in self._wanted.items()})
        cells = numbered(cells, self._line)
        if lines != len(frame):
            if not quotes:
                return None
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            above = frame.select(breaks.cum_sum() - breaks).to_series()
            cells = cells.with_columns(pl.col(NUMBER) + above)
        if frame[:, 0].has_nulls() or (quotes and (frame[:, 0] == "").any()):
            filled = pl.any_horizontal(pl.all().str.contains(r"\S"))
            cells = cells.filter(frame.select(filled).to_series())
        return cells, [], len(data), lines

    def _parse_rows(self, data: bytes, final: bool) -> _Parsed:
        first_line = self._line
        try:
            text = data.decode(errors="surrogateescape" if self._boinc else "strict")
        except UnicodeDecodeError as error:
            raise misread(self._encoding, first_line + data.count(b"\n", 0, error.start)) from None
        lines = io.StringIO(text, newline="\n").readlines()
        kept: list[list[str]] = []
        numbers: list[int] = []
        broken: list[Unreadable] = []
        done = 0
        for start, end, row in self._split(lines, final):
            done = end
            if row is None:
                reason = "misplaced_quote"
            elif not any(map(str.strip, row)):
                continue
            elif len(row) == self._width or self._fits(row):
                kept.append(row)
                numbers.append(first_line + start)
                continue
            else:
                reason = "wrong_field_count"
            broken.append(unreadable(first_line + start, reason, _encoded(lines[start])))
        columns = {name: [row[at] for row in kept] for name, at in self._wanted.items()}
        if self._boinc:
            columns = {
                name: [_encoded(cell).decode(errors="replace") for cell in cells]
                for name, cells in columns.items()
            }
        cells = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
        cells = cells.with_columns(pl.all().replace("", None), pl.Series(NUMBER, numbers, pl.Int64))
        return cells, broken, len(data) - len(_encoded("".join(lines[done:]))), done

    def _tidy(self, cells: pl.DataFrame, data: bytes) -> pl.DataFrame:
        """Cells as they were meant: unpadded, and null where they hold no value."""
        values = pl.exclude(NUMBER)
        if not self._header.quoted:
            kept = ("name", "xml_doc", "os_name", "p_model", "misc")
            texts = [name for name in kept if name in cells]
            cells = cells.with_columns(pl.col(texts).str.replace_many(_BATCH_ESCAPES))
        # Looking for a byte is nearly free, and spares a clean table this work.
        elif not data.isascii() or any(
            byte in data for byte in b' \t"#|'.replace(self._separator, b"")
        ):
            stripped = values.str.strip_chars()
            valueless = stripped.is_in(["", *_SPREADSHEET_ERRORS])
            cells = cells.with_columns(pl.when(~valueless).then(stripped))
        if not self._boinc and b"N" in data:
            others = pl.selectors.string() - pl.selectors.by_name(self._ids)
            cells = cells.with_columns(pl.when(~others.is_in(_SQL_NULLS)).then(others))
        if self._separator == b"|":  # Markdown rules off its header
            cells = cells.remove(pl.all_horizontal(values.str.contains("^:?-+:?$")))
        return cells

    def _refuse_other_header(self, cells: pl.DataFrame) -> None:
        """Below a header in another order, every cell would be taken for something else."""
        names = [it for it in self._header.names if it and not it.isdecimal()]
        if len(self._ids) < 2 or not names:
            return
        spellings = (str, str.lower, str.upper, str.title, "\ufeff".__add__)
        names = [spell(it) for it in names for spell in spellings]
        for name in self._ids[:2]:
            cells = cells.filter(cells[name].is_in(names))
        for row in cells.head(_MOST_HEADERS).to_dicts():
            if any((row[it] or "").strip("\ufeff").lower() != it.lower() for it in self._wanted):
                raise InputError(
                    f"line {row[NUMBER]} is a second header, with its columns in another order. "
                    "Split the file there, and give both parts."
                )

    def _refuse_rounded_ids(self, cells: pl.DataFrame) -> None:
        """Rounding has made different hosts, or workunits, into one."""
        for name in self._ids:
            rounded = cells.filter(cells[name].str.contains(_ROUNDED))
            if len(rounded):
                raise InputError(
                    f"line {rounded[NUMBER][0]} has the id {rounded[name][0]}, which a spreadsheet "
                    "has rounded. Use the original file, or import that column as text."
                )

    def _fits(self, row: list[str]) -> bool:
        """Whether a row differs from the header only by empty cells at its end; pads it if so."""
        least = 1 if self._header.layout.short_rows else self._named_width
        if len(row) < least or "".join(row[self._width :]).strip():
            return False
        row += [""] * (self._width - len(row))
        return True

    def _split(self, lines: list[str], final: bool) -> Iterator[tuple[int, int, list[str] | None]]:
        """The lines that each row spans, and its cells; None for a line with a misplaced quote."""
        separator = self._header.separator
        if not self._header.quoted:
            for at, line in enumerate(lines):
                yield at, at + 1, line.rstrip("\r\n").split(separator)
            return
        csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
        start = 0
        while start < len(lines):
            first = start
            rest = (lines[at] for at in range(first, len(lines)))
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    yield start, (start := first + reader.line_num), row
            except csv.Error as error:
                if "end of data" in str(error) and not final:
                    return  # the quote may close in the next block
                if "field limit" in str(error):
                    raise limits.oversized_record(f"line {self._line + start}") from None
                # Only its own line is lost, not those that the quote seemed to enclose.
                yield start, (start := start + 1), None


def _count(data: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _whole_rows(data: bytes, separator: bytes) -> tuple[bytes, int] | None:
    """The rows that end in `data` and their count of separators; None if a quote is misplaced."""
    codes = np.frombuffer(data, np.uint8)
    is_quote = codes == ord('"')
    quotes = np.flatnonzero(is_quote)
    beside_quote = np.zeros(256, bool)
    beside_quote[list(separator + b'"\r\n')] = True
    # The data ends in a line feed, which thus also stands before its first byte.
    if not (
        beside_quote[codes[quotes[::2] - 1]].all() and beside_quote[codes[quotes[1::2] + 1]].all()
    ):
        return None
    outside = ~np.logical_xor.accumulate(is_quote)
    row_ends = np.flatnonzero((codes == ord("\n")) & outside)
    if (
        not len(row_ends)
        or np.diff(row_ends, prepend=0, append=len(data)).max() > limits.RECORD_BYTES
    ):
        return None
    end = int(row_ends[-1]) + 1
    return data[:end], int(np.count_nonzero(((codes == separator[0]) & outside)[:end]))
