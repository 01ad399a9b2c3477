"""Reading what an evaluation compares: a run's output folder, and the truth."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from votesift.errors import InputError
from votesift.ingest import ReadOptions, read_table
from votesift.simulate.output import HOST_TRUTH, WORKUNIT_TRUTH

_COLLUDING = ("colluder", "colluding", "malicious", "cheater", "ring", "true", "yes", "1")
_INNOCENT = (
    *("honest", "innocent", "faulty", "quirk", "constant", "framed", "shared_fault"),
    *("broken", "false", "no", "0"),
)
_UNSCORED = ("framer", "skipper", "hoarder", "unknown")
_COLLUDES = {
    **dict.fromkeys(_COLLUDING, True),
    **dict.fromkeys(_INNOCENT, False),
    **dict.fromkeys(_UNSCORED),
}

_HOST_COLUMNS = {
    "host": ("hostid", "host_id", "worker", "worker_id"),
    "role": ("truth", "colluder", "colluding", "label"),
    "ring": ("group",),
}
_WORKUNIT_COLUMN = {"workunit": ("workunitid", "workunit_id", "wuid", "task")}


@dataclass(frozen=True)
class Truth:
    hosts: pl.DataFrame  # host, role, ring, colludes (null for a host that is not scored)
    wrong_workunits: pl.Series | None


@dataclass(frozen=True)
class RunOutput:
    hosts: pl.DataFrame  # host, verdict, ring, p_colluding
    workunits: pl.DataFrame  # workunit, p_wrong


def read_run(folder: Path) -> RunOutput:
    return RunOutput(
        _read_output(folder / "hosts.csv", ("host", "verdict", "ring"), "p_colluding"),
        _read_output(folder / "workunits.csv", ("workunit",), "p_wrong"),
    )


def read_truth(path: Path, wrong_workunits: Path | None, options: ReadOptions) -> Truth:
    """`path` is a table of hosts and roles, or a folder with the files that `simulate` writes."""
    if path.is_dir():
        if wrong_workunits is None and (path / WORKUNIT_TRUTH).exists():
            wrong_workunits = path / WORKUNIT_TRUTH
        path /= HOST_TRUTH
    hosts = _read_roles(path, options)
    if wrong_workunits is None:
        return Truth(hosts, None)
    listed = read_table(wrong_workunits, _WORKUNIT_COLUMN, options)["workunit"]
    return Truth(hosts, listed.drop_nulls().unique())


def _read_output(path: Path, texts: tuple[str, ...], probability: str) -> pl.DataFrame:
    remedy = "Give the folder that `votesift run --out` made."
    if not path.is_file():
        raise InputError(f"{path} does not exist. {remedy}")
    table = read_table(path, dict.fromkeys((*texts, probability), ()))
    try:
        return table.select(*texts, pl.col(probability).cast(pl.Float64))
    except pl.exceptions.ColumnNotFoundError, pl.exceptions.InvalidOperationError:
        raise InputError(f"{path} is not as votesift writes it. {remedy}") from None


def _read_roles(path: Path, options: ReadOptions) -> pl.DataFrame:
    table = read_table(path, _HOST_COLUMNS, options)
    if "role" not in table:
        raise InputError(f"{path} needs a column named role, with values such as colluder, honest.")
    table = table.select(
        pl.col("host").fill_null(""),
        pl.col("role").fill_null("").str.strip_chars().str.to_lowercase(),
        ring="ring" if "ring" in table else pl.lit(None, pl.String),
    ).unique(maintain_order=True)
    if len(odd := table.filter((pl.col("host") == "") | ~pl.col("role").is_in(list(_COLLUDES)))):
        raise InputError(
            f"{path} gives host {odd['host'][0]!r} the role {odd['role'][0]!r}. "
            f"Each row needs a host and one of these roles: {', '.join(_COLLUDES)}."
        )
    if len(twice := table.filter(pl.col("host").is_duplicated())):
        raise InputError(f"{path} says two things of host {twice['host'][0]!r}. Keep one row.")
    return table.with_columns(
        colludes=pl.col("role").replace_strict(_COLLUDES, return_dtype=pl.Boolean)
    )
