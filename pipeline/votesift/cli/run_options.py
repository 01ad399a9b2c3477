"""The options that `run` shares with the commands for its stages."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

lazy from votesift.report import ReportOptions

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_LONGEST_DURATION = timedelta(days=36500)


def parse_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        raise typer.BadParameter(
            f"{text!r} is not a time like 2026-03-01 or 2026-03-01T18:00."
        ) from None


def parse_duration(text: str) -> timedelta:
    found = re.fullmatch(r"([0-9]{1,8}(?:\.[0-9]+)?) ?([smhdw])", text.strip())
    duration = timedelta(**{_UNITS[found[2]]: float(found[1])}) if found else timedelta(0)
    if not timedelta(0) < duration <= _LONGEST_DURATION:
        raise typer.BadParameter(f"{text!r} is not a length of time like 90m, 36h, 30d or 2w.")
    return duration


def parse_folder(text: str) -> Path:
    """A folder named after a database's URL would show its password."""
    if "://" in text:
        raise typer.BadParameter("A folder is needed here, not a URL.")
    return Path(text)


def _parse_threshold(text: str) -> float:
    if not 0.5 < (probability := float(text)) <= 1:
        raise typer.BadParameter(f"{text} is not above 0.5 and at most 1.")
    return probability


def switch(name: str, purpose: str) -> Any:
    """A flag with a --no- form, which overrides a file of settings."""
    return typer.Option(f"--{name}/--no-{name}", help=purpose, show_default=False)


def report_options(
    context: typer.Context,
    project_url: str | None,
    pseudonymise: bool,
    key: str | None,
    graph: bool,
    pairs: bool,
    block_all: bool,
) -> ReportOptions:
    """A key in the environment or in a file waits for --pseudonymise. A typed one demands it."""
    source = context.get_parameter_source("pseudonymise_key")
    meant = pseudonymise or (source is not None and source.name == "COMMANDLINE")
    return ReportOptions(project_url, pseudonymise, key if meant else None, graph, pairs, block_all)


INPUTS_HELP = "Files, folders or database URLs; - is standard input."

Store = Annotated[
    Path, typer.Option(metavar="DIR", parser=parse_folder, help="The folder that keeps the votes.")
]
Out = Annotated[
    Path,
    typer.Option(metavar="DIR", parser=parse_folder, help="The folder for the report and tables."),
]
Since = Annotated[
    datetime | None,
    typer.Option(parser=parse_time, metavar="TIME", help="Audit from this date or time (UTC)."),
]
Until = Annotated[
    datetime | None,
    typer.Option(parser=parse_time, metavar="TIME", help="Audit up to, not including, this time."),
]
Window = Annotated[
    timedelta | None,
    typer.Option(
        parser=parse_duration,
        metavar="LENGTH",
        help="Audit this long before the newest vote, or before --until, such as 30d.",
    ),
]
App = Annotated[
    str | None, typer.Option(metavar="ID", help="Audit one app: BOINC's appid, or a table's name.")
]
Method = Annotated[
    Literal["model", "coincidence"],
    typer.Option(help="'coincidence' is the paper's clustering alone, which accuses nobody."),
]
Threshold = Annotated[
    float,
    typer.Option(
        parser=_parse_threshold,
        metavar="P",
        help="The least p_colluding at which a host is accused.",
    ),
]
ProjectUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Link ids in the report to this BOINC project.")
]
Pseudonymise = Annotated[
    bool, switch("pseudonymise", "Disguise ids and times, for a report to share.")
]
PseudonymiseKey = Annotated[
    str | None,
    typer.Option(
        metavar="KEY",
        envvar="VOTESIFT_PSEUDONYMISE_KEY",
        help="With --pseudonymise: a secret that keeps pseudonyms the same between runs.",
    ),
]
Graph = Annotated[bool, switch("graph", "Also write graph.graphml.")]
Pairs = Annotated[bool, switch("pairs", "Also write pairs.parquet.")]
BlockAll = Annotated[
    bool,
    switch("block-all", "Put every colluding host in block.sql, also where a ban is withheld."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read and aggregate on this Dask cluster."),
]
Json = Annotated[bool, switch("json", "Print JSON instead of text.")]
