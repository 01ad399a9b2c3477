"""Findings that are no group. Each is known by its words before the first colon."""

from collections.abc import Iterable, Iterator

import dataframely as dy
import msgspec
import polars as pl

from votesift.audit import Ledger
from votesift.ingest import lost_rows
from votesift.store import Store
from votesift.tables.findings import Findings
from votesift.tables.runs import Concern
from votesift.tables.votes import IngestCounts, VoteLog
from votesift.workflow.acknowledgements import acknowledgements
from votesift.workflow.kept import keep, load

_TABLE = "concerns"
_FEW_ROWS, _FEW_SHARE = 5, 0.01  # a source that loses no more than either gets only a note


class ConcernIds(dy.Schema):
    """The id of each concern that was ever raised."""

    id = dy.String(primary_key=True)
    subject = dy.String()


class _Id(msgspec.Struct, frozen=True):
    id: str
    subject: str


def subject_of(text: str) -> str:
    return text.partition(": ")[0]


def unused_input(store: Store, counts: IngestCounts) -> Iterator[str]:
    """What the run was given, and could not use."""
    for name, fault in store.manifest.skipped.items():
        yield f'"{name}" may be a log, and was not read: {fault}'
    for source in store.manifest.sources.values():
        reading = source.reading
        few = max(_FEW_ROWS, _FEW_SHARE * reading.rows)
        if (lost := lost_rows(reading)) > few:
            yield (
                f'"{source.name}" has rows that cannot be read: {lost:,} of {reading.rows:,}. '
                "'votesift inspect' lists them with --set-aside FILE."
            )
        if "no_time" in counts.set_aside and reading.undated > min(few, reading.rows / 2):
            yield (
                f'"{source.name}" misses the chosen period: {reading.undated:,} of its answers '
                "have no time. Give it with a time column, or audit without a period."
            )


def name_concerns(store: Store, texts: Iterable[str], *, remember: bool) -> tuple[Concern, ...]:
    ids, held = {it.subject: it.id for it in load(store, _TABLE, _Id)}, acknowledgements(store)
    named = {ids.setdefault(subject_of(text), f"C{len(ids) + 1}"): text for text in texts}
    if remember:
        keep(store, _TABLE, ConcernIds, (_Id(name, subject) for subject, name in ids.items()))
    return tuple(
        Concern(name, text, held[name].note if name in held else None)
        for name, text in named.items()
    )


def unreliable_checkers(ledger: Ledger, log: VoteLog, findings: Findings) -> list[str]:
    """The operator's own hosts, whose lone word closes a repair, where the votes doubt them."""
    own = log.hosts.filter(pl.col("user").is_in(ledger.copies["target_user"].unique().implode()))
    doubted = findings.hosts.remove(pl.col("verdict").is_in(["honest", "unknown"]))
    return [
        f'Your own host "{host[:60]}" is not reliable: its verdict is {verdict}, yet its copies '
        "close repairs. Detach it, or run 'votesift repair' with another --target-user."
        for host, verdict in doubted.join(own, "host", "semi").select("host", "verdict").rows()
    ]
