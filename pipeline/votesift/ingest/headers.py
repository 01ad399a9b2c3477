"""Finding the header of a delimited table under whatever was typed above it."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

from votesift.ingest import limits
from votesift.ingest.layouts import HeaderError, Layout, find_role
from votesift.ingest.options import ReadOptions
from votesift.ingest.wide import SAMPLE_ROWS, wide_layout

Recogniser = Callable[[tuple[str, ...]], Layout]

_SEPARATORS = ",\t;|"
_QUOTED = re.compile(r'"[^"]*"')
_LINES_SEARCHED = 50


@dataclass(frozen=True)
class Header:
    layout: Layout
    names: tuple[str, ...]
    separator: str
    lines: int  # up to and including the header
    quoted: bool  # False for `mariadb --batch`, which escapes with backslashes instead


def find_header(head: str, separator: str | None, recognise: Recogniser) -> Header:
    """The first line that names the columns needed. Without one, raises for the likeliest."""
    lines = _first_lines(head, _LINES_SEARCHED)
    failures = []
    for number, line in enumerate(lines, 1):
        candidate = separator or _likeliest_separator(line)
        if any(names := _split(line, candidate)):
            try:
                layout = recognise(names)
            except HeaderError as error:
                failures.append(((error.found, len(names) > 1, -number), error))
                continue
            batch_export = layout.origin.startswith("BOINC") and candidate == "\t"
            return Header(layout, names, candidate, number, '"' in line or not batch_export)
    # Any sentence splits at its spaces, so they count only where the next line splits alike.
    if not separator and len(lines) > 1 and len(lines[0].split()) == len(lines[1].split()) > 1:
        with suppress(HeaderError):
            return find_header(lines[0], " ", recognise)
    raise max(failures, key=itemgetter(0))[1] if failures else HeaderError("it is empty.")


def wide_header(head: str, separator: str | None) -> Header | None:
    """That of a table with a column for each rater."""
    lines = _first_lines(head, SAMPLE_ROWS)
    for number, line in enumerate(lines[:_LINES_SEARCHED], 1):
        candidate = separator or _likeliest_separator(line)
        if len(names := _split(line, candidate)) > 2 and sum(map(bool, names)) > 1:
            layout = wide_layout(names, [_split(it, candidate) for it in lines[number:]])
            return Header(layout, names, candidate, number, quoted=True) if layout else None
    return None


def header_by_position(head: str, options: ReadOptions, recognise: Recogniser) -> Header | None:
    """Where --column gives only numbers, the columns are called 1, 2, 3..."""
    given = [name for names in options.named_columns().values() for name in names]
    lines = _first_lines(head, _LINES_SEARCHED)
    if not given or not all(map(str.isdecimal, given)) or not any(map(str.strip, lines)):
        return None
    number, line = next((at, it) for at, it in enumerate(lines) if it.strip())
    separator = options.separator or _likeliest_separator(line)
    cells = _split(line, separator)
    names = tuple(str(at + 1) for at in range(len(cells)))
    is_header = sum(bool(find_role(cells, it)) for it in ("workunit", "host", "result")) > 1
    return Header(recognise(names), names, separator, number + is_header, quoted=True)


def is_table(head: str) -> bool:
    """Whether its lines have three cells or more, and equally many."""
    lines = list(filter(str.strip, _first_lines(head, _LINES_SEARCHED)))
    separator = _likeliest_separator("".join(lines))
    widths = Counter(_QUOTED.sub("", line).count(separator) + 1 for line in lines)
    return any(width > 2 and 2 * count > max(len(lines), 4) for width, count in widths.items())


def _first_lines(head: str, count: int) -> list[str]:
    return [line.strip("\r") for line in head.split("\n", count)[:count]]


def _likeliest_separator(line: str) -> str:
    return max(_SEPARATORS, key=_QUOTED.sub("", line).count)


def _split(line: str, separator: str) -> tuple[str, ...]:
    if line.count(separator) >= limits.COLUMNS:
        raise HeaderError(f"it has more than the limit of {limits.COLUMNS:,} columns.")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return ()
    return tuple(cell.strip() for cell in cells)
