"""Rows that hold several answers: to the questions of one page, or by a table's many raters."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from votesift.errors import InputError, listed
from votesift.ingest.batches import by_role
from votesift.ingest.layouts import Layout
from votesift.ingest.names import spelled
from votesift.ingest.platforms import ZOONIVERSE
from votesift.ingest.rows import NUMBER, Rows, unreadable

_PREFIX = re.compile(r"^(answer\.|output:|golden:)", re.IGNORECASE)
_NO_ANSWER = re.compile(
    r"time(r|stamp|spent|taken|ms|s)?$|^time|duration|elapsed|comment|feedback|useragent|submit"
)
_QUESTION = "\0question"
_LEAST_PAIRS, _LEAST_MATCHES = 20, 0.1  # of two workers on one task, and the share that agree
_ROWS_PER_WORKER = 4  # from which a column that never varies within a worker describes the worker


class Questions:
    """Gives one table a row for each answer. What its first rows show holds for the rest."""

    def __init__(self, *, every_column: bool = False) -> None:
        self._every_column = every_column
        self._kept: list[str] | None = None
        self._left_out: list[str] = []
        self._several = False

    def spread(self, rows: Rows) -> Rows:
        layout = rows.layout
        columns = layout.roles.get("result", ())
        if layout.origin == ZOONIVERSE and layout.roles.get("elapsed_time") == ("metadata",):
            rows = replace(rows, cells=rows.cells.with_columns(metadata=_seconds_spent()))
        if layout.shape == "joined" or not columns:
            return rows
        others = {role: names for role, names in layout.roles.items() if role != "result"}
        frame = by_role(replace(rows, layout=replace(layout, roles=others)))
        if layout.shape == "raters":
            answers = _stacked(frame, rows.cells.select(columns)).rename({_QUESTION: "host"})
            answers = answers.drop_nulls("result")
        elif layout.shape == "annotations":
            answers, broken = _annotations(frame, rows.cells[columns[0]])
            rows = replace(rows, unreadable=[*rows.unreadable, *broken])
        else:
            answers = self._questions(frame, _by_question(rows.cells, columns), layout)
        # A role keeps the name of its column, by which verdicts and repeated headers are told.
        names = {role: it[0] for role, it in others.items()} | {"result": "\0answer"}
        names |= {"host": "\0host"} if layout.shape == "raters" else {}
        roles = {role: (name,) for role, name in names.items()}
        cells = answers.select(NUMBER, **{name: role for role, name in names.items()})
        return replace(rows, layout=replace(layout, roles=roles, shape="joined"), cells=cells)

    def notes(self) -> list[str]:
        if not self._left_out:
            return []
        return [
            f"has columns that were not taken for answers: {listed(self._left_out)}. To audit "
            "one, name it with --column result=NAME."
        ]

    def _questions(self, frame: pl.DataFrame, asked: pl.DataFrame, layout: Layout) -> pl.DataFrame:
        if self._kept is None and len(frame):
            named = [it for it in asked.columns if not _NO_ANSWER.search(spelled(it))]
            candidates = named or asked.columns
            if layout.shape == "mixed":
                candidates = _outputs_among(frame, asked.select(candidates))
            self._several = len(candidates) > 1
            self._kept = candidates
            if self._several and not self._every_column:
                self._kept = [it for it in candidates if _is_answer(frame, asked[it])] or candidates
            self._left_out = [it[:40] for it in asked.columns if it not in self._kept]
        kept = asked.select(it for it in self._kept or asked.columns if it in asked)
        if not self._several:
            return frame.with_columns(result=kept.to_series())
        answers = _stacked(frame, kept)
        # A row without any answer, such as an expired one, is still counted.
        blank = pl.col("result").is_null()
        alone = blank.all().over(NUMBER) & pl.col(NUMBER).is_first_distinct()
        return answers.filter(~blank | alone).with_columns(workunit=_task_id("workunit", _QUESTION))


def _seconds_spent() -> pl.Expr:
    """Zooniverse keeps the browser's two clock readings in a column of JSON."""
    started, finished = (
        pl.col("metadata").str.json_path_match(f"$.{it}_at").str.to_datetime("%+", strict=False)
        for it in ("started", "finished")
    )
    return (finished - started).dt.total_seconds(fractional=True).cast(pl.String)


def _task_id(*parts: str) -> pl.Expr:
    return pl.concat_str(parts, separator="/")


def _question_name(column: str) -> str:
    """Mechanical Turk gives each option of a question a column, as in Answer.colour.red."""
    name = _PREFIX.sub("", column)
    return name.partition(".")[0] if column.lower().startswith("answer.") else name


