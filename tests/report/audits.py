"""A small audit whose findings come from the truth, so that no test here leans on detection."""

import csv
import dataclasses
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec
import polars as pl

from votesift.aggregate import derive_votes
from votesift.report import ReportOptions, write_outputs
from votesift.tables import findings as found
from votesift.tables.checks import AuditRound, ErrorRate, SpotChecks
from votesift.tables.records import HostRecords, Records, WorkunitRecords
from votesift.tables.runs import Bans, Change, RunInfo, SourceInfo
from votesift.tables.sources import ProjectMark, Reading

START = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
HOSTS = range(1, 31)
RING, DOUBTFUL_MEMBER, BROKEN, FAULTY = (2, 3, 5, 7, 11), 13, (20, 21), 30
VERDICTS = {
    **dict.fromkeys(RING, ("colluding", "R1", 0.999)),
    DOUBTFUL_MEMBER: ("suspect", "R1", 0.6),
    **dict.fromkeys(BROKEN, ("shared_fault", "F1", 0.01)),
    FAULTY: ("faulty", None, 0.02),
}
CHECKS = SpotChecks(
    checked=90,
    wrong=7,
    pending=30,
    trusted_hosts=1,
    error_rate=ErrorRate(40, 2, 0.05, 0.006, 0.169),
    audit_probability=0.016,
    course=(
        AuditRound(1, START, 400, 50, 20, 0.15, 0.05, 0.01),
        AuditRound(2, START + timedelta(days=7), 120, 40, 20, 0.01, 0.05, 0.02),
        AuditRound(3, START + timedelta(days=14), 80, 30, 0, None, 0.05, 0.016),
    ),
)


def plain(kind, value):
    return str(value)


def hostile(kind, value):
    """Text that tries to be a formula, markup, a template, SQL and a terminal's command at once."""
    tricks = (
        "=1+1",
        "<img src=x onerror=console.error(1)>",
        "</script><script>console.error(2)</script>",
        '"><svg onload=console.error(3)>{{ 7 * 7 }}&amp;',
        "'); DROP TABLE host; --\n\x1b[2J\u202eForged line",
    )
    return f"{tricks[sum(str(value).encode()) % len(tricks)]} {kind} {value}"


@dataclasses.dataclass
class Audit:
    rows: list  # (workunit, host, result) as the log spells them
    log: object
    findings: found.Findings
    run: RunInfo

    def write(self, folder, released=(), **options):
        folder.mkdir(exist_ok=True)
        chosen = ReportOptions(**options)
        run = msgspec.structs.replace(self.run, bans=Bans(released=tuple(released)))
        return write_outputs(self.log, self.findings, run, folder, chosen)

    def finding(self, **changes):
        return dataclasses.replace(self, findings=dataclasses.replace(self.findings, **changes))

    def assessed(self, **changes):
        return self.finding(assessment=msgspec.structs.replace(self.findings.assessment, **changes))

    def checked(self, checks):
        return dataclasses.replace(self, run=msgspec.structs.replace(self.run, spot_checks=checks))

    def ballots(self):
        """By workunit, each host's result."""
        ballots = {}
        for workunit, host, result in self.rows:
            ballots.setdefault(workunit, {})[host] = result
        return ballots


