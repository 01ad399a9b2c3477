"""A simulation as files: the log, and beside it the truth and the scenario."""

from pathlib import Path
from typing import Literal

import polars as pl

from votesift.files import output_folder
from votesift.report.spreadsheet import write_csv
from votesift.simulate.archives import WORKUNITS_PER_FILE, write_archives, write_exports
from votesift.simulate.engine import Simulation
from votesift.simulate.scenario_file import write_scenario

LogFormat = Literal["csv", "tsv", "jsonl", "parquet", "archives", "plain-archives", "exports"]

HOST_TRUTH = "truth.csv"
WORKUNIT_TRUTH = "wrong_workunits.csv"


def write_simulation(
    simulation: Simulation,
    folder: Path,
    log_format: LogFormat = "csv",
    workunits_per_file: int = WORKUNITS_PER_FILE,
) -> Path:
    """Write into `folder`, and give the path of the log itself."""
    as_archives = log_format in ("archives", "plain-archives")
    name = (
        "archives"
        if as_archives
        else "exports"
        if log_format == "exports"
        else f"votes.{log_format}"
    )
    with output_folder(folder, "simulation") as staging:
        if as_archives:
            write_archives(
                simulation,
                staging / name,
                compress=log_format == "archives",
                workunits_per_file=workunits_per_file,
            )
        elif log_format == "exports":
            write_exports(simulation, staging / name)
        else:
            _write_table(simulation.votes, staging / name, log_format)
        write_csv(simulation.hosts, staging / HOST_TRUTH)
        write_csv(simulation.workunits.filter("wrong").drop("wrong"), staging / WORKUNIT_TRUTH)
        write_scenario(simulation.scenario, simulation.seed, staging / "scenario.json")
    return folder / name


def _write_table(votes: pl.DataFrame, path: Path, log_format: LogFormat) -> None:
    """A trait that every vote shares says nothing, and is left out."""
    table = votes.drop(
        trait for trait in ("app_version", "platform") if votes[trait].n_unique() == 1
    )
    if log_format == "parquet":
        table.write_parquet(path)
    elif log_format == "jsonl":
        table.write_ndjson(path)
    else:
        separator = "\t" if log_format == "tsv" else ","
        table.write_csv(path, separator=separator, datetime_format="%Y-%m-%dT%H:%M:%SZ")
