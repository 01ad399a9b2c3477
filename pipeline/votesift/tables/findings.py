"""What detection concludes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import dataframely as dy
import msgspec

VERDICTS = ("colluding", "suspect", "shared_fault", "faulty", "honest", "unknown")
BAN_STATES = ("proposed", "withheld", "too_doubtful", "cleared", "lifted")
PACE_EDGES = (1 / 300, 1 / 100, 1 / 30, 1 / 10, 1 / 3, 3.0)

Method = Literal["model", "coincidence"]
GroupKind = Literal["ring", "suspect", "shared_fault"]


class HostFindings(dy.Schema):
    """Every host, in the order of `host_ix`."""

    host_ix = dy.UInt32(primary_key=True)
    host = dy.String()
    verdict = dy.Enum(VERDICTS)
    ring = dy.String(nullable=True, description="The id of its group, of whatever kind.")
    p_colluding = dy.Float64(min=0, max=1)
    reason = dy.String(description="Why this verdict, in a few words.")
    votes = dy.UInt32()
    compared = dy.UInt32(description="Votes that met another host's vote or a spot check.")
    lost = dy.UInt32(description="Votes that differ from an accepted result.")
    outvoted = dy.UInt32(description="Lost votes that were probably right, beaten by a group.")
    failure_rate = dy.Float64(nullable=True, description="How often it is wrong on its own.")
    paper_label = dy.Enum(["malicious", "honest"], nullable=True)


class WorkunitFindings(dy.Schema):
    """The accepted results in doubt, worst first."""

    workunit_ix = dy.UInt32(primary_key=True)
    workunit = dy.String()
    p_wrong = dy.Float64(min=0, max=1)
    reason = dy.String()
    ring = dy.String(nullable=True, description="The group that probably carried the result.")
    accepted_result = dy.String(nullable=True)
    likely_result = dy.String(nullable=True, description="A losing result that is probably right.")
    likely_host = dy.String(nullable=True, description="A host that returned `likely_result`.")


class GroupWorkunits(dy.Schema):
    """The workunits in which members of a group probably returned its wrong result, won or lost."""

    ring = dy.String(primary_key=True)
    workunit_ix = dy.UInt32(primary_key=True)
    probability = dy.Float64(min=0, max=1)


class OutvotedVotes(dy.Schema):
    """Losing votes that were probably right, where a group's wrong result was accepted."""

    workunit_ix = dy.UInt32(primary_key=True)
    host_ix = dy.UInt32(primary_key=True)


class Answers(dy.Schema):
    """The best answer to every task of a log with few possible answers, ties included."""

    workunit_ix = dy.UInt32(primary_key=True)
    workunit = dy.String()
    result = dy.String()
    p_right = dy.Float64(min=0, max=1)


class Strategy(msgspec.Struct, frozen=True):
    """How a ring was fitted to behave. A rate is None where the situation never arose."""

    name: str  # such as "conditional camouflage"
    description: str  # a sentence for an operator
    attack_alone: float | None  # chance of an attack where it has one replica and no majority
    attack_outnumbered: float | None  # several replicas, but no majority
    attack_with_majority: float | None  # a majority, beside an outsider
    attack_unwitnessed: float | None  # every replica
    join: float  # chance that a member takes part in an attack


class Observation(msgspec.Struct, frozen=True):
    """A count that can be checked by hand, beside what honest hosts would show."""

    what: str  # such as "workunits in which members agreed against an outsider"
    observed: int
    out_of: int
    expected_if_honest: float


class Times(msgspec.Struct, frozen=True):
    """Votes by how long they took against the usual time, in the bins that PACE_EDGES part."""

    own: tuple[int, ...]
    peers: tuple[int, ...]


class Group(msgspec.Struct, frozen=True):
    """Hosts that go wrong together. Its members are the hosts whose `ring` is its id."""

    id: str
    kind: GroupKind
    cause: str  # what it does, or the trait that explains it; may hold text from the log
    size: int  # its members with the verdict of its kind
    wrong_results: int  # accepted results that it probably made wrong
    evidence: float | None = None  # log10 of the odds against the best innocent explanation
    strategy: Strategy | None = None
    active_from: datetime | None = None
    active_until: datetime | None = None
    observations: tuple[Observation, ...] = ()
    apps: tuple[str, ...] = ()  # in which it went wrong, where the log names several
    ban_withheld: str | None = None  # why a ring stays out of block.sql, and what would settle it
    times: Times | None = None  # where they are part of the evidence
    two_camps: bool = False  # the log cannot say whether it or its opponents are wrong


class BlindSpots(msgspec.Struct, frozen=True):
    """What this log could not have shown."""

    hosts_with_too_little_evidence: int
    results_without_witness: int  # accepted, and confirmed by no other host or by no other user
    results_without_dissent: int  # accepted from two hosts alone, who could have agreed to cheat


class Assessment(msgspec.Struct, frozen=True):
    """The conclusions that are not tables."""

    method: Method
    threshold: float
    groups: tuple[Group, ...]
    expected_false_accusations: float
    blind_spots: BlindSpots
    answers_recur: bool = False  # few possible answers, as in crowd work
    sides_unchecked: bool = False  # the accused have so many votes that they may be the honest side
    notes: tuple[str, ...] = ()  # whole sentences for the operator
    concerns: tuple[str, ...] = ()  # as notes, but each needs the operator: there is no all-clear
    times_read: bool = False  # the log says how long results took


class DetectSettings(msgspec.Struct, frozen=True):
    method: Method = "model"
    threshold: float = 0.9  # the least p_colluding at which a host is accused


@dataclass(frozen=True)
class Findings:
    hosts: dy.DataFrame[HostFindings]
    workunits: dy.DataFrame[WorkunitFindings]
    group_workunits: dy.DataFrame[GroupWorkunits]
    assessment: Assessment
    answers: dy.DataFrame[Answers] | None = None  # where there are few possible answers
    outvoted: dy.DataFrame[OutvotedVotes] = field(default_factory=OutvotedVotes.create_empty)