@cache
def audit(spell=plain, *, clean=False, timed=True, workunits=600, crashed=()):
    """Three replicas each; the ring attacks with a majority. `spell` makes the log's every text."""
    verdicts = {FAULTY: VERDICTS[FAULTY]} if clean else VERDICTS
    ballots = dict(enumerate(_ballots(workunits, verdicts), 1))
    rows = [
        (spell("workunit", number), spell("host", host), spell("result", f"{answer}{number}"))
        for number, ballot in ballots.items()
        for host, answer in ballot.items()
    ]
    times = [START + timedelta(minutes=97 * (row // 3)) for row in range(len(rows))]
    records = [
        dict(zip(("workunit", "host", "result"), row, strict=True))
        | {"time": time if timed else None, "app": spell("app", 1)}
        | {"platform": spell("platform", index % 2), "app_version": spell("version", 712)}
        for index, (row, time) in enumerate(zip(rows, times, strict=True))
    ]
    records += [{"workunit": rows[0][0], "host": spell("host", n), "outcome": 3} for n in crashed]
    names = [{"workunit": spell("workunit", n), "name": spell("name", f"job_{n}")} for n in ballots]
    log = derive_votes(
        _table(Records, records).lazy(),
        _table(WorkunitRecords, names).lazy(),
        _table(HostRecords, [_traits(host, spell) for host in HOSTS]).lazy(),
        rejected={"wrong_field_count": 2},
    )
    reading = Reading("csv", len(rows) + 2, project=ProjectMark(spell("site", "boinc.example.org")))
    run = RunInfo(
        version="1.0",
        started=START + timedelta(days=60),
        settings={"threshold": 0.9, "encoding": spell("encoding", "utf-8")},
        inputs=(spell("path", "logs"),),
        sources=(SourceInfo(spell("path", "logs/votes.csv"), spell("checksum", "abc"), reading),),
        changes=None
        if clean
        else (Change("R1", "grown", (spell("host", 2),), (), spell("note", "seen")),),
        notes=() if clean else (f"{spell('path', 'logs/late.csv')} was cut off.",),
    )
    return Audit(rows, log, _findings(log, ballots, verdicts, spell), run)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _table(schema, rows):
    return pl.DataFrame(rows, schema=schema.create_empty().schema, orient="row")


def _ballots(count, verdicts):
    generator = random.Random(1)
    for _ in range(count):
        hosts = generator.sample(HOSTS, 3)
        groups = {host: verdicts.get(host, ("honest", None))[1] for host in hosts}
        ballot = dict.fromkeys(hosts, "right")
        if Counter(groups.values())["R1"] >= 2:
            ballot |= {host: "R1" for host in hosts if groups[host] == "R1"}
        elif generator.random() < 0.5:
            ballot |= {host: "F1" for host in hosts if groups[host] == "F1"}
        if FAULTY in hosts and generator.random() < 0.4:
            ballot[FAULTY] = "noise"
        yield ballot


def _traits(host, spell):
    return {
        "host": spell("host", host),
        "user": spell("user", 900 if host in RING[:3] else 900 + host),
        "team": spell("team", 40 + host % 2),
        "os": spell("os", "Linux"),
        "cpu": spell("cpu", f"Model {host}"),
        "gpu": spell("gpu", "RX 5700") if host in BROKEN else None,
    }


def _findings(log, ballots, verdicts, spell):
    workunit_ix = dict(log.workunits.select("workunit", "workunit_ix").collect().rows())
    votes, lost, outvoted, doubts, of_groups = Counter(), Counter(), Counter(), [], []
    for number, ballot in ballots.items():
        (winner, support), *_ = Counter(ballot.values()).most_common()
        place = {"workunit_ix": workunit_ix[spell("workunit", number)]}
        losers = [host for host in ballot if support > 1 and ballot[host] != winner]
        right = [host for host in losers if ballot[host] == "right"]
        votes.update(list(ballot)), lost.update(losers), outvoted.update(right)
        of_groups += [
            place | {"ring": ring, "probability": 0.99}
            for ring in {"R1", "F1"} & {*ballot.values()}
        ]
        if support > 1 and winner != "right":
            doubts.append(
                place
                | {"workunit": spell("workunit", number), "ring": winner}
                | {"p_wrong": 0.99 if right else 0.4, "reason": f"carried by {spell('host', 2)}"}
                | {"accepted_result": spell("result", f"{winner}{number}")}
                | {"likely_result": spell("result", f"right{number}") if right else None}
                | {"likely_host": spell("host", right[0]) if right else None}
            )
    number_of = {spell("host", host): host for host in HOSTS}
    hosts = []
    for host_ix, name in log.hosts.select("host_ix", "host").rows():
        host = number_of[name]
        verdict, ring, p_colluding = verdicts.get(host, ("honest", None, 0.0))
        hosts.append(
            {"host_ix": host_ix, "host": name, "verdict": verdict, "ring": ring}
            | {"p_colluding": p_colluding, "reason": f"judged beside {spell('host', 2)}"}
            | {"votes": votes[host], "compared": votes[host], "lost": lost[host]}
            | {"outvoted": outvoted[host], "failure_rate": 0.4 if host == FAULTY else 0.001}
        )
    groups = _groups(Counter(doubt["ring"] for doubt in doubts), spell) if doubts else ()
    notes = (f"Host {spell('host', 2)} is busy.",) if doubts else ()
    return found.Findings(
        found.HostFindings.validate(_table(found.HostFindings, hosts)),
        _table(found.WorkunitFindings, sorted(doubts, key=lambda doubt: -doubt["p_wrong"])),
        _table(found.GroupWorkunits, of_groups),
        found.Assessment("model", 0.9, groups, 0.005, found.BlindSpots(1, 2, 3), notes=notes),
    )


def _groups(wrong, spell):
    strategy = found.Strategy("conditional", "Wrong only with a majority.", 0, None, 0.98, 1, 1)
    seen = found.Observation("workunits in which members agreed against an outsider", 41, 44, 0.02)
    ring = found.Group(
        "R1", "ring", "members return the same wrong result", len(RING), wrong["R1"], 31.4,
        strategy, START, START + timedelta(days=40), (seen,),
    )  # fmt: skip
    cause = f"hosts with GPU {spell('gpu', 'RX 5700')} return the same wrong result"
    return ring, found.Group("F1", "shared_fault", cause, len(BROKEN), wrong["F1"])
