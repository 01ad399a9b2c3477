"""A whole audit, and each of its stages alone. A stage runs those before it if they are stale."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import msgspec

from votesift import files
from votesift.aggregate import Selection, count_pairs
from votesift.errors import OutputError, SettingsError
from votesift.ingest import Discovery, ReadOptions, read_project_settings
from votesift.report import ReportOptions, Summary, write_outputs
from votesift.report.outputs import MAIN_OUTPUTS, OTHER_OUTPUTS
from votesift.store import Intake, Store, add_sources, commit, open_store, temporary_store
from votesift.store.manifest import is_store
from votesift.store.store import cache_key
from votesift.tables.findings import DetectSettings, Findings
from votesift.tables.runs import Change, RunRecord
from votesift.tables.votes import VoteLog
from votesift.workflow.analysis import (
    Analysis,
    Settings,
    analyse_store,
    audit_store,
    describe,
    flatten,
    latest_settings,
    version,
    votes_of,
)
from votesift.workflow.cluster import connect
from votesift.workflow.inputs import Inputs, find_sources, printable
from votesift.workflow.progress import FINISHED, Progress, silent
from votesift.workflow.review import review
from votesift.workflow.stored_votes import votes_key
from votesift.workflow.told import remember_told

_SUSPECT_GROUP = "S"  # how its id starts
_OUTPUT_KIND = "report"
_READ, _SELECT, _DETECT, _REPORT = ReadOptions(), Selection(), DetectSettings(), ReportOptions()


@dataclass(frozen=True)
class Outcome:
    """What a run found, and what a scheduler needs to know of it."""

    summary: Summary
    intake: Intake
    last_arrival: datetime | None  # when the store last gained a vote
    silence: str | None  # the alarm, if that is too long ago

    @property
    def unacknowledged(self) -> list[str]:
        """The ids of the rings, shared faults and concerns that raise an alarm.

        A group that has left the window does so too, but not under --app or --until.
        """
        summary = self.summary
        nightly = summary.ingest.app is None and summary.ingest.until is None
        return [
            it.ring
            for it in summary.standings
            if it.kind != "suspect" and it.state != "acknowledged" and (nightly or not it.outside)
        ] + [it.id for it in summary.concerns if it.acknowledged is None]

    @property
    def has_news(self) -> bool:
        """Whether the operator has not yet been told something, or the log could show nothing."""
        summary = self.summary
        if summary.result_flaw or summary.first_told:
            return True
        if summary.changes is None:
            return bool(summary.groups)
        return any(map(_is_news, summary.changes))


def _is_news(change: Change) -> bool:
    if change.ring.startswith(_SUSPECT_GROUP):
        return change.status in ("new", "reclassified")
    grown = bool(change.joined) and not change.acknowledged
    return grown or change.status in ("new", "gone", "reclassified", "active_again")


def run(
    inputs: Inputs,
    out: str | Path,
    *,
    store: str | Path | None = None,
    read_options: ReadOptions = _READ,
    selection: Selection = _SELECT,
    detection: DetectSettings = _DETECT,
    report_options: ReportOptions = _REPORT,
    alarm_after: timedelta | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    tell: Callable[[Outcome], None] = lambda _: None,
) -> Outcome:
    """Read what is new in `inputs`, audit all votes, and write the outputs into `out`.

    Without `store`, nothing else is kept. With it, the store changes only if the run succeeds.
    Its news counts as told once `tell` has returned.
    """
    started = datetime.now(UTC)
    if store is None:
        _refuse_without_store(inputs, alarm_after, scheduler)
    _check_out(Path(out), store, report_options)
    discovery = find_sources(inputs, read_options, store)
    opening = temporary_store() if store is None else open_store(Path(store), create=bool(inputs))
    with opening as opened, connect(scheduler) as cluster:
        intake = _read(opened, discovery, read_options, cluster, progress)
        if silence := _silence(opened, alarm_after):
            opened.notes.append(silence)
        settings = Settings(selection, detection)
        log, findings = audit_store(opened, settings, cluster, progress)
        record = RunRecord(
            command="run",
            version=version(),
            started=started,
            settings=flatten(selection, detection, read_options),
            inputs=printable(inputs),
            last_source=opened.manifest.last_source,
            rows_read=intake.rows_read,
        )
        with _report(opened, log, findings, record, Path(out), report_options, progress) as summary:
            outcome = Outcome(summary, intake, opened.manifest.last_arrival, silence)
            tell(outcome)
    return outcome


def ingest(
    inputs: Inputs,
    store: str | Path,
    options: ReadOptions = _READ,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Intake:
    """Read what is new in `inputs` into a store, which is made if need be."""
    started = datetime.now(UTC)
    discovery = find_sources(inputs, options, store)
    with open_store(Path(store), create=True) as opened, connect(scheduler) as cluster:
        intake = _read(opened, discovery, options, cluster, progress)
        record = RunRecord(
            command="ingest",
            version=version(),
            started=started,
            settings=flatten(options),
            inputs=printable(inputs),
            last_source=opened.manifest.last_source,
            rows_read=intake.rows_read,
        )
        opened.manifest.runs.append(record)
    return intake


def aggregate(
    store: str | Path,
    selection: Selection = _SELECT,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> VoteLog:
    """Derive the selected votes. Later stages keep to this selection."""
    with open_store(Path(store)) as opened, connect(scheduler) as cluster:
        settings = Settings(selection, latest_settings(opened).detection)
        return votes_of(opened, settings, cluster, progress)


def pairs(store: str | Path, *, progress: Progress = silent) -> Path:
    """The Parquet file, in the store's cache, with the counts of every pair of hosts that met."""
    with open_store(Path(store)) as opened:
        settings = latest_settings(opened)
        key = votes_key(opened, settings.selection)
        if (folder := opened.cached("pairs", key)) is None:
            log = votes_of(opened, settings, None, progress)
            progress("Counting pairs")
            with opened.caching("pairs", key) as folder:
                count_pairs(log).sink_parquet(folder / "pairs.parquet")
    return folder / "pairs.parquet"


