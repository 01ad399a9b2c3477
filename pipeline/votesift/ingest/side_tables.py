"""Small tables that are not logs, such as spot checks. An unreadable row is an error here."""

from pathlib import Path

import polars as pl

from votesift.errors import InputError
from votesift.ingest.batches import by_role, places
from votesift.ingest.formats import identify_table
from votesift.ingest.headers import Recogniser
from votesift.ingest.layouts import (
    VOTE_SPELLINGS,
    Layout,
    Spellings,
    wanted_layout,
)
from votesift.ingest.names import spelled, starting
from votesift.ingest.options import DEFAULTS, ReadOptions
from votesift.ingest.platforms import crowd_export
from votesift.ingest.questions import Questions
from votesift.ingest.rows import NUMBER
from votesift.ingest.source import STANDARD_INPUT, Source, naming
from votesift.ingest.streams import open_stream
from votesift.ingest.verdicts import plain_words

_TRUTH = (
    *("truth", "ground truth", "true result", "true label", "true answer", "gold", "gold label"),
    *("gold answer", "golden", "correct result", "correct label", "correct answer", "recomputed"),
    "recomputed result",
)
_VERDICT = ("right", "correct", "valid", "is right", "is correct", "is valid", "ok")
_JUDGEMENTS = ["right", "wrong", "valid", "invalid", "correct", "incorrect"]
_RIGHT = dict.fromkeys(
    ("right", "correct", "valid", "true", "t", "yes", "y", "1", "ok", "pass", "passed", "good"),
    True,
) | dict.fromkeys(
    ("wrong", "incorrect", "invalid", "false", "f", "no", "n", "0", "fail", "failed", "bad"), False
)
_REMEDIES = {
    "wrong_field_count": "Give it as many cells as the header has.",
    "misplaced_quote": "Close its quote, and double any quote inside a cell.",
    "invalid_json": "Write one JSON object a line.",
}


def read_table(path: Path, columns: Spellings, options: ReadOptions = DEFAULTS) -> pl.DataFrame:
    """The wanted columns of a table, as text.

    `columns` maps each wanted name to its other usual spellings. The first must be in the table;
    any other that is not there is not in the result either.
    """
    with naming(str(path)):
        source = Source(str(path), Path(path))
        table, _ = _read(source, options, lambda names: wanted_layout(names, columns, {}, {}))
    return table.drop("place")


def read_checks(path: str, options: ReadOptions = DEFAULTS) -> pl.DataFrame:
    """Spot checks from a file or `-`, as `workunit`, `result`, `right`, `judged` and `place`.

    A row has the correct `result`, or whether the accepted one is `right`, or neither. A plan's
    `accepted_result` becomes `judged`.
    """
    source = STANDARD_INPUT if path == "-" else Source(path, Path(path))
    with naming(source.name):
        table, layout = _read(source, options, lambda names: _checks_layout(names, options))
        table = table.with_columns(
            pl.lit(None, pl.String).alias(role)
            for role in ("result", "verdict", "accepted_result")
            if role not in table
        )
        right = plain_words(table["verdict"]).replace_strict(
            _RIGHT, default=None, return_dtype=pl.Boolean
        )
        table = table.with_columns(right=right)
        _check_rows(table)
        if "result" not in options.named_columns():
            _check_results(table["result"], layout)
    return table.drop_nulls("workunit").select(
        "workunit", "result", "right", "place", judged="accepted_result"
    )


def _read(
    source: Source, options: ReadOptions, recogniser: Recogniser
) -> tuple[pl.DataFrame, Layout]:
    with open_stream(source) as stream:
        found = identify_table(stream, source.path, options, recogniser)
        if found.layout is None:
            raise InputError("it is one JSON document. Write a row a line, as jq -c '.[]' does.")
        parts = [pl.DataFrame(schema=dict.fromkeys((*found.layout.roles, "place"), pl.String))]
        questions = Questions(every_column=True)
        for rows in found.parse([]):
            for row in rows.unreadable:
                raise InputError(
                    f"{rows.unit} {row.number} cannot be read. {_REMEDIES[row.reason]}"
                )
            rows = questions.spread(rows)
            parts.append(by_role(rows).with_columns(place=places(rows)).drop(NUMBER))
    table = pl.concat(parts, how="diagonal")
    if found.name not in ("Parquet", "JSON Lines"):
        # votesift's own CSV files put an apostrophe before what a spreadsheet would run.
        table = table.select(pl.all().str.replace(r"^'([=+@\t\r-])", "$1"))
    return table, found.layout


def _checks_layout(header: tuple[str, ...], options: ReadOptions) -> Layout:
    if (inputs := starting(header, "input:")) and (golden := starting(header, "golden:")):
        roles = {"workunit": inputs, "result": golden}  # Toloka's control tasks
        return Layout("other", roles, shape="questions")
    if (export := crowd_export(header)).origin.startswith("Mechanical Turk"):
        return Layout("other", export.roles, shape=export.shape)
    # Beside a column of true answers, a `result` or a `label` is the one that was checked.
    true = [name for name in header if spelled(name) in map(spelled, _TRUTH)]
    wanted = {
        "workunit": VOTE_SPELLINGS["workunit"],
        "result": VOTE_SPELLINGS["result"],
        "verdict": _VERDICT,
        "accepted_result": (),
    }
    return wanted_layout(header, wanted, {"result": true} if true else {}, options.named_columns())


def _check_rows(table: pl.DataFrame) -> None:
    result, verdict = pl.col("result").is_not_null(), pl.col("verdict").is_not_null()
    for row in table.filter(pl.col("workunit").is_null(), result | verdict).head(1).to_dicts():
        raise InputError(f"{row['place']} names no workunit. Fill it in, or delete the row.")
    for row in table.filter(verdict, pl.col("right").is_null()).head(1).to_dicts():
        raise InputError(
            f"{row['place']} has the verdict {row['verdict'][:40]!r}. Write right or wrong, or "
            "leave it empty. If that column holds the correct results, name it result."
        )
    for row in table.filter(result, verdict).head(1).to_dicts():
        raise InputError(
            f"{row['place']} has both a result and a verdict. Give the correct result, or say "
            "whether the accepted one is right, and leave the other cell empty."
        )


def _check_results(results: pl.Series, layout: Layout) -> None:
    """A verdict that was taken for the correct result would contradict every voter."""
    words = plain_words(results.drop_nulls())
    named_result = [spelled(name) for name in layout.roles.get("result", ())] == ["result"]
    if named_result and len(words) and words.is_in(_JUDGEMENTS).all():
        raise InputError(
            f"its result column holds only words such as {words[0]!r}. If they judge the "
            "accepted results, name it verdict; if they are the correct answers, name it truth."
        )