def _by_question(cells: pl.DataFrame, columns: tuple[str, ...]) -> pl.DataFrame:
    if [spelled(it) for it in columns] == ["answertaskanswers"]:  # a form's fields, as JSON
        forms = [_fields(text) for text in cells[columns[0]]]
        names = sorted({name for form in forms for name in form})
        if names:
            return pl.DataFrame({it: [form.get(it) for form in forms] for it in names})
    options = defaultdict(list)
    for column in columns:
        options[_question_name(column)].append(column)
    return cells.select(
        pl.when(pl.any_horizontal(pl.selectors.by_name(names).is_not_null()))
        .then(pl.concat_str(pl.selectors.by_name(names).fill_null(""), separator="|"))
        .alias(question)
        for question, names in options.items()
    )


def _fields(text: str | None) -> dict[str, str | None]:
    try:
        forms = msgspec.json.decode(text or "[]", type=list[dict[str, Any]])
    except msgspec.DecodeError, RecursionError:
        return {}
    return {name: as_text(value) for form in forms for name, value in form.items()}


def _stacked(frame: pl.DataFrame, columns: pl.DataFrame) -> pl.DataFrame:
    """Each row of `frame` once for each of the columns, with that cell as its `result`."""
    cells = columns.with_row_index("\0row").unpivot(
        index="\0row", variable_name=_QUESTION, value_name="\0value"
    )
    cells = cells.sort("\0row", maintain_order=True)
    return frame[cells["\0row"]].with_columns(cells[_QUESTION], result=cells["\0value"])


def _outputs_among(frame: pl.DataFrame, columns: pl.DataFrame) -> list[str]:
    """A task's inputs are the same in all of its rows."""
    tasks = frame["workunit"].n_unique()
    varying = [
        it.name
        for it in columns
        if pl.DataFrame([frame["workunit"].alias(""), it]).n_unique() > tasks
    ]
    if not varying and columns.width > 1:
        raise InputError(
            f"any of {listed([repr(it[:40]) for it in columns.columns])} could be the answer, as "
            "none differs within a task. Choose with --column result=NAME."
        )
    return varying or columns.columns


def _is_answer(frame: pl.DataFrame, column: pl.Series) -> bool:
    """Workers often agree on an answer, seldom on a remark, and each repeats their own age."""
    given = frame.select("workunit", "host", result=column).drop_nulls("result")

    def pairs(*by: str) -> int:
        count = given.group_by(by).len()["len"].cast(pl.Int64)
        return int((count * (count - 1) // 2).sum())

    met, workers = pairs("workunit"), given["host"].n_unique()
    if met >= _LEAST_PAIRS and pairs("workunit", "result") < _LEAST_MATCHES * met:
        return False
    personal = given.select("host", "result").n_unique() == workers
    return not (personal and len(given) >= _ROWS_PER_WORKER * workers)


def _annotations(frame: pl.DataFrame, texts: pl.Series) -> tuple[pl.DataFrame, list[Any]]:
    """Zooniverse: a task is a subject, a workflow and one of its questions."""
    found: list[tuple[int, str | None, str | None]] = []
    broken = []
    for row, text in enumerate(texts):
        try:
            answers = list(_flattened(msgspec.json.decode(text or "[]", type=list[dict[str, Any]])))
        except msgspec.DecodeError, RecursionError:
            broken.append(unreadable(frame[NUMBER][row], "invalid_json", text))
            continue
        found += [(row, *answer) for answer in answers or [("", None)]]
    schema = {"row": pl.UInt32, _QUESTION: pl.String, "result": pl.String}
    cells = pl.DataFrame(found, schema, orient="row")
    parts = ["workunit", *["app"] * ("app" in frame), _QUESTION]
    spread = frame[cells["row"]].hstack(cells.drop("row"))
    return spread.with_columns(workunit=_task_id(*parts)), broken


def _flattened(annotations: list[dict[str, Any]]) -> Iterator[tuple[str, str | None]]:
    for annotation in annotations:
        value = annotation.get("value")
        parts = value if isinstance(value, list) and all(type(it) is dict for it in value) else []
        if parts and all("task" in it for it in parts):  # a combination of questions
            yield from _flattened(parts)
        elif parts and all("choice" in it for it in parts):  # a survey, less the filters clicked
            yield str(annotation.get("task")), as_text([it["choice"] for it in parts])
        else:
            yield str(annotation.get("task")), as_text(value)


def as_text(value: Any) -> str | None:
    """An answer from JSON. The order of several choices does not count."""
    if isinstance(value, list):
        return "|".join(sorted(as_text(it) or "" for it in value)) or None
    if value is None or isinstance(value, str):
        return value or None
    return msgspec.json.encode(value, order="sorted").decode()
