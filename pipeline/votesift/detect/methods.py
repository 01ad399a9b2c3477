"""The two methods, each from a log to its findings."""

from collections.abc import Sequence
from dataclasses import replace

import dataframely as dy
import msgspec
import numpy as np
import polars as pl

from votesift.aggregate.result_column import result_flaw
from votesift.detect.data.arrays import Floats
from votesift.detect.data.votes import VoteData, read_votes
from votesift.detect.explain import explain_log
from votesift.detect.findings.answers import best_answers, chances_of_votes
from votesift.detect.findings.blind_spots import count_blind_spots
from votesift.detect.findings.conduct import with_conduct
from votesift.detect.findings.hosts import judge_hosts
from votesift.detect.findings.threshold import at_threshold
from votesift.detect.findings.workunits import doubt_results_of, find_doubts
from votesift.detect.pools import audit_apart
from votesift.detect.search.coincidence import paper_clusters
from votesift.detect.thresholds import UNDECIDED
from votesift.tables.findings import (
    Assessment,
    DetectSettings,
    Findings,
    Group,
    GroupWorkunits,
    HostFindings,
    Method,
    OutvotedVotes,
    WorkunitFindings,
)
from votesift.tables.votes import CheckedGroups, VoteLog

_DEFAULTS = DetectSettings()
_LEAST_BELYING, _MOST_TRUSTED_LOSSES = 4, 0.15


def detect(
    log: VoteLog,
    settings: DetectSettings = _DEFAULTS,
    checks: dy.DataFrame[CheckedGroups] | None = None,
    trusted: Sequence[int] = (),
) -> Findings:
    """Judge every host and accepted result. `trusted` holds the `host_ix` of hosts in no ring."""
    return at_threshold(weigh(log, settings.method, checks, trusted), settings.threshold)


def weigh(
    log: VoteLog, method: Method, checks: dy.DataFrame[CheckedGroups] | None, trusted: Sequence[int]
) -> Findings:
    """The findings that `at_threshold` cuts."""
    data = read_votes(log, checks, trusted)
    if method == "coincidence":
        return _by_coincidence(log, data)
    few = data.answers.few_by_app[data.strata.app]
    if few.any() and not few.all():
        findings = audit_apart(
            log,
            checks,
            few[data.strata.of],
            lambda part, known: _by_model(part, read_votes(part, known, trusted)),
        )
    else:
        findings = _by_model(log, data)

    # Trust in a cheat would clear its whole ring. It shows as losses that no ring accounts for.
    own_losses = pl.col("lost") - pl.col("outvoted")
    belied = findings.hosts.filter(
        data.trusted, own_losses > _LEAST_BELYING + _MOST_TRUSTED_LOSSES * pl.col("compared")
    )
    if belied.is_empty():
        return with_conduct(log, findings)
    findings = weigh(log, method, checks, sorted({*trusted} - {*belied["host_ix"]}))
    notes = tuple(
        f"Host {host} is trusted, but it lost {lost:,} of {compared:,} compared votes and nothing "
        "bears it out, so it was judged like any other. Withdraw it with 'votesift audit trust'."
        for host, lost, compared in belied.select("host", "lost", "compared").iter_rows()
    )
    assessment = msgspec.structs.replace(
        findings.assessment, notes=findings.assessment.notes + notes
    )
    return replace(findings, assessment=assessment)


def _by_model(log: VoteLog, data: VoteData) -> Findings:
    explained = explain_log(log, data)
    judged = judge_hosts(data, explained)
    votes, chance = explained.votes, None
    if data.answers.few:
        chance = chances_of_votes(data, explained.findings)
        votes = _every_vote(data, chance)
    doubts = find_doubts(log, data, votes, judged.groups)
    outvoted = np.bincount(doubts.outvoted["host_ix"], minlength=data.hosts)
    if not 0.05 < data.unanimous.mean() < 1 and result_flaw(log):
        constant = {
            "verdict": pl.lit("unknown"),
            "reason": pl.lit("the log's results show nothing"),
        }
        judged = replace(judged, hosts=judged.hosts.with_columns(**constant))
    hosts = _host_table(log, data, judged.hosts.with_columns(outvoted=outvoted, paper_label=None))
    wrong = doubts.workunits.filter(pl.col("p_wrong") >= 0.5)["ring"]
    groups = tuple(
        msgspec.structs.replace(group, wrong_results=int((wrong == group.id).sum()))
        for group, _ in judged.groups
    )
    settled = data.checked.any() or data.trusted.any()
    assessment = Assessment(
        method="model",
        threshold=0.5,
        groups=groups,
        expected_false_accusations=0.0,
        blind_spots=count_blind_spots(data, log.hosts["user"], hosts["verdict"]),
        answers_recur=data.answers.few or data.answers.usual >= 0,
        sides_unchecked=not settled,
        notes=_notes(data),
        concerns=_concerns(log),
        times_read=explained.times_read,
    )
    return Findings(
        hosts,
        WorkunitFindings.cast(doubts.workunits),
        GroupWorkunits.cast(doubts.group_workunits),
        assessment,
        None if chance is None else best_answers(log, data, chance),
        OutvotedVotes.cast(doubts.outvoted),
    )


def _every_vote(data: VoteData, chance: Floats) -> pl.DataFrame:
    workunit = data.by_vote(np.arange(len(data.size)))
    columns = {"workunit": workunit, "host": data.host, "accepted": data.accepted}
    return pl.DataFrame({"row": np.arange(len(chance)), "p_correct": chance, **columns})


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


def _by_coincidence(log: VoteLog, data: VoteData) -> Findings:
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
        threshold=0.5,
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
