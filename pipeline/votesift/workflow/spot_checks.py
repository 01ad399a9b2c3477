"""Planning spot checks on a store, and recording what they showed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from votesift import audit, files
from votesift.errors import InputError, SettingsError
from votesift.ingest import ReadOptions, read_checks
from votesift.report.spreadsheet import write_csv
from votesift.store import open_store, read_store
from votesift.tables.checks import SpotChecks
from votesift.workflow.analysis import audit_store, latest_settings, votes_of
from votesift.workflow.ledger import read_ledger, write_ledger
from votesift.workflow.progress import Progress, silent

_READ = ReadOptions()


def plan_checks(
    store: str | Path,
    out: str | Path,
    budget: int | None = None,
    *,
    learning_rate: float | None = None,
    tolerance: float | None = None,
    floor: float | None = None,
    progress: Progress = silent,
) -> audit.Plan:
    """Write the workunits to recompute into the CSV file `out`.

    Without `budget`, the master's rule gives it. A setting of the rule holds until it is changed.
    """
    if budget is not None and budget < 1:
        raise SettingsError("The budget is a number of workunits, at least 1.")
    given = {"learning_rate": learning_rate, "tolerance": tolerance, "floor": floor}
    changes = {name: value for name, value in given.items() if value is not None}
    with open_store(Path(store)) as opened, files.output_file(Path(out)) as draft:
        rule = replace(audit.latest_rule(read_ledger(opened)), **changes)
        log, findings = audit_store(opened, latest_settings(opened), None, progress)
        ledger = read_ledger(opened)
        progress("Planning checks")
        unforeseeable = np.random.default_rng()
        plan = audit.make_plan(log, findings, ledger, rule, budget, unforeseeable)
        write_csv(plan.table.with_columns(result=None, verdict=None), draft)
        write_ledger(opened, plan.ledger)
    return plan


def record_checks(
    file: str | Path,
    store: str | Path,
    options: ReadOptions = _READ,
    *,
    progress: Progress = silent,
) -> audit.Recorded:
    """Keep the checks in a table of `workunit` with `result` or `verdict`: all of them, or none."""
    rows = read_checks(str(file), options)
    with open_store(Path(store)) as opened:
        ledger = read_ledger(opened)
        log = votes_of(opened, latest_settings(opened), None, progress)
        recorded = audit.record_checks(log, ledger, rows, str(file))
        write_ledger(opened, replace(ledger, checks=recorded.checks))
    return recorded


def withdraw_checks(store: str | Path, workunits: Sequence[str]) -> None:
    """Forget the checks of these workunits."""
    with open_store(Path(store)) as opened:
        ledger = read_ledger(opened)
        _require(workunits, ledger.checks["workunit"], "No check is recorded for workunit")
        kept = ledger.checks.filter(~pl.col("workunit").is_in(workunits))
        write_ledger(opened, replace(ledger, checks=kept))


def trust_hosts(store: str | Path, hosts: Sequence[str], *, withdraw: bool = False) -> list[str]:
    """Declare that these hosts are in no ring, or take that back. Returns all trusted hosts."""
    with open_store(Path(store)) as opened:
        ledger = read_ledger(opened)
        if withdraw:
            _require(hosts, ledger.trusted["host"], "There is no trusted host")
            trusted = set(ledger.trusted["host"]) - set(hosts)
        else:
            log = votes_of(opened, latest_settings(opened), None, silent)
            _require(hosts, log.hosts["host"], "The store has no host")
            trusted = {*ledger.trusted["host"], *hosts}
        table = pl.DataFrame({"host": sorted(trusted)}, ledger.trusted.schema)
        write_ledger(opened, replace(ledger, trusted=table))
    return sorted(trusted)


def spot_check_status(store: str | Path) -> tuple[SpotChecks | None, list[str]]:
    """The state of spot checks, or None before the first, and the trusted hosts."""
    ledger = read_store(Path(store), read_ledger)
    return audit.summarise_checks(ledger), ledger.trusted["host"].to_list()


def _require(ids: Sequence[str], known: pl.Series, complaint: str) -> None:
    if missing := [name for name in ids if name not in known]:
        raise InputError(f"{complaint} {missing[0]!r}. Check the id; nothing was changed.")
