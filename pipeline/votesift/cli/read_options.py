"""The flags of every command that reads logs. Each is the `ReadOptions` field of its name."""

from typing import Annotated

import typer

from votesift.cli.run_options import switch
lazy from votesift.ingest import ReadOptions

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="Name a column of a plain table, as in host=annotator. May be repeated.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="Of plain tables, if not UTF-8: cp1252..."),
]
Separator = Annotated[
    str | None,
    typer.Option("--separator", metavar="CHAR", help="Between cells, if not , ; | tab or space."),
]
DateFormat = Annotated[
    str | None,
    typer.Option("--date-format", metavar="FORMAT", help="Of the time column, as in %d/%m/%Y."),
]
SameProject = Annotated[
    bool,
    switch("same-project", "Take all logs for one project's, whatever their ids say."),
]


def read_options(
    columns: Columns = None,
    encoding: Encoding = None,
    separator: Separator = None,
    date_format: DateFormat = None,
    same_project: SameProject = False,
) -> ReadOptions:

    return ReadOptions(
        tuple(columns or ()), encoding or "utf-8", separator, date_format, same_project
    )
