"""A run's findings beside all that the store remembers."""

from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from votesift.aggregate import find_merges
from votesift.aggregate.result_column import result_flaw
from votesift.audit.repairs import count_repairs, open_repairs, with_due
from votesift.report.rows import PROBABLY_WRONG, workunit_rows
from votesift.store import Store
from votesift.tables.findings import Findings
from votesift.tables.runs import RunInfo
from votesift.tables.votes import VoteLog
from votesift.workflow.accusations import Accusations
from votesift.workflow.appeals import appeals
from votesift.workflow.concerns import name_concerns, subject_of, unreliable_checkers, unused_input
from votesift.workflow.history import History
from votesift.workflow.ledger import read_ledger, write_ledger
from votesift.workflow.told import Members, told_under


@dataclass(frozen=True)
class Review:
    run: RunInfo
    told: Members  # once the operator has had this run's answer
    to_resubmit: pl.DataFrame


def review(
    store: Store, view: str, log: VoteLog, findings: Findings, run: RunInfo, *, remember: bool
) -> Review:
    """With `remember`, the store keeps the accusations, groups and repairs. News is not used up."""
    merges = find_merges(store.host_records()) if store.disk.durable else {}
    appealed = appeals(store, merges)
    history = History(store, log.counts, findings, merges, appealed)
    accused = Accusations(store, log, findings, merges, appealed)
    ledger = read_ledger(store)
    texts = (
        *findings.assessment.concerns,
        *accused.concerns,
        *unreliable_checkers(ledger, log, findings),
        *unused_input(store, log.counts),
    )
    concerns = name_concerns(store, texts, remember=remember)

    if findings.assessment.method == "model" and not result_flaw(log):
        wrong = workunit_rows(log, findings).filter(PROBABLY_WRONG)
        ledger = with_due(ledger, log, wrong, history.partly_seen)
    if remember and store.disk.durable:
        history.keep()
        accused.keep()
        write_ledger(store, ledger)

    before, own_view = told_under(store, view, merges)
    changes, told = history.changes(before or {}, own_view=own_view)
    once = {it.id: it.text for it in concerns if it.acknowledged is None}
    once |= {subject_of(text): text for text in accused.news}
    run = replace(
        run,
        changes=None if before is None else changes,
        standings=history.standings(),
        concerns=concerns,
        news=tuple(text for key, text in once.items() if key not in (before or {})),
        notes=(*run.notes, *accused.news),
        bans=accused.bans,
        repairs=count_repairs(ledger) if store.disk.durable else None,
        project=store.manifest.project,
    )
    return Review(run, told | {key: set() for key in once}, open_repairs(ledger))
