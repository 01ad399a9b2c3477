"""From posteriors to accusations. This only cuts them, so another threshold needs no new fit."""

from collections import Counter
from dataclasses import replace

import msgspec
import polars as pl

from votesift.errors import SettingsError
from votesift.tables.findings import Findings, GroupWorkunits, HostFindings, WorkunitFindings

_PREFIXES = {"ring": "R", "suspect": "S", "shared_fault": "F"}
_THIN = "may return the same wrong results, but the evidence is thin"
_LARGE_SHARE = 0.2  # of the votes


def at_threshold(findings: Findings, threshold: float) -> Findings:
    """`findings` call every likely member of a ring colluding. A ring needs two accused hosts."""
    if not 0.5 < threshold <= 1:
        raise SettingsError("The threshold must be above 0.5 and at most 1; the default is 0.9.")
    before, member = findings.assessment, pl.col("verdict") == "colluding"
    sure = pl.col("p_colluding") >= threshold
    sizes = Counter(findings.hosts.filter(member, sure)["ring"])
    thin = [it.id for it in before.groups if it.kind == "ring" and sizes[it.id] < 2]
    in_thin = pl.col("ring").is_in(thin).fill_null(False)
    doubtful = member & (in_thin | ~sure)
    why = (
        pl.when(in_thin)
        .then(pl.lit(f"in a group that {_THIN}"))
        .otherwise(pl.lit("votes like a ring's member, but too seldom to be sure"))
    )
    hosts = findings.hosts.with_columns(
        verdict=pl.when(doubtful).then(pl.lit("suspect")).otherwise("verdict"),
        reason=pl.when(doubtful).then(why).otherwise("reason"),
    )
    unsure = pl.col("reason").str.replace("by a ring", "by a suspect group")
    doubts = findings.workunits.with_columns(
        reason=pl.when(in_thin).then(unsure).otherwise("reason")
    )
    groups = tuple(
        msgspec.structs.replace(it, kind="suspect", cause=_THIN, ban_withheld=None, evidence=None)
        if it.id in thin
        else msgspec.structs.replace(it, size=sizes[it.id] or it.size)
        for it in before.groups
    )
    accused = hosts.filter(verdict="colluding")
    assessment = msgspec.structs.replace(
        before,
        threshold=threshold,
        groups=groups,
        expected_false_accusations=round(float((1 - accused["p_colluding"].to_numpy()).sum()), 3),
        sides_unchecked=before.sides_unchecked
        and int(accused["votes"].sum()) > _LARGE_SHARE * int(hosts["votes"].sum()),
    )
    cut = replace(
        findings,
        hosts=HostFindings.cast(hosts),
        workunits=WorkunitFindings.cast(doubts),
        assessment=assessment,
    )
    return numbered(cut, Counter())


def numbered(findings: Findings, taken: Counter[str]) -> Findings:
    """With group ids that go on from those `taken`, which counts them by their letter."""
    names = {}
    for group in findings.assessment.groups:
        taken[letter := _PREFIXES[group.kind]] += 1
        names[group.id] = f"{letter}{taken[letter]}"
    return renamed(findings, names)


def renamed(findings: Findings, names: dict[str, str]) -> Findings:
    ring = pl.col("ring").replace(names)
    groups = tuple(
        msgspec.structs.replace(it, id=names[it.id]) for it in findings.assessment.groups
    )
    return replace(
        findings,
        hosts=HostFindings.cast(findings.hosts.with_columns(ring)),
        workunits=WorkunitFindings.cast(findings.workunits.with_columns(ring)),
        group_workunits=GroupWorkunits.cast(findings.group_workunits.with_columns(ring)),
        assessment=msgspec.structs.replace(findings.assessment, groups=groups),
    )
