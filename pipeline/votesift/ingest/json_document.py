"""One JSON document: Label Studio's export of tasks, or any list of votes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from votesift.errors import InputError
from votesift.ingest import limits
from votesift.ingest.questions import as_text
from votesift.ingest.streams import Stream

_Row = dict[str, str | None]


class _Result(msgspec.Struct):
    from_name: str = "label"
    value: dict[str, Any] = {}


class _Annotation(msgspec.Struct):
    completed_by: int | str | dict[str, Any] | None = None
    result: list[_Result] = []
    was_cancelled: bool = False
    created_at: str | None = None
    lead_time: float | None = None


class _Task(msgspec.Struct):
    id: int | str
    annotations: list[_Annotation] = []


def is_label_studio(head: str) -> bool:
    return '"annotations"' in head and '"completed_by"' in head


def read_document(stream: Stream, encoding: str, *, tasks: bool) -> pl.DataFrame:
    """The document as a table of text. Label Studio's `tasks` become a row for each answer."""
    content = bytearray()
    for block in stream.blocks():
        content += block
        if len(content) > limits.DOCUMENT_BYTES:
            raise limits.oversized_document()
    try:
        text = content.decode(encoding).lstrip("\ufeff")
        if tasks:
            rows = list(_answers(msgspec.json.decode(text, type=list[_Task])))
        else:
            objects = msgspec.json.Decoder(list[dict[str, Any]], float_hook=str).decode(text)
            rows = [{key: as_text(value) for key, value in it.items()} for it in objects]
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(
            f"it is JSON, but no list of votes or of tasks ({error}). Export it again, or write a "
            "vote a line, as jq -c does."
        ) from None
    names = dict.fromkeys((key for row in rows for key in row), pl.String)
    if len(names) > limits.COLUMNS:
        raise InputError(f"it has more than the limit of {limits.COLUMNS:,} columns.")
    return pl.DataFrame(rows, names)


def _answers(tasks: list[_Task]) -> Iterator[_Row]:
    controls = {it.from_name for task in tasks for done in task.annotations for it in done.result}
    for task in tasks:
        for done in task.annotations:
            by = done.completed_by
            regions = defaultdict(list)
            for it in done.result * (not done.was_cancelled):
                value = next(iter(it.value.values())) if len(it.value) == 1 else it.value
                regions[it.from_name].append(value)
            for control, values in (regions or {"": []}).items():
                yield {
                    "task": f"{task.id}/{control}" if len(controls) > 1 else str(task.id),
                    "annotator": as_text(
                        by.get("email") or by.get("id") if type(by) is dict else by
                    ),
                    "label": as_text(values),
                    "status": "skipped" if done.was_cancelled else None,
                    "created_at": done.created_at,
                    "lead_time": as_text(done.lead_time),
                }
