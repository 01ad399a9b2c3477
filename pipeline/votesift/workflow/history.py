"""Groups from night to night: where each stands with the operator, and what has changed.

A group or a member is gone only if a run saw all the evidence against it, at no stricter a
threshold. Otherwise it is outside that run, and stands as it stood.
"""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime

import dataframely as dy
import msgspec
import polars as pl
from msgspec.structs import replace

from votesift.store import Store
from votesift.tables.findings import Findings, Group, GroupKind
from votesift.tables.runs import Change, Standing
from votesift.tables.votes import IngestCounts
from votesift.workflow.acknowledgements import acknowledgements
from votesift.workflow.kept import keep, load, time_column
from votesift.workflow.told import Members, told_under

_TABLE = "groups"
_KINDS: dict[str, GroupKind] = {"R": "ring", "F": "shared_fault", "S": "suspect"}
_LEAST_OVERLAP = 0.5  # of the smaller group


class KnownGroups(dy.Schema):
    """Each group that has been reported."""

    ring = dy.String(primary_key=True)
    first_reported = time_column()
    hosts = dy.List(dy.String())
    method = dy.String()
    threshold = dy.Float64(description="The lowest at which it was reported.")
    formerly = dy.List(dy.String(), description="Its ids while it was of another kind.")
    active_from = time_column(nullable=True)
    active_until = time_column(nullable=True)
    apps = dy.List(dy.String())
    gone = dy.Bool(description="The evidence no longer shows it, or it has changed its kind.")


class _Known(msgspec.Struct, frozen=True):
    ring: str
    first_reported: datetime
    hosts: list[str]
    method: str = "model"
    threshold: float = 0.9
    formerly: list[str] = []
    active_from: datetime | None = None
    active_until: datetime | None = None
    apps: list[str] = []
    gone: bool = False


