"""Findings as files, for the store's cache."""

from pathlib import Path

import msgspec
import polars as pl

from votesift.tables.findings import Assessment, Findings

_TABLES = ("hosts", "workunits", "group_workunits", "answers", "outvoted")
_ASSESSMENT = "assessment.json"


def save_findings(findings: Findings, folder: Path) -> None:
    for name in _TABLES:
        if (table := getattr(findings, name)) is not None:
            table.write_parquet(folder / f"{name}.parquet")
    (folder / _ASSESSMENT).write_bytes(msgspec.json.encode(findings.assessment))


def load_findings(folder: Path) -> Findings:
    tables = {it.stem: pl.read_parquet(it, glob=False) for it in folder.glob("*.parquet")}
    assessment = msgspec.json.decode((folder / _ASSESSMENT).read_bytes(), type=Assessment)
    return Findings(assessment=assessment, **tables)  # type: ignore[arg-type]
