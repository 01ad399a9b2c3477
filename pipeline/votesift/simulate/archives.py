"""Writes a simulation as BOINC would: in db_purge's archives, or as exports of its database."""

import gzip
import io
from pathlib import Path

import polars as pl

from votesift.simulate import archive_layout, boinc_rows
from votesift.simulate.engine import Simulation

WORKUNITS_PER_FILE = 20_000


def write_archives(
    simulation: Simulation,
    folder: Path,
    *,
    compress: bool = True,
    workunits_per_file: int = WORKUNITS_PER_FILE,
) -> None:
    folder.mkdir(exist_ok=True)
    purged = 0
    for results, workunits in boinc_rows.results_and_workunits(simulation, workunits_per_file):
        purged = max(purged + 1, workunits.select(pl.max("changed")).item() + 60)
        files = {
            "result_archive": archive_layout.result_archive(results),
            "result_index": archive_layout.index(results, purged),
            "wu_archive": archive_layout.workunit_archive(workunits),
            "wu_index": archive_layout.index(workunits, purged),
        }
        for kind, content in files.items():
            with _create(folder / f"{kind}_{purged}.xml", compress) as file:
                file.writelines(content)
    _export_side_tables(simulation, folder)


def write_exports(simulation: Simulation, folder: Path) -> None:
    """The tables as `mariadb --batch` prints them."""
    folder.mkdir(exist_ok=True)
    for results, workunits in boinc_rows.results_and_workunits(simulation, WORKUNITS_PER_FILE):
        _export(archive_layout.result_export(results), folder / "result.tsv")
        _export(archive_layout.workunit_export(workunits), folder / "workunit.tsv")
    _export_side_tables(simulation, folder)


def _export_side_tables(simulation: Simulation, folder: Path) -> None:
    """What db_purge never archives."""
    if simulation.scenario.apps:
        _export(boinc_rows.apps(simulation.scenario), folder / "app.tsv")
    if "os" in simulation.votes:
        _export(boinc_rows.hosts(simulation.votes), folder / "host.tsv")


def _export(rows: pl.DataFrame, path: Path) -> None:
    with path.open("ab") as file:
        rows.write_csv(file, separator="\t", quote_style="never", include_header=not file.tell())


def _create(path: Path, compress: bool) -> io.BufferedIOBase:
    return gzip.GzipFile(f"{path}.gz", "wb", 6, mtime=0) if compress else path.open("wb")