class History:
    """Tonight's groups beside the store's. Nothing is written before `keep`."""

    def __init__(
        self,
        store: Store,
        counts: IngestCounts,
        findings: Findings,
        merges: Mapping[str, str],
        appealed: Collection[str],
    ) -> None:
        self._store, self._counts, self._assessment = store, counts, findings.assessment
        self._merges, self._appealed = merges, set(appealed)
        self._now, self._held = _members_now(findings), acknowledgements(store)
        told, _ = told_under(store, None, {})
        known = {
            ring: _Known(ring, datetime.now(UTC).replace(microsecond=0), sorted(hosts))
            for ring, hosts in (told or {}).items()
            if hosts
        } | {it.ring: it for it in load(store, _TABLE, _Known)}
        self._covered = {ring for ring, it in known.items() if self._covers(it)}
        self._known = {
            ring: replace(it, hosts=self._current(it.hosts)) for ring, it in known.items()
        }
        absent = [it for it in self._known.values() if it.ring not in self._now and not it.gone]
        for group in findings.assessment.groups:
            self._known[group.id] = self._updated(group, absent)
        for it in absent:
            self._known[it.ring] = replace(
                it, gone=it.ring in self._covered or self._is_outranked(it)
            )

    @property
    def partly_seen(self) -> set[str]:
        return {ring for ring, it in self._known.items() if not self._covers(it)}

    def keep(self) -> None:
        keep(self._store, _TABLE, KnownGroups, self._known.values())

    def standings(self) -> tuple[Standing, ...]:
        outside = [
            it.ring for it in self._known.values() if not it.gone and it.ring not in self._now
        ]
        return tuple(map(self._standing, (*self._now, *(it for it in outside if it[0] != "S"))))

    def changes(self, before: Members, *, own_view: bool) -> tuple[tuple[Change, ...], Members]:
        """How the groups differ from what was told `before`, and what is told with this."""
        changes, told = [], {}
        for ring, now in self._now.items():
            standing = self._standing(ring)
            former = next((it for it in standing.formerly if it in before), None)
            had = before.get(ring, before.get(former or ""))
            settled = own_view and (ring if ring in before else former) in self._covered
            joined = now - (had or set()) - self._appealed
            left = had - now if had and settled else set()
            told[ring] = (now | (had or set())) - left
            again = f"{ring} active after {standing.noted}"
            if standing.state == "active_again":
                told[again] = set()
            change = Change(ring, "unchanged", tuple(sorted(joined)), tuple(sorted(left)))
            if had is None:
                change = replace(change, status="new")
            elif ring not in before and self._known[former or ring].gone:
                change = replace(change, status="reclassified")
            elif again in told and again not in before:
                change = replace(change, status="active_again")
            elif joined or left:
                change = replace(change, status="grown" if joined else "shrunk")
            changes.append(replace(change, acknowledged=_note_that_holds(standing)))
        succeeded = {it for ring in self._now for it in self._known[ring].formerly}
        for ring, hosts in before.items() if own_view else ():
            if ring in self._known and ring not in self._now:
                if not self._known[ring].gone:
                    told[ring] = hosts
                    changes.append(Change(ring, "outside"))
                elif ring not in succeeded:
                    changes.append(Change(ring, "gone", left=tuple(sorted(hosts))))
        return tuple(changes), told

    def _current(self, hosts: Collection[str]) -> list[str]:
        return sorted({self._merges.get(host, host) for host in hosts})

    def _covers(self, known: _Known) -> bool:
        assessment = self._assessment
        return (
            assessment.method == known.method
            and assessment.threshold <= known.threshold
            and self._counts.covers(known.active_from, known.active_until, known.apps)
        )

    def _is_outranked(self, known: _Known) -> bool:
        """A suspect group that has been confirmed needs no further evidence to end."""
        return known.ring[0] == "S" and any(
            known.ring in self._known[it].formerly for it in self._now
        )

    def _updated(self, group: Group, absent: list[_Known]) -> _Known:
        now, assessment = self._now[group.id], self._assessment
        fresh = _Known(
            group.id,
            datetime.now(UTC).replace(microsecond=0),
            [],
            assessment.method,
            assessment.threshold,
        )
        known = self._known.get(group.id, fresh)
        if former := next(_of_other_kind(fresh, now, absent), None):
            formerly = [it for it in (former.ring, *former.formerly) if it != group.id]
            first = min(known.first_reported, former.first_reported)
            known = replace(known, first_reported=first, formerly=formerly)
        if group.id in self._covered or known.gone:
            known = replace(known, hosts=[], active_from=None, active_until=None, apps=[])
        return replace(
            known,
            hosts=sorted({*known.hosts, *now}),
            threshold=min(known.threshold, assessment.threshold),
            active_from=min(filter(None, (known.active_from, group.active_from)), default=None),
            active_until=max(filter(None, (known.active_until, group.active_until)), default=None),
            apps=sorted({*known.apps, *group.apps, *filter(None, [self._counts.app])}),
            gone=False,
        )

    def _standing(self, ring: str) -> Standing:
        known, kind = self._known[ring], _KINDS[ring[0]]
        standing = Standing(
            *(ring, kind, "new", known.first_reported, tuple(known.hosts)),
            outside=ring not in self._now,
            formerly=tuple(known.formerly),
            active_from=known.active_from,
            active_until=known.active_until,
            apps=tuple(known.apps),
        )
        held = next((self._held[it] for it in (ring, *known.formerly) if it in self._held), None)
        if held is None:
            return standing
        joined = sorted({*known.hosts} - {*self._current(held.hosts)} - self._appealed)
        standing = replace(standing, note=held.note, noted=held.time, joined=tuple(joined))
        if held.ring != ring:
            return replace(standing, state="reclassified")
        if kind == "ring" and not joined and (known.active_until or held.time) > held.time:
            return replace(standing, state="active_again")
        return replace(standing, state="grown" if joined else "acknowledged")


def _of_other_kind(group: _Known, hosts: set[str], absent: list[_Known]) -> Iterator[_Known]:
    for it in absent:
        alike = len(hosts.intersection(it.hosts)) >= _LEAST_OVERLAP * min(len(hosts), len(it.hosts))
        if alike and it.ring[0] != group.ring[0] and it.method == group.method:
            yield it


def _note_that_holds(standing: Standing) -> str | None:
    return standing.note if standing.state == "acknowledged" else None


def _members_now(findings: Findings) -> Members:
    """Each group's hosts, without those that are only suspected of belonging to it."""
    groups = findings.assessment.groups
    suspect_groups = [group.id for group in groups if group.kind == "suspect"]
    firm = (pl.col("verdict") != "suspect") | pl.col("ring").is_in(suspect_groups)
    members = dict(
        findings.hosts.filter(firm).drop_nulls("ring").group_by("ring").agg("host").rows()
    )
    return {group.id: set(members.get(group.id, ())) for group in groups}
