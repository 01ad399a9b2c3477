"""A copy of a run's outcome that can be shared, made before any writer sees it.

Every text from the log is keyed, and every sentence that might quote one is replaced. The rows
are renumbered too, since their order follows the ids.
"""

import hmac
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import overload

import numpy as np
import polars as pl
from msgspec.structs import replace

from votesift.report.periods import WEEK, start_of_period
from votesift.report.traits import HOST_TRAITS
from votesift.tables.checks import SpotChecks
from votesift.tables.findings import (
    Answers,
    Assessment,
    Findings,
    GroupKind,
    GroupWorkunits,
    HostFindings,
    OutvotedVotes,
    WorkunitFindings,
)
from votesift.tables.runs import Bans, Change, Concern, RunInfo, SourceInfo, Standing
from votesift.tables.sources import Reading
from votesift.tables.votes import Builds, Hosts, VoteLog, Votes, Workunits

_DIGITS = 14  # 56 bits: among a million hosts, the chance that two collide is 1 in 140,000
_CAUSES: dict[GroupKind, str] = {
    "ring": "returns the same wrong results",
    "suspect": "shows signs of acting together, but not enough to confirm a ring",
    "shared_fault": "A common trait or a constant output explains how its hosts go wrong.",
}
_WITHHELD = "The text of this {} is withheld, since it may quote the log."
_NO_NOTE = "The note is withheld."
_REASONS = {
    "colluding": "in a confirmed ring",
    "suspect": "some evidence, not enough",
    "shared_fault": "part of a shared fault",
    "faulty": "often wrong, on its own",
    "honest": "no sign of trouble",
    "unknown": "too few compared votes",
}


class _Key:
    """Turns text into pseudonyms that only the holder of the secret can repeat."""

    def __init__(self, secret: str | None) -> None:
        self._secret = secrets.token_bytes(32) if secret is None else secret.encode()

    def name(self, kind: str, text: str) -> str:
        return f"{kind}-{self._digest(f'{kind}:{text}').hex()[:_DIGITS]}"

    def names(self, kind: str, texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(self.name(kind, text) for text in texts))

    def column(self, column: str, kind: str | None = None) -> pl.Expr:
        """A keyed column. In a lazy table, only the rows that get collected are keyed."""

        def keyed(texts: pl.Series) -> pl.Series:
            known = texts.drop_nulls().unique()
            names = pl.Series([self.name(kind or column, text) for text in known], dtype=pl.String)
            return texts.replace(known, names)

        return pl.col(column).map_batches(keyed, pl.String, is_elementwise=True)

    def shuffled(self, count: int) -> pl.Series:
        generator = np.random.default_rng(list(self._digest("order")))
        return pl.Series(generator.permutation(count), dtype=pl.UInt32)

    def _digest(self, text: str) -> bytes:
        return hmac.digest(self._secret, text.encode(), "sha256")


def pseudonymise(
    log: VoteLog, findings: Findings, run: RunInfo, secret: str | None = None
) -> tuple[VoteLog, Findings, RunInfo]:
    """The same outcome under pseudonyms. Without a secret, nobody can trace them back."""
    key = _Key(secret)
    names = log.hosts.select(key.column("host")).to_series()
    host_ix = _renumbered("host_ix", names.arg_sort().arg_sort())
    workunit_ix = _renumbered("workunit_ix", key.shuffled(log.counts.workunits))
    return (
        _hide_log(log, key, host_ix, workunit_ix),
        _hide_findings(findings, key, host_ix, workunit_ix),
        _hide_run(run, key, findings.assessment.notes),
    )


def _renumbered(column: str, new_numbers: pl.Series) -> pl.Expr:
    return pl.col(column).map_batches(new_numbers.gather, pl.UInt32, is_elementwise=True)


def _hide_log(log: VoteLog, key: _Key, host_ix: pl.Expr, workunit_ix: pl.Expr) -> VoteLog:
    week = start_of_period(pl.col("second"), WEEK).clip(lower_bound=0)
    votes = log.votes.with_columns(
        host_ix,
        workunit_ix,
        week,
        digest=None,
        sent=None,
        cpu_time=None,
        elapsed_time=None,
        granted_credit=None,
    )
    workunits = log.workunits.with_columns(workunit_ix, name=None).sort("workunit_ix")
    hosts = log.hosts.with_columns(
        host_ix, *map(key.column, ("host", *HOST_TRAITS)), max_results_day=None
    )
    builds = log.builds.with_columns(map(key.column, ("app", "app_version", "platform")))
    return VoteLog(
        votes=Votes.cast(votes.sort("workunit_ix", "host_ix").with_columns(key.column("result"))),
        workunits=Workunits.cast(workunits.with_columns(key.column("workunit"))),
        hosts=Hosts.cast(hosts.sort("host_ix")),
        builds=Builds.cast(builds),
        counts=replace(
            log.counts,
            since=_monday(log.counts.since),
            until=_monday(log.counts.until),
            app=log.counts.app and key.name("app", log.counts.app),
        ),
    )


