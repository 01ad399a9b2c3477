"""Ids that stay with a group from night to night, and are never given to another."""

from collections import Counter

import dataframely as dy
import polars as pl

from votesift.detect.findings.threshold import renamed
from votesift.store import Store
from votesift.tables.findings import Findings

_TABLE = "group_ids"
_LEAST_OVERLAP = 0.5  # of the smaller group


class GroupIds(dy.Schema):
    """Each id that a group was ever given, with every host that it ever had."""

    method = dy.String(primary_key=True)
    ring = dy.String(primary_key=True)
    host = dy.String(primary_key=True)


def with_stable_ids(store: Store, findings: Findings) -> Findings:
    """Give each group the id of the earlier group that it continues, or one never used before.

    An id remembers every host that it ever had, so a run on part of the votes cannot disturb it.
    """
    if not findings.assessment.groups:
        return findings
    method = findings.assessment.method
    known = store.table(_TABLE)
    known = GroupIds.create_empty() if known is None else known
    current = findings.hosts.select("ring", "host").drop_nulls()
    ids = _continued(current, known.filter(method=method).drop("method"))

    highest: Counter[str] = Counter()
    for taken in known["ring"].unique():
        highest[taken[0]] = max(highest[taken[0]], int(taken[1:]))
    for group in findings.assessment.groups:
        if group.id not in ids:
            letter = group.id[0]
            highest[letter] += 1
            ids[group.id] = f"{letter}{highest[letter]}"

    tonight = current.select(method=pl.lit(method), ring=pl.col("ring").replace(ids), host="host")
    store.replace_table(_TABLE, pl.concat([known, tonight]).unique(), evidence=False)
    return renamed(findings, ids)


def _continued(current: pl.DataFrame, known: pl.DataFrame) -> dict[str, str]:
    """Pair groups with earlier ones of their kind, the most alike first."""
    sizes = Counter(current["ring"])
    earlier_sizes = Counter(known["ring"])
    overlaps = current.join(known, on="host").group_by("ring", "ring_right").len()
    candidates = sorted(
        (-shared / (sizes[ring] + earlier_sizes[earlier] - shared), earlier, ring)
        for ring, earlier, shared in overlaps.iter_rows()
        if ring[0] == earlier[0]
        and shared >= _LEAST_OVERLAP * min(sizes[ring], earlier_sizes[earlier])
    )
    ids: dict[str, str] = {}
    for _, earlier, ring in candidates:
        if ring not in ids and earlier not in ids.values():
            ids[ring] = earlier
    return ids