def detect(
    store: str | Path, settings: DetectSettings = _DETECT, *, progress: Progress = silent
) -> Analysis:
    """Find rings among the votes that were last selected. Later stages keep to these settings."""
    with open_store(Path(store)) as opened:
        chosen = Settings(latest_settings(opened).selection, settings)
        return analyse_store(opened, chosen, progress=progress)


def report(
    store: str | Path,
    out: str | Path,
    options: ReportOptions = _REPORT,
    *,
    progress: Progress = silent,
    tell: Callable[[Summary], None] = lambda _: None,
) -> Summary:
    """Write the outputs for the store's findings, under its latest settings."""
    _check_out(Path(out), store, options)
    with open_store(Path(store)) as opened:
        settings = latest_settings(opened)
        log, findings = audit_store(opened, settings, None, progress)
        run, last_source = describe(opened, settings), opened.manifest.last_source
        record = RunRecord(
            "report", run.version, run.started, run.settings, run.inputs, last_source
        )
        with _report(opened, log, findings, record, Path(out), options, progress) as summary:
            tell(summary)
    return summary


def _read(
    store: Store,
    discovery: Discovery,
    options: ReadOptions,
    cluster: Executor | None,
    progress: Progress,
) -> Intake:
    reading = partial(progress, "Reading logs")
    intake = add_sources(store, discovery.sources, options, cluster=cluster, progress=reading)
    intake.notes[:0] = discovery.notes
    store.notes += intake.notes
    manifest = store.manifest
    still = {
        it: why
        for it, why in manifest.skipped.items()
        if it not in manifest.seen and Path(it).exists()
    }
    manifest.skipped = still | discovery.skipped
    intake.notes += [
        f"{name} may be a log, and was not read: {why}" for name, why in discovery.skipped.items()
    ]
    if discovery.config:
        manifest.project = read_project_settings(discovery.config) or manifest.project
    return intake


@contextmanager
def _report(
    store: Store,
    log: VoteLog,
    findings: Findings,
    record: RunRecord,
    out: Path,
    options: ReportOptions,
    progress: Progress,
) -> Iterator[Summary]:
    """Write the outputs and commit. Only if the block ends well does the news count as told."""
    progress("Writing the report")
    settings = latest_settings(store)
    run = msgspec.structs.replace(
        describe(store, settings),
        started=record.started,
        settings=record.settings,
        inputs=record.inputs,
    )
    seen = review(store, cache_key(settings), log, findings, run, remember=True)
    with files.output_folder(out, _OUTPUT_KIND) as staging:
        summary = write_outputs(log, findings, seen.run, staging, options, seen.to_resubmit)
    groups = tuple(group.id for group in findings.assessment.groups)
    store.manifest.runs.append(
        msgspec.structs.replace(record, votes=log.counts.votes, groups=groups)
    )
    if store.disk.durable:
        commit(store)
    progress(FINISHED)
    yield summary
    if store.disk.durable:
        remember_told(store, cache_key(settings), seen.told)


def _refuse_without_store(
    inputs: Inputs, alarm_after: timedelta | None, scheduler: str | None
) -> None:
    if not inputs:
        raise SettingsError("Nothing to audit. Give a file, a folder or a database, or a --store.")
    if alarm_after is not None:
        raise SettingsError("--alarm-after needs a --store, which remembers when votes arrived.")
    if scheduler is not None:
        raise SettingsError("--scheduler needs a --store, on storage that the workers share.")


def _check_out(out: Path, store: str | Path | None, options: ReportOptions) -> None:
    """Refuse now what would otherwise fail after all the work."""
    own = None if store is None else Path(store).resolve()
    for folder in (out.resolve(), *out.resolve().parents):
        if folder == own or is_store(folder):
            raise SettingsError(
                f"--out is in the same folder as a store, {folder}. Give each its own."
            )
    files.refuse_foreign(out, _OUTPUT_KIND, MAIN_OUTPUTS)
    if options.pseudonymise:
        try:
            files.refuse_foreign(out, _OUTPUT_KIND, OTHER_OUTPUTS)
        except OutputError as kept:
            raise OutputError(f"{kept} It may hold real ids, beside a report to share.") from None


def _silence(store: Store, limit: timedelta | None) -> str | None:
    arrival = store.manifest.last_arrival
    if limit is None or arrival is None or datetime.now(UTC) - arrival <= limit:
        return None
    return (
        f"No new votes have arrived since {arrival:%Y-%m-%d %H:%M} UTC. Check that the logs are "
        "still being written, and that the inputs still point to them."
    )