def _hide_findings(
    findings: Findings, key: _Key, host_ix: pl.Expr, workunit_ix: pl.Expr
) -> Findings:
    hosts = findings.hosts.with_columns(
        host_ix,
        key.column("host"),
        reason=pl.col("verdict").cast(pl.String).replace_strict(_REASONS),
    )
    workunits = findings.workunits.with_columns(
        workunit_ix,
        key.column("workunit"),
        key.column("accepted_result", "result"),
        key.column("likely_result", "result"),
        key.column("likely_host", "host"),
        reason=pl.when(pl.col("ring").is_null())
        .then(pl.lit("weakly supported"))
        .otherwise(pl.lit("carried by a group")),
    )
    of_groups = findings.group_workunits.with_columns(workunit_ix)
    answers = findings.answers
    if answers is not None:
        keyed = answers.with_columns(workunit_ix, key.column("workunit"), key.column("result"))
        answers = Answers.cast(keyed.sort("workunit"))
    return Findings(
        hosts=HostFindings.cast(hosts.sort("host_ix")),
        workunits=WorkunitFindings.cast(workunits.sort(-pl.col("p_wrong"), "workunit")),
        group_workunits=GroupWorkunits.cast(of_groups.sort("ring", "workunit_ix")),
        assessment=_hide_assessment(findings.assessment, key),
        answers=answers,
        outvoted=OutvotedVotes.cast(
            findings.outvoted.with_columns(workunit_ix, host_ix).sort(pl.all())
        ),
    )


def _hide_assessment(assessment: Assessment, key: _Key) -> Assessment:
    groups = tuple(
        replace(
            group,
            cause=_CAUSES[group.kind],
            apps=key.names("app", group.apps),
            ban_withheld=group.ban_withheld and _WITHHELD.format("reason"),
            active_from=_monday(group.active_from),
            active_until=_monday(group.active_until),
        )
        for group in assessment.groups
    )
    concerns = (_WITHHELD.format("concern"),) * len(assessment.concerns)
    return replace(assessment, groups=groups, notes=(), concerns=concerns)


def _hide_run(run: RunInfo, key: _Key, other_notes: tuple[str, ...]) -> RunInfo:
    sources = tuple(
        SourceInfo(
            name=f"source {number}",
            checksum=None,
            reading=Reading(source.reading.format, source.reading.rows, source.reading.rejected),
        )
        for number, source in enumerate(run.sources, 1)
    )
    has_notes = other_notes or run.notes or any(source.reading.notes for source in run.sources)
    withheld = "The run's notes are withheld, since they may quote the log."
    changes = run.changes and tuple(_hide_change(change, key) for change in run.changes)
    return RunInfo(
        version=run.version,
        started=_monday(run.started),
        settings={name: n for name, n in run.settings.items() if isinstance(n, int | float)},
        inputs=tuple(f"input {number + 1}" for number in range(len(run.inputs))),
        sources=sources,
        changes=changes,
        notes=(withheld,) if has_notes else (),
        spot_checks=run.spot_checks and _hide_spot_checks(run.spot_checks),
        standings=tuple(_hide_standing(it, key) for it in run.standings),
        concerns=tuple(
            Concern(it.id, _WITHHELD.format("concern"), it.acknowledged and _NO_NOTE)
            for it in run.concerns
        ),
        news=(_WITHHELD.format("news"),) * len(run.news),
        bans=Bans(
            outside={key.name("host", host): p for host, p in run.bans.outside.items()},
            spared={key.name("host", host): why for host, why in run.bans.spared.items()},
            released=key.names("host", run.bans.released),
        ),
        repairs=run.repairs,
        project=run.project,
    )


def _hide_spot_checks(checks: SpotChecks) -> SpotChecks:
    course = tuple(replace(plan, made=_monday(plan.made)) for plan in checks.course)
    return replace(checks, course=course)


def _hide_change(change: Change, key: _Key) -> Change:
    return Change(
        ring=change.ring,
        status=change.status,
        joined=key.names("host", change.joined),
        left=key.names("host", change.left),
        acknowledged=change.acknowledged and _NO_NOTE,
    )


def _hide_standing(standing: Standing, key: _Key) -> Standing:
    times = ("first_reported", "noted", "active_from", "active_until")
    return replace(
        standing,
        hosts=key.names("host", standing.hosts),
        joined=key.names("host", standing.joined),
        apps=key.names("app", standing.apps),
        note=standing.note and _NO_NOTE,
        **{name: _monday(getattr(standing, name)) for name in times},
    )


@overload
def _monday(time: datetime) -> datetime: ...
@overload
def _monday(time: datetime | None) -> datetime | None: ...
def _monday(time: datetime | None) -> datetime | None:
    if time is None:
        return None
    midnight = time.replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight - timedelta(days=time.weekday())
