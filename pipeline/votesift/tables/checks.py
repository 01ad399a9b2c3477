"""Spot checks: what the operator recomputed, and what was planned."""

from datetime import datetime

import dataframely as dy
import msgspec


class Checks(dy.Schema):
    """What recomputing a workunit showed, of its votes as they were when it was recorded."""

    workunit = dy.String(primary_key=True)
    result = dy.String(nullable=True, description="The correct result, if it was given.")
    right = dy.Bool(nullable=True, description="Whether the accepted result, if any, was right.")
    winners = dy.List(dy.String(), description="The hosts that gave the accepted result.")
    answers = dy.UInt32(description="The votes that the check settled.")
    wrong_answers = dy.UInt32()


class PlannedChecks(dy.Schema):
    """The workunits that plans have asked for, or drawn by lot."""

    workunit = dy.String(primary_key=True)
    plan = dy.UInt32(nullable=True, description="That asked for it; null if it was known before.")
    drawn_by = dy.UInt32(nullable=True, description="The plan that drew it by lot, if one did.")
    accepted_result = dy.String(nullable=True, description="When a plan asked for it.")
    cohort = dy.UInt32(description="The plan to which it was new.")


class Plans(dy.Schema):
    """Each plan, from 1, with the master's rule as it then stood."""

    plan = dy.UInt32(primary_key=True)
    made = dy.Datetime(time_unit="ms", time_zone="UTC")
    workunits = dy.UInt32(description="Those with an accepted result, at the time.")
    new_workunits = dy.UInt32(description="Those that came since the plan before.")
    newest = dy.UInt32(description="Unix time of the latest vote so far; 0 without times.")
    learning_rate = dy.Float64()
    tolerance = dy.Float64()
    floor = dy.Float64()


class TrustedHosts(dy.Schema):
    """The hosts that the operator vouches for."""

    host = dy.String(primary_key=True)


class AuditRound(msgspec.Struct, frozen=True):
    """One plan, and what its random share taught the master's rule."""

    plan: int
    made: datetime
    new_workunits: int
    planned: int
    random_checked: int
    cheater_share: float | None  # of the answers to those; None until one is recorded
    tolerance: float
    audit_probability: float  # when it was made


class ErrorRate(msgspec.Struct, frozen=True):
    """The share of accepted results that are wrong, from the checks drawn by lot."""

    checked: int
    wrong: int
    estimate: float
    low: float  # with `high`, a 95% interval
    high: float


class SpotChecks(msgspec.Struct, frozen=True):
    checked: int
    wrong: int  # accepted results that a check contradicts
    pending: int  # planned, and not yet recorded
    trusted_hosts: int
    error_rate: ErrorRate | None
    audit_probability: float  # for the next plan
    course: tuple[AuditRound, ...]


class DueRepairs(dy.Schema):
    """The accepted results that were found probably wrong."""

    workunit = dy.String(primary_key=True)
    name = dy.String(nullable=True)
    p_wrong = dy.Float64()
    ring = dy.String(nullable=True)


class Copies(dy.Schema):
    """The new workunits that `votesift repair` has written, each in place of an original."""

    name = dy.String(primary_key=True)
    workunit = dy.String(description="The original.")
    copy = dy.String(nullable=True, description="Its own id, once the log has shown it.")
    target_user = dy.String(nullable=True)
    comparable = dy.Bool(description="Equal results of its app have equal checksums.")
    state = dy.Enum(
        ["written", "running", "done", "spoiled"], description="Spoiled: by an accused host."
    )
