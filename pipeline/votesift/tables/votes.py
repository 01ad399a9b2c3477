"""Votes, derived from records.

`host` and `workunit` are always the log's own text. A name that ends in `_ix` is a dense integer:
the row number in the table of that name. It depends on the set of votes, never on their order.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

import dataframely as dy
import msgspec

BANNED = -1  # as max_results_day


class Votes(dy.Schema):
    """One host's answer to one workunit, sorted by workunit and host."""

    workunit_ix = dy.UInt32(primary_key=True)
    host_ix = dy.UInt32(primary_key=True)
    group = dy.UInt16(description="Shared by equal results; from 0, the accepted one first.")
    accepted = dy.Bool(description="The validator's choice if there is one, else the majority.")
    majority = dy.Bool(description="In the workunit's strictly largest group.")
    comparable = dy.Bool(description="False if it may equal another losing result, unseen.")
    digest = dy.UInt64(nullable=True, description="A hash of `result`; `group` outranks it.")
    second = dy.UInt32(nullable=True, description="Unix time of the answer.")
    build_ix = dy.UInt32()
    result = dy.String(nullable=True)
    sent = dy.UInt32(nullable=True, description="Unix time at which the host got the task.")
    cpu_time = dy.Float32(nullable=True, description="In seconds, as the host claims.")
    elapsed_time = dy.Float32(nullable=True, description="In seconds, as the host claims.")
    granted_credit = dy.Float64(nullable=True)


class Workunits(dy.Schema):
    """Each workunit that has a vote."""

    workunit_ix = dy.UInt32(primary_key=True)
    workunit = dy.String()
    name = dy.String(nullable=True)
    accepted_by = dy.Enum(["validator", "majority"], nullable=True)
    hr_class = dy.String(nullable=True, description="Null where any hosts may be partners.")
    quorum = dy.Int32(nullable=True)
    estimated_work = dy.Float64(nullable=True, description="In floating-point operations.")
    self_validated = dy.Bool(
        nullable=True, description="It has several valid results, and one host returned them all."
    )


class Hosts(dy.Schema):
    """Each host of the log or of the chosen period, also one whose rows were all set aside."""

    host_ix = dy.UInt32(primary_key=True)
    host = dy.String()
    user = dy.String(nullable=True)
    team = dy.String(nullable=True)
    os = dy.String(nullable=True)
    cpu = dy.String(nullable=True)
    gpu = dy.String(nullable=True)
    max_results_day = dy.Int64(nullable=True)
    cpu_vendor = dy.String(nullable=True)
    gpu_driver = dy.String(nullable=True)


class Builds(dy.Schema):
    """Each combination of software that gave an answer; one row of nulls if the log names none."""

    build_ix = dy.UInt32(primary_key=True)
    app = dy.String(nullable=True, description="Its name, or else what the log calls it.")
    app_version = dy.String(nullable=True, description="The release.")
    platform = dy.String(nullable=True)
    plan_class = dy.String(nullable=True, description="The variant, such as cuda or avx2.")
    app_id = dy.String(nullable=True, description="What the log calls the app: BOINC's appid.")
    app_version_id = dy.Int64(nullable=True, description="One release for one platform.")
    tolerant = dy.Bool(nullable=True, description="The app's validator lets digests differ.")
    accepts_all = dy.Bool(
        nullable=True, description="Its validator rejects nothing, though digests mostly match."
    )


class SetAside(dy.Schema):
    """How many of a host's rows in the selection are no votes, by app and reason, sorted.

    Further copies of one result (`repeated_row`) say nothing about its host, and are left out.
    """

    host_ix = dy.UInt32()
    app = dy.String(nullable=True)
    reason = dy.String(description="A key of `aggregate.REASONS`.")
    count = dy.UInt32()


class CheckedGroups(dy.Schema):
    """What spot checks showed. A group of a checked workunit that has no row is still open."""

    workunit_ix = dy.UInt32(primary_key=True)
    group = dy.UInt16(primary_key=True)
    correct = dy.Bool()


class IngestCounts(msgspec.Struct, frozen=True):
    """rows = votes + all set aside."""

    rows: int
    votes: int
    set_aside: dict[str, int]
    workunits: int
    hosts: int
    workunits_without_accepted_result: int
    since: datetime | None = None  # these three are the selection, with any window worked out
    until: datetime | None = None
    app: str | None = None

    @property
    def is_whole(self) -> bool:
        return self.set_aside.keys().isdisjoint(("outside_period", "no_time", "other_app"))

    def covers(self, first: datetime | None, last: datetime | None, apps: Collection[str]) -> bool:
        """Whether the selection holds all that happened in those apps between those times."""
        return self.is_whole or (
            (self.since is None or (first is not None and self.since <= first))
            and (self.until is None or (last is not None and last < self.until))
            and (self.app is None or set(apps) == {self.app})
        )


@dataclass(frozen=True)
class VoteLog:
    """All that later stages know of a log. The large tables are lazy: select before collecting."""

    votes: dy.LazyFrame[Votes]
    workunits: dy.LazyFrame[Workunits]
    hosts: dy.DataFrame[Hosts]
    builds: dy.DataFrame[Builds]
    counts: IngestCounts
    set_aside: dy.DataFrame[SetAside] = field(default_factory=SetAside.create_empty)
