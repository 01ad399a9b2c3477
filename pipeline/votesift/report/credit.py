"""The credit that outvoted hosts lost, and that which the accused earned on wrong results."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from votesift.report.actions import BOINC_ID, is_boinc_id
from votesift.report.ballots import among
from votesift.report.rows import PROBABLY_WRONG
from votesift.report.spreadsheet import write_csv
from votesift.report.summary import UNACCUSED
from votesift.report.templating import render
from votesift.tables.findings import Findings
from votesift.tables.runs import RunInfo
from votesift.tables.votes import VoteLog

_LEVELS = ("host", "user", "team")
_SCRIPTS = {"owed": ("grant", 1), "unearned": ("revoke", -1)}
_ROWS_A_STATEMENT = 1000


@dataclass(frozen=True)
class Credit:
    owed: float
    unearned: float


def write_credit(log: VoteLog, findings: Findings, run: RunInfo, folder: Path) -> Credit | None:
    """Write credit.csv and the SQL, if there is credit to settle."""
    cleared = sorted(int(host) for host in run.bans.released if is_boinc_id(host))
    if cleared and log.votes.select(pl.col("granted_credit").count()).collect().item():
        _write(folder / "return_credit.sql", "revoke", hosts=", ".join(map(str, cleared)))
    if (entries := _entries(log, findings, run)).is_empty():
        return None
    sums = [
        entries.drop_nulls(level)
        .group_by(id=level)
        .agg(pl.col(*_SCRIPTS).sum().round(6), results=pl.len())
        .select(pl.lit(level).alias("level"), pl.all())
        .sort("unearned", "owed", "id", descending=[True, True, False])
        for level in _LEVELS
    ]
    write_csv(pl.concat(sums), folder / "credit.csv")

    # Nothing but numbers reaches the scripts.
    ids = pl.col("workunit", *_LEVELS)
    numbers = entries.with_columns(
        pl.when(ids.str.contains(f"^{BOINC_ID}$")).then(ids).cast(pl.Int64)
    )
    numbers = numbers.drop_nulls(["workunit", "host"]).fill_null(0).sort("workunit", "host")
    for column, (verb, sign) in _SCRIPTS.items():
        rows = numbers.filter(pl.col(column) > 0).select(ids, sign * pl.col(column))
        pages = [",\n".join(map(str, page.rows())) for page in rows.iter_slices(_ROWS_A_STATEMENT)]
        if pages:
            _write(folder / f"{verb}_credit.sql", verb, pages, len(rows))
            _write(folder / f"undo_{verb}.sql", verb)
    return Credit(*(round(float(entries[it].sum()), 2) for it in _SCRIPTS))


def _write(
    path: Path, verb: str, pages: Sequence[str] = (), results: int = 0, hosts: str = ""
) -> None:
    """Without `pages` of rows it is an undo, for the `hosts` or for all."""
    terms = {"pages": pages, "results": results, "hosts": hosts}
    path.write_text(f"{render('sql/credit.sql', name=path.name, verb=verb, **terms)}\n", "utf-8")


def _entries(log: VoteLog, findings: Findings, run: RunInfo) -> pl.DataFrame:
    """A row for each vote. One that was right is owed what its workunit's winners got."""
    wrong = findings.workunits.filter(PROBABLY_WRONG).select(
        "workunit_ix", "workunit", carrier="ring"
    )
    credit, cleared = (
        pl.col("granted_credit"),
        [it for it, why in run.bans.spared.items() if why == "cleared"],
    )
    votes = log.votes.filter(among("workunit_ix", wrong["workunit_ix"]))
    hosts = findings.hosts.select("host_ix", "verdict", "ring").join(log.hosts, "host_ix")
    accused = (pl.col("verdict") == "colluding") & ~pl.col("host").is_in(cleared)
    due = credit.filter("accepted").max().over("workunit_ix") - credit.fill_null(0)
    return (
        votes.select("workunit_ix", "host_ix", "accepted", credit)
        .collect()
        .join(wrong, "workunit_ix")
        .join(hosts, "host_ix")
        .join(findings.outvoted.with_columns(outvoted=True), ["workunit_ix", "host_ix"], "left")
        .select(
            "workunit",
            *_LEVELS,
            owed=pl.when("outvoted", UNACCUSED).then(due),
            unearned=pl.when("accepted", accused).then(credit),
        )
        .with_columns(pl.col(*_SCRIPTS).fill_null(0).clip(0))
        .filter(pl.col("owed") + pl.col("unearned") > 0)
    )
