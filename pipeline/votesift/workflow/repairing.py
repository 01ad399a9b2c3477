"""The files that put things right after a finding: new workunits, and credit."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from votesift import files
from votesift.audit import Ledger
from votesift.audit.repairs import count_repairs, open_repairs
from votesift.errors import SettingsError
from votesift.report.create_work import Job, Refusal, make_job, write_jobs
from votesift.report.credit import Credit, write_credit
from votesift.store import Store, open_store
from votesift.store.store import cache_key
from votesift.tables.checks import Copies
from votesift.tables.runs import Repairs
from votesift.tables.votes import VoteLog
from votesift.workflow.analysis import audit_store, describe, latest_settings
from votesift.workflow.ledger import read_ledger, write_ledger
from votesift.workflow.progress import Progress, silent
from votesift.workflow.review import review
from votesift.workflow.stored_votes import rows_about


@dataclass(frozen=True)
class Repair:
    """What was written."""

    repairs: int  # jobs for wrong results
    checks: int  # jobs for planned spot checks
    refused: dict[str, int]  # workunits that got no job, by the reason
    deleted_inputs: int  # files that are probably gone
    credit: Credit | None  # None where the log gives none
    progress: Repairs | None


def repair(
    store: str | Path,
    out: str | Path,
    *,
    target_user: int | None = None,
    app_names: Mapping[str, str] = {},
    progress: Progress = silent,
) -> Repair:
    """Write into `out` a copy of each wrong or planned workunit that the project does not yet have.

    `target_user` aims them at one account. `app_names` stands in for the app table.
    """
    if target_user is not None and target_user < 1:
        raise SettingsError("--target-user is the id of a BOINC account, from 1.")
    with open_store(Path(store)) as opened, files.output_folder(Path(out), "repair") as folder:
        settings = latest_settings(opened)
        log, findings = audit_store(opened, settings, None, progress)
        run = review(
            opened, cache_key(settings), log, findings, describe(opened, settings), remember=True
        ).run
        progress("Writing the repairs")
        ledger = read_ledger(opened)
        wanted = _wanted(ledger)
        names = dict(opened.scan("apps").select("app", "name").drop_nulls().collect().rows())
        jobs: list[Job] = []
        refused: dict[str, str] = {}
        for terms in _terms(opened, wanted).iter_rows(named=True):
            try:
                jobs.append(make_job(terms, names | dict(app_names), target_user))
            except Refusal as refusal:
                refused[terms["workunit"]] = str(refusal)
        deleted = write_jobs(jobs, refused, folder)
        ledger = _with_copies(ledger, log, jobs, target_user)
        write_ledger(opened, ledger)
        credit = write_credit(log, findings, run, folder)
    wrong = set(wanted.filter("wrong")["workunit"])
    repairs = sum(job.original in wrong for job in jobs)
    reasons = dict(Counter(refused.values()))
    return Repair(repairs, len(jobs) - repairs, reasons, deleted, credit, count_repairs(ledger))


def _wanted(ledger: Ledger) -> pl.DataFrame:
    """Each `workunit`, whether it is `wrong`, and the `number` of its copy.

    A copy that was written and has not been seen keeps its number, and so its name. BOINC refuses
    a name twice, so the script can be run again.
    """
    pending = ledger.planned.drop_nulls("plan").join(ledger.checks, "workunit", "anti")
    both = [
        table.select("workunit", wrong=wrong)
        for table, wrong in ((open_repairs(ledger), True), (pending, False))
    ]
    wanted = pl.concat(both).unique("workunit", keep="first", maintain_order=True)
    taken = ledger.copies.filter(pl.col("state").is_in(["running", "done"]))
    spoiled = ledger.copies.filter(state="spoiled").group_by("workunit").len("number")
    wanted = wanted.join(taken, "workunit", "anti", maintain_order="left")
    wanted = wanted.join(spoiled, "workunit", "left", maintain_order="left")
    return wanted.with_columns(pl.col("number").fill_null(0) + 1)


def _terms(store: Store, wanted: pl.DataFrame) -> pl.DataFrame:
    rows = rows_about(store, "workunits", wanted["workunit"]).sort("changed")
    latest = rows.group_by("workunit").agg(pl.all().last(ignore_nulls=True)).collect()
    return wanted.join(latest, "workunit", "left", maintain_order="left")


def _with_copies(ledger: Ledger, log: VoteLog, jobs: list[Job], target_user: int | None) -> Ledger:
    strict = set(log.builds.filter(~pl.col("tolerant").fill_null(False))["app_id"])
    target = None if target_user is None else str(target_user)
    rows = [(job.name, job.original, None, target, job.app_id in strict, "written") for job in jobs]
    written = pl.DataFrame(rows, Copies.create_empty().schema, orient="row")
    copies = pl.concat([ledger.copies.join(written, "name", "anti"), written])
    return replace(ledger, copies=copies.sort("name"))
