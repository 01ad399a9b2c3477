"""Plain text, laid out. A line break in a name never becomes one here, so none can forge a line."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from votesift.report.phrases import short
from votesift.report.vocabulary import spoken

Lines = list[str]

_WIDTH = 96
_LONGEST_CELL = 80


def paragraph(text: str, lead: str = "") -> Lines:
    return textwrap.wrap(
        spoken(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def paragraphs(texts: Iterable[str | None], lead: str = "") -> Lines:
    return [line for text in texts if text for line in paragraph(text, lead)]


def bullets(title: str, items: Iterable[str]) -> Lines:
    """A titled list, or nothing if it has no items."""
    return _titled(title, paragraphs(items, lead="  - "))


def labelled(facts: Mapping[str, str]) -> Lines:
    facts = {spoken(label): fact for label, fact in facts.items()}
    room = max(map(len, facts), default=0) + 2
    return [
        line
        for label, fact in facts.items()
        for line in paragraph(fact, lead=f"  {label + ':':<{room}}")
    ]


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str | int]]) -> Lines:
    """A titled table with its counts to the right, or nothing if it has no rows.

    A column without a heading holds our own words.
    """
    body = list(rows)
    columns = []
    for heading, *values in zip(headings, *body, strict=True):
        counts = all(isinstance(value, int) for value in values)
        longest = _LONGEST_CELL if heading else _WIDTH
        cells = [f"{cell:,}" if counts else short(str(cell), longest) for cell in values]
        cells = [spoken(str(heading)), *(cells if heading else map(spoken, cells))]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if counts else cell.ljust(width) for cell in cells])
    lines = ["  ".join(["", *cells]).rstrip() for cells in zip(*columns, strict=True)]
    return _titled(title, lines if body else [])


def document(*blocks: Lines) -> str:
    """Blocks of lines, with an empty line between those that have any."""
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _titled(title: str, lines: Lines) -> Lines:
    return [*paragraph(f"{title}:"), *lines] if lines else []
