"""Accusations and bans, which outlive the selection that brought them."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property

import dataframely as dy
import msgspec
import polars as pl
from msgspec.structs import replace

from votesift.aggregate import current_hosts
from votesift.errors import listed
from votesift.report.evidence import group_wrongs
from votesift.store import Store
from votesift.tables.findings import Findings
from votesift.tables.runs import Bans
from votesift.tables.votes import BANNED, VoteLog
from votesift.workflow.appeals import Appeal
from votesift.workflow.kept import keep, load, time_column

_TABLE = "accused"
_SURE = 0.9  # that a vote was the ring's, to count as cheating again; that a host is clear
_POOL = 10  # hosts that are not accused, beyond which an account is a pool, unless most of its are


class Accused(dy.Schema):
    """Every host that a report has called colluding, and that may thus have been blocked."""

    host = dy.String(primary_key=True)
    p_colluding = dy.Float64()
    bannable = dy.Bool(description="The ban of its ring was not withheld.")
    active_from = time_column(nullable=True)
    active_until = time_column(nullable=True)
    apps = dy.List(dy.String())
    cleared = dy.Bool(description="By a later run that saw all the evidence.")
    banned = time_column(nullable=True, description="When a host table first showed its ban.")
    newest_host = dy.Int64(nullable=True, description="The highest host id at that time.")
    merged_from = dy.String(nullable=True, description="A banned host that was merged into it.")


class _Accusation(msgspec.Struct, frozen=True):
    host: str
    p_colluding: float = 0.0
    bannable: bool = False
    active_from: datetime | None = None
    active_until: datetime | None = None
    apps: list[str] = []
    cleared: bool = False
    banned: datetime | None = None
    newest_host: int | None = None
    merged_from: str | None = None


class Accusations:
    """Tonight's accused beside the store's. Nothing is written before `keep`."""

    def __init__(
        self,
        store: Store,
        log: VoteLog,
        findings: Findings,
        merges: dict[str, str],
        appealed: Mapping[str, Appeal],
    ) -> None:
        self._store, self._log, self._findings, self._merges = store, log, findings, merges
        self._appealed = appealed
        self.concerns: list[str] = []
        self.news: list[str] = []  # each is told once, going by its words before the colon
        self._rows = {it.host: it for it in map(self._followed, load(store, _TABLE, _Accusation))}
        self._outside = self._weigh_again()
        self._lifted = self._watch_bans() if self._rows else []
        self._watch_appeals()

    @property
    def bans(self) -> Bans:
        rows, threshold = self._rows.values(), self._findings.assessment.threshold
        return Bans(
            outside={
                it.host: it.p_colluding
                for it in self._outside
                if it.bannable and it.p_colluding >= threshold
            },
            spared=dict.fromkeys(self._lifted, "lifted") | dict.fromkeys(self._appealed, "cleared"),
            released=tuple(sorted({it.host for it in rows if it.cleared} | self._appealed.keys())),
        )

    def keep(self) -> None:
        keep(self._store, _TABLE, Accused, self._rows.values())

    def _followed(self, row: _Accusation) -> _Accusation:
        if (host := self._merges.get(row.host, row.host)) == row.host:
            return row
        return replace(
            row, host=host, banned=None, merged_from=row.host if row.banned else row.merged_from
        )

    def _weigh_again(self) -> list[_Accusation]:
        """Add tonight's accused and clear whom the evidence clears. Returns those that it lacks."""
        findings, counts = self._findings, self._log.counts
        groups = {group.id: group for group in findings.assessment.groups}
        accused = findings.hosts.filter(verdict="colluding").select("host", "ring", "p_colluding")
        for host, ring, p_colluding in accused.rows():
            row, group = self._rows.get(host, _Accusation(host)), groups[ring]
            self._rows[host] = replace(
                row,
                p_colluding=p_colluding,
                bannable=group.ban_withheld is None,
                active_from=min(filter(None, (row.active_from, group.active_from)), default=None),
                active_until=max(
                    filter(None, (row.active_until, group.active_until)), default=None
                ),
                apps=sorted({*row.apps, *group.apps, *filter(None, [counts.app])}),
                cleared=False,
            )
        # Where the log cannot say which of two camps is right, it clears neither.
        undecided = any(group.two_camps for group in groups.values())
        doubted = (pl.col("verdict") == "suspect") | (pl.col("p_colluding") > 1 - _SURE)
        suspect, outside = set(findings.hosts.filter(doubted)["host"]), []
        for host in sorted(self._rows.keys() - set(accused["host"])):
            row = self._rows[host]
            seen = counts.covers(row.active_from, row.active_until, row.apps)
            if seen and findings.assessment.method == "model":
                self._rows[host] = replace(
                    row, cleared=row.cleared if undecided else host not in suspect, bannable=False
                )
            elif not row.cleared:
                outside.append(row)
        return outside

    def _watch_bans(self) -> list[str]:
        """Hold the accused against the host table. Returns those whose ban the operator lifted."""
        table = current_hosts(self._store.host_records(), self._merges)
        quota = dict(table.select("host", "max_results_day").drop_nulls().rows())
        newest = table.select(pl.col("host").cast(pl.Int64, strict=False).max()).item()
        lifted: list[str] = []
        again: list[str] = []
        for host, row in self._rows.items():
            if quota.get(host) == BANNED:
                if row.banned is None:
                    row = replace(
                        row, banned=datetime.now(UTC), newest_host=newest, merged_from=None
                    )
            elif row.cleared or host in self._appealed:
                row = replace(row, banned=None, merged_from=None)
            elif row.merged_from:
                self.concerns.append(
                    f'Banned host "{row.merged_from[:60]}" was merged into host '
                    f'"{host[:60]}": that '
                    "lifts its ban. Run block.sql again, which has the new id."
                )
            elif row.banned and host in quota:
                (again if self._cheated_after(host, row.banned) else lifted).append(host)
            self._rows[host] = row
        for hosts, what in (
            (lifted, "They stay out of block.sql, unless they return a ring's result again."),
            (again, "They have returned a ring's result since, so block.sql has them again."),
        ):
            if hosts:
                subject = "Bans were lifted" + " in vain" * (hosts is again)
                self.news.append(f"{subject}, of {_quoted(hosts)}: {what}")
        self._watch_accounts(table)
        return lifted

    def _watch_accounts(self, table: pl.DataFrame) -> None:
        """Hosts that banned users attach. A pool's new hosts are other people's."""
        banned = [(it.host, it.newest_host) for it in self._rows.values() if it.banned]
        schema = {"host": pl.String, "newest": pl.Int64}
        owners = pl.concat(it.select("host", "user") for it in (table, self._log.hosts))
        owners = owners.drop_nulls().unique("host", keep="first")
        owners = owners.join(pl.DataFrame(banned, schema, orient="row"), "host", "left")
        accused = pl.col("host").is_in(list(self._rows))
        new = pl.col("host").cast(pl.Int64, strict=False) > pl.col("newest").min().over("user")
        others = (~accused & ~pl.col("new")).sum().over("user")
        found = owners.with_columns(new=new).filter(
            "new", ~accused, others <= pl.max_horizontal(_POOL, accused.sum().over("user"))
        )
        self.concerns += [
            f'Banned user "{user[:60]}" has attached {_quoted(hosts)}: a ban does not cover new '
            "hosts. They are not accused, so plan spot checks, and watch them."
            for user, hosts in found.group_by("user").agg(pl.col("host").sort()).sort("user").rows()
        ]

    def _watch_appeals(self) -> None:
        for host, appeal in self._appealed.items():
            day_after = (appeal.time + timedelta(days=1)).replace(hour=0, minute=0, second=0)
            if self._cheated_after(host, day_after):
                self.concerns.append(
                    f'Host "{host[:60]}" has returned a ring\'s result since it was cleared on '
                    f"{appeal.time:%Y-%m-%d}: it stays out of block.sql until you run 'votesift "
                    "clear' with --withdraw."
                )

    def _cheated_after(self, host: str, time: datetime) -> bool:
        return bool(self._last_wrong.get(host, 0) > time.timestamp())

    @cached_property
    def _last_wrong(self) -> dict[str, int]:
        accused = self._findings.hosts.filter(verdict="colluding").select("host_ix", "host")
        wrongs = group_wrongs(self._log, self._findings).filter(pl.col("probability") >= _SURE)
        last = wrongs.join(accused, "host_ix").group_by("host").agg(pl.col("second").max())
        return dict(last.drop_nulls().rows())


def _quoted(hosts: list[str]) -> str:
    names = listed([f'"{host[:60]}"' for host in sorted(hosts)])
    return f"host{'s' * (len(hosts) > 1)} {names}"
