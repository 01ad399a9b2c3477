"""The two methods, each from a log to its findings."""

from collections.abc import Sequence
from dataclasses import replace

import dataframely as dy
import msgspec
import numpy as np
import polars as pl

from votesift.aggregate.result_column import result_flaw
from votesift.detect.data.votes import VoteData, read_votes
from votesift.detect.explain import explain_log
from votesift.detect.findings.blind_spots import count_blind_spots
from votesift.detect.findings.hosts import judge_hosts
from votesift.detect.findings.workunits import doubt_results_of, find_doubts
from votesift.detect.pools import audit_apart
from votesift.detect.search.coincidence import paper_clusters
from votesift.detect.thresholds import UNDECIDED
from votesift.errors import SettingsError
from votesift.tables.findings import (
    Assessment,
    DetectSettings,
    Findings,
    Group,
    GroupWorkunits,
    HostFindings,
    WorkunitFindings,
)
from votesift.tables.votes import CheckedGroups, VoteLog

_DEFAULTS = DetectSettings()
_LARGE_SHARE = 0.2  # of the votes
_LEAST_BELYING, _MOST_TRUSTED_LOSSES = 4, 0.15


def detect(
    log: VoteLog,
    settings: DetectSettings = _DEFAULTS,
    checks: dy.DataFrame[CheckedGroups] | None = None,
    trusted: Sequence[int] = (),
) -> Findings:
    """Judge every host and accepted result. `trusted` holds the `host_ix` of hosts in no ring."""
    if not 0.5 < settings.threshold <= 1:
        raise SettingsError("The threshold must be above 0.5 and at most 1; the default is 0.9.")
    data = read_votes(log, checks, trusted)
    if settings.method == "coincidence":
        return _by_coincidence(log, data, settings)
    few = data.answers.few_by_app[data.strata.app]
    if few.any() and not few.all():
        findings = audit_apart(
            log,
            checks,
            few[data.strata.of],
            lambda part, known: _by_model(part, read_votes(part, known, trusted), settings),
        )
    else:
        findings = _by_model(log, data, settings)

    # Trust in a cheat would clear its whole ring. It shows as losses that no ring accounts for.
    own_losses = pl.col("lost") - pl.col("outvoted")
    belied = findings.hosts.filter(
        data.trusted, own_losses > _LEAST_BELYING + _MOST_TRUSTED_LOSSES * pl.col("compared")
    )
    if belied.is_empty():
        return findings
    findings = detect(log, settings, checks, sorted({*trusted} - {*belied["host_ix"]}))
    notes = tuple(
        f"Host {host} is trusted, but it lost {lost:,} of {compared:,} compared votes and nothing "
        "bears it out, so it was judged like any other. Withdraw it with 'votesift audit trust'."
        for host, lost, compared in belied.select("host", "lost", "compared").iter_rows()
    )
    assessment = msgspec.structs.replace(
        findings.assessment, notes=findings.assessment.notes + notes
    )
    return replace(findings, assessment=assessment)


def _by_model(log: VoteLog, data: VoteData, settings: DetectSettings) -> Findings:
    explained = explain_log(log, data)
    judged = judge_hosts(data, explained, settings.threshold)
    doubts = find_doubts(log, data, explained.votes, judged.groups)
    if not 0.05 < data.unanimous.mean() < 1 and result_flaw(log):
        constant = {
            "verdict": pl.lit("unknown"),
            "reason": pl.lit("the log's results show nothing"),
        }
        judged = replace(judged, hosts=judged.hosts.with_columns(**constant))
    hosts = _host_table(
        log, data, judged.hosts.with_columns(outvoted=doubts.outvoted, paper_label=None)
    )
    wrong = doubts.workunits.filter(pl.col("p_wrong") >= 0.5)["ring"]
    groups = tuple(
        msgspec.structs.replace(group, wrong_results=int((wrong == group.id).sum()))
        for group, _ in judged.groups
    )
    accused = hosts.filter(verdict="colluding")
    settled = data.checked.any() or data.trusted.any()
    assessment = Assessment(
        method="model",
        threshold=settings.threshold,
        groups=groups,
        expected_false_accusations=round(float((1 - accused["p_colluding"].to_numpy()).sum()), 3),
        blind_spots=count_blind_spots(data, log.hosts["user"], hosts["verdict"]),
        answers_recur=data.answers.few or data.answers.usual >= 0,
        sides_unchecked=accused["votes"].sum() > _LARGE_SHARE * len(data.host) and not settled,
        notes=_notes(data),
        concerns=_concerns(log),
    )
    workunits = WorkunitFindings.cast(doubts.workunits)
    return Findings(hosts, workunits, GroupWorkunits.cast(doubts.group_workunits), assessment)


def _notes(data: VoteData) -> tuple[str, ...]:
    answers = data.answers
    if answers.usual < 0:
        return ()
    return (
        f"One result makes up {answers.winning_share[:, answers.usual].max():.0%} of an app's "
        "accepted votes, so agreeing on it shows little: a host that reports it without computing "
        "is caught only where it is wrong.",
    )


def _concerns(log: VoteLog) -> tuple[str, ...]:
    apps = log.builds.filter("accepts_all")["app"].unique().sort()
    validators = [f'The validator of app "{app[:60]}"' if app else "The validator" for app in apps]
    return tuple(
        f"{validator} compares nothing: it accepted differing checksums, though they nearly "
        "always match, and it rejected no result. They were compared by checksum here. Give the "
        "app a validator that compares."
        for validator in validators
    )


def _by_coincidence(log: VoteLog, data: VoteData, settings: DetectSettings) -> Findings:
    clusters = paper_clusters(log)
    label = pl.col("paper_label")
    malicious, unlabelled = label.eq_missing("malicious"), label.is_null()

    def choose(if_malicious: str, if_honest: str, otherwise: str) -> pl.Expr:
        chosen = pl.when(malicious).then(pl.lit(if_malicious)).when(unlabelled)
        return chosen.then(pl.lit(otherwise)).otherwise(pl.lit(if_honest))

    judged = pl.DataFrame({"paper_label": pl.Series(clusters.labels.tolist(), dtype=pl.String)})
    hosts = _host_table(
        log,
        data,
        judged.with_columns(
            verdict=choose("suspect", "honest", "unknown"),
            ring=pl.when(malicious).then(pl.lit("S1")),
            p_colluding=UNDECIDED * malicious,
            reason=choose("in the smaller cluster", "in the larger cluster", "not labelled"),
            outvoted=0,
            failure_rate=None,
        ),
    )
    smaller = np.asarray(clusters.labels == "malicious")
    size = int(smaller.sum())
    group = Group("S1", "suspect", "is the smaller of two clusters of coincidences", size, 0)
    doubts = doubt_results_of(log, data, smaller, group)
    assessment = Assessment(
        method="coincidence",
        threshold=settings.threshold,
        groups=(group,) if size else (),
        expected_false_accusations=0.0,
        blind_spots=count_blind_spots(data, log.hosts["user"], hosts["verdict"]),
        notes=(clusters.sentence,),
    )
    workunits = WorkunitFindings.cast(doubts.workunits)
    return Findings(hosts, workunits, GroupWorkunits.cast(doubts.group_workunits), assessment)


def _host_table(log: VoteLog, data: VoteData, judged: pl.DataFrame) -> dy.DataFrame[HostFindings]:
    counts = {"votes": data.votes, "compared": data.compared, "lost": data.lost}
    return HostFindings.cast(judged.with_columns(*log.hosts.select("host_ix", "host"), **counts))
