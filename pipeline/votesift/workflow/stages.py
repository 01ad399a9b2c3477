"""A whole audit, and each of its stages alone. A stage runs those before it if they are stale."""

from concurrent.futures import Executor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import msgspec

from votesift import files
from votesift.aggregate import Selection, count_pairs
from votesift.errors import OutputError, SettingsError
from votesift.ingest import Discovery, ReadOptions
from votesift.report import ReportOptions, Summary, write_outputs
from votesift.report.outputs import MAIN_OUTPUTS, OTHER_OUTPUTS
from votesift.store import Intake, Store, add_sources, open_store, temporary_store
from votesift.store.manifest import is_store
from votesift.store.store import cache_key
from votesift.tables.findings import DetectSettings
from votesift.tables.runs import RunRecord
from votesift.tables.votes import VoteLog
from votesift.workflow.analysis import (
    Analysis,
    Settings,
    analyse_store,
    flatten,
    latest_settings,
    version,
    votes_of,
)
from votesift.workflow.cluster import connect
from votesift.workflow.history import remember_accused, remember_report
from votesift.workflow.inputs import Inputs, find_sources, printable
from votesift.workflow.progress import Progress, silent
from votesift.workflow.stored_votes import votes_key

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
        """The ids of the rings and shared faults that raise an alarm."""
        groups = self.summary.rings + self.summary.shared_faults
        return [group.id for group in groups if group.acknowledged is None]

    @property
    def has_news(self) -> bool:
        """Whether a ring or a shared fault is new, has grown or has gone, or none could show."""
        if self.summary.result_flaw:
            return True
        if self.summary.changes is None:
            return bool(self.unacknowledged)
        return any(
            change.status in ("new", "gone") or (change.joined and not change.acknowledged)
            for change in self.summary.changes
            if not change.ring.startswith(_SUSPECT_GROUP)
        )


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
) -> Outcome:
    """Read what is new in `inputs`, audit all votes, and write the outputs into `out`.

    Without `store`, nothing else is kept. With it, the store changes only if the run succeeds.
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
        analysis = analyse_store(opened, settings, cluster=cluster, progress=progress)
        record = RunRecord(
            command="run",
            version=version(),
            started=started,
            settings=analysis.run.settings | flatten(read_options),
            inputs=printable(inputs),
            last_source=opened.manifest.last_source,
            rows_read=intake.rows_read,
        )
        summary = _report(opened, analysis, record, Path(out), report_options, progress)
    return Outcome(summary, intake, opened.manifest.last_arrival, silence)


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
) -> Summary:
    """Write the outputs for the store's findings, under its latest settings."""
    _check_out(Path(out), store, options)
    with open_store(Path(store)) as opened:
        analysis = analyse_store(opened, progress=progress)
        run = analysis.run
        last_source = opened.manifest.last_source
        record = RunRecord(
            "report", run.version, run.started, run.settings, run.inputs, last_source
        )
        return _report(opened, analysis, record, Path(out), options, progress)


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
    return intake


def _report(
    store: Store,
    analysis: Analysis,
    record: RunRecord,
    out: Path,
    options: ReportOptions,
    progress: Progress,
) -> Summary:
    """The outputs appear before the store commits, so a crash can repeat news but not lose it."""
    progress("Writing the report")
    run = msgspec.structs.replace(
        analysis.run, started=record.started, settings=record.settings, inputs=record.inputs
    )
    accused: list[str] = []
    if store.disk.durable:
        accused = remember_accused(store, analysis.findings)
        remember_report(store, cache_key(latest_settings(store)), analysis.findings)
    with files.output_folder(out, _OUTPUT_KIND) as staging:
        summary = write_outputs(analysis.log, analysis.findings, run, staging, options, accused)
    groups = tuple(group.id for group in analysis.findings.assessment.groups)
    votes = analysis.log.counts.votes
    store.manifest.runs.append(msgspec.structs.replace(record, votes=votes, groups=groups))
    return summary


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
