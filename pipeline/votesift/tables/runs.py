"""What a run knows beyond its findings: where the votes came from, and what has changed."""

from datetime import datetime
from typing import Literal

import msgspec

from votesift.tables.checks import SpotChecks
from votesift.tables.findings import GroupKind
from votesift.tables.sources import Reading

FlatSettings = dict[str, str | int | float | bool | list[str] | None]


class SourceInfo(msgspec.Struct, frozen=True):
    name: str  # a path, or a database address without its password
    checksum: str | None
    reading: Reading


class Change(msgspec.Struct, frozen=True):
    """How one group differs from the run before.

    `gone` and `left` rest on evidence. A group whose votes the run did not select is `outside`.
    """

    ring: str
    status: Literal[
        "new", "grown", "shrunk", "unchanged", "gone", "outside", "active_again", "reclassified"
    ]
    joined: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    acknowledged: str | None = None  # the operator's note, while it still holds


class Standing(msgspec.Struct, frozen=True):
    """Where a group stands with the operator. Unlike a Change, no rerun uses this up."""

    ring: str
    kind: GroupKind
    state: Literal["new", "acknowledged", "grown", "active_again", "reclassified"]
    first_reported: datetime
    hosts: tuple[str, ...]
    outside: bool = False  # the store knows it, from votes that this run did not select
    note: str | None = None  # the operator's latest, also once it no longer holds
    noted: datetime | None = None
    joined: tuple[str, ...] = ()  # since the note
    formerly: tuple[str, ...] = ()  # its ids while it was of another kind
    active_from: datetime | None = None
    active_until: datetime | None = None
    apps: tuple[str, ...] = ()


class Concern(msgspec.Struct, frozen=True):
    """A finding that is no group, such as a log that could not be used."""

    id: str  # C1, C2...
    text: str  # whole sentences, which may quote the log
    acknowledged: str | None = None  # the operator's note, while it still holds


class Repairs(msgspec.Struct, frozen=True):
    """Every result that was ever found probably wrong and still is, whatever the selection."""

    due: int
    repaired: int
    waiting: int  # for a copy that `repair` has written


class Bans(msgspec.Struct, frozen=True):
    """What a store remembers of accused hosts."""

    outside: dict[str, float] = {}  # bannable on votes that this run did not select -> p_colluding
    spared: dict[str, str] = {}  # kept out of block.sql by the operator -> "cleared" or "lifted"
    released: tuple[str, ...] = ()  # once accused, and since cleared by the evidence or on appeal


class RunInfo(msgspec.Struct, frozen=True):
    version: str
    started: datetime
    settings: FlatSettings
    inputs: tuple[str, ...]
    sources: tuple[SourceInfo, ...]
    changes: tuple[Change, ...] | None = None  # None where no store holds an earlier run
    notes: tuple[str, ...] = ()  # whole sentences for the operator
    spot_checks: SpotChecks | None = None  # None until one is planned or recorded
    standings: tuple[Standing, ...] = ()  # of this run's groups, then of those outside it
    concerns: tuple[Concern, ...] = ()  # the assessment's among them
    news: tuple[str, ...] = ()  # sentences that are told once; the new concerns are among them
    bans: Bans = msgspec.field(default_factory=Bans)
    repairs: Repairs | None = None
    project: dict[str, float] | None = None  # from the project's config.xml
    store: str | None = None  # its path as given, for commands that can be copied


class RunRecord(msgspec.Struct, frozen=True):
    """What a store remembers of a command that read logs or wrote a report."""

    command: Literal["run", "ingest", "report"]
    version: str
    started: datetime
    settings: FlatSettings
    inputs: tuple[str, ...]
    last_source: int  # it saw the sources up to this id
    rows_read: int = 0
    votes: int | None = None  # None, like the groups, where nothing was audited
    groups: tuple[str, ...] | None = None
