"""Votes and findings for a store as it is: from its cache, or worked out and cached."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path

import msgspec
from msgspec.structs import replace

from votesift.aggregate import Selection, load_votes
from votesift.audit import checked_groups, summarise_checks
from votesift.detect.findings.threshold import at_threshold
from votesift.store import Store, open_store, read_store
from votesift.store.store import cache_key
from votesift.tables.findings import DetectSettings, Findings
from votesift.tables.runs import FlatSettings, RunInfo, SourceInfo
from votesift.tables.votes import VoteLog
from votesift.workflow.cache import load_findings, save_findings
from votesift.workflow.copies import close_copies
from votesift.workflow.ledger import read_ledger
from votesift.workflow.naming import with_stable_ids
from votesift.workflow.progress import COMPILING, Progress, silent
from votesift.workflow.review import review
from votesift.workflow.stored_votes import selected_votes, votes_key
lazy from votesift.detect import is_compiled, warm_up, weigh

_INTERNAL = {"cursor": None, "project": None}  # of a reading: no business of a report


class Settings(msgspec.Struct, frozen=True):
    """All that decides the findings, beside the store's content."""

    selection: Selection = msgspec.field(default_factory=Selection)
    detection: DetectSettings = DetectSettings()


@dataclass(frozen=True)
class Analysis:
    """`log` reads from the store's cache, which outlives the next change to the store."""

    log: VoteLog
    findings: Findings
    run: RunInfo


def analyse(store: str | Path, *, progress: Progress = silent) -> Analysis:
    """The store's votes and findings under its latest settings.

    While the cache is good this writes nothing, and works beside a run that has the store locked.
    """
    if cached := read_store(Path(store), _cached_analysis):
        return cached
    with open_store(Path(store)) as opened:
        return analyse_store(opened, progress=progress)


def analyse_store(
    store: Store,
    settings: Settings | None = None,
    *,
    cluster: Executor | None = None,
    progress: Progress = silent,
) -> Analysis:
    """As `analyse`, for a store that is open. Settings that are given become its latest."""
    settings = settings or latest_settings(store)
    log, findings = audit_store(store, settings, cluster, progress)
    return _described(store, settings, log, findings)


def audit_store(
    store: Store, settings: Settings, cluster: Executor | None, progress: Progress
) -> tuple[VoteLog, Findings]:
    close_copies(store)
    key, fit_key = _findings_key(store, settings), _fit_key(store, settings)
    fitted = store.cached("fit", fit_key)
    with ThreadPoolExecutor(1) as aside:
        if not fitted:
            aside.submit(_load_detection)
        log = votes_of(store, settings, cluster, progress)
    if folder := store.cached("findings", key):
        return log, load_findings(folder)
    if fitted:
        weighed = load_findings(fitted)
    else:
        progress("Looking for rings" if is_compiled() else COMPILING)
        ledger = read_ledger(store)
        trusted = log.hosts.join(ledger.trusted, "host")["host_ix"].to_list()
        weighed = weigh(log, settings.detection.method, checked_groups(log, ledger.checks), trusted)
    findings = at_threshold(weighed, settings.detection.threshold)
    if store.disk.durable:
        findings = with_stable_ids(store, findings)
        with store.caching("findings", key) as folder:
            save_findings(findings, folder)
        if not fitted:
            with store.caching("fit", fit_key) as folder:
                save_findings(weighed, folder)
    return log, findings


def votes_of(
    store: Store, settings: Settings, cluster: Executor | None, progress: Progress
) -> VoteLog:
    """The votes that the settings select. The settings become the store's latest."""
    store.manifest.settings = msgspec.to_builtins(settings)
    return selected_votes(store, settings.selection, cluster, progress)


def _load_detection() -> None:
    """This takes most of a second, which can pass while the votes are derived."""
    warm_up()


def latest_settings(store: Store) -> Settings:
    return msgspec.convert(store.manifest.settings, Settings)


def flatten(*groups: object) -> FlatSettings:
    """The fields of several groups of settings in one mapping, as JSON would spell them."""
    decoded = (msgspec.json.decode(msgspec.json.encode(group)) for group in groups)
    return {name: value for group in decoded for name, value in group.items()}


@cache
def version() -> str:
    return metadata.version("votesift")


def _cached_analysis(store: Store) -> Analysis | None:
    settings = latest_settings(store)
    found = store.cached("findings", _findings_key(store, settings))
    if not found or not (votes := store.cached("votes", votes_key(store, settings.selection))):
        return None
    return _described(store, settings, load_votes(votes), load_findings(found))


def _fit_key(store: Store, settings: Settings) -> str:
    votes = votes_key(store, settings.selection)
    return cache_key(votes, settings.detection.method, store.evidence_key())


def _findings_key(store: Store, settings: Settings) -> str:
    return cache_key(_fit_key(store, settings), settings.detection.threshold)


def _described(store: Store, settings: Settings, log: VoteLog, findings: Findings) -> Analysis:
    seen = review(
        store, cache_key(settings), log, findings, describe(store, settings), remember=False
    )
    return Analysis(log, findings, seen.run)


def describe(store: Store, settings: Settings) -> RunInfo:
    manifest = store.manifest
    return RunInfo(
        version=version(),
        started=datetime.now(UTC),
        settings=flatten(settings.selection, settings.detection),
        inputs=next((run.inputs for run in reversed(manifest.runs) if run.inputs), ()),
        sources=tuple(
            SourceInfo(source.name, source.checksum, replace(source.reading, **_INTERNAL))
            for source in manifest.sources.values()
        ),
        notes=tuple(store.notes),
        spot_checks=summarise_checks(read_ledger(store)),
        store=os.path.relpath(store.disk.root) if store.disk.durable else None,
    )
