"""A table with a row for each task and a column for each rater. Only its cells can show that."""

import re
from collections import Counter
from collections.abc import Sequence

from votesift.ingest.layouts import Layout, find_role
from votesift.ingest.names import spelled

SAMPLE_ROWS = 200

_NO_RATER = re.compile(
    r"gold|truth|correct|consensus|majority|final|adjudicat|agree|comment|note|total|count|date|time"
)
_KEYS = {"", "id", "subject", "subjectid", "image", "imageid", "case", "caseid", "unit", "file"}
_RATER = re.compile(r"rater|annotator|worker|coder|judge|reviewer|label+er|observer")
_LEAST_SHARED = 0.5  # of a rater's cells hold an answer that another rater gives too


def wide_layout(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Layout | None:
    """`rows` are the first few. Raters are the columns that draw on one list of answers."""
    keys = find_role(header, "workunit") or [it for it in header[:1] if spelled(it) in _KEYS]
    if len(keys) != 1 or len(set(header)) < len(header) or find_role(header, "host"):
        return None
    rows = [row for row in rows if len(row) == len(header) and any(row)]
    columns = dict(zip(header, zip(*rows, strict=True), strict=False))
    if len(rows) < 2 or len(set(columns.pop(keys[0]))) < len(rows):
        return None
    cells = {
        name: [cell for cell in column if cell]
        for name, column in columns.items()
        if name and not _NO_RATER.search(spelled(name))
    }
    users = Counter(answer for column in cells.values() for answer in set(column))
    raters = tuple(
        name
        for name, column in cells.items()
        if sum(users[cell] > 1 for cell in column) >= _LEAST_SHARED * len(column)
    )
    least = 2 if all(_RATER.search(spelled(name)) for name in raters) else 3
    if sum(bool(cells[name]) for name in raters) < least:
        return None
    roles = {"workunit": (keys[0],), "result": raters}
    return Layout("votes", roles, "table with a column for each rater", shape="raters")
