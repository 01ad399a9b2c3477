"""A ring, a shared fault or a suspect group."""

import polars as pl

from votesift.report.answer import describe_group
from votesift.report.ballots import among
from votesift.report.evidence import group_wrongs
from votesift.report.explain.parts import (
    MOST_ROWS,
    Explanation,
    example_list,
    pairs_table,
    times_table,
)
from votesift.report.layout import Lines, document, paragraph, table
from votesift.report.phrases import chance, roughly
from votesift.report.portraits import portray, wrong_workunits
from votesift.report.summary import summarise_groups
from votesift.report.wording import baseline
from votesift.tables.findings import Findings, Strategy
from votesift.tables.runs import RunInfo
from votesift.tables.votes import VoteLog

_UNKNOWN = (
    "A chance is unknown where the log cannot show it: the situation hardly arose or, with every "
    "replica, no outsider was there to disagree. Spot checks can show the latter."
)


def explain_group(log: VoteLog, findings: Findings, run: RunInfo, ring: str) -> Explanation:
    """What a group did, beside what honest hosts would show."""
    group = next(group for group in summarise_groups(log, findings, run) if group.id == ring)
    described = describe_group(group, next((it for it in run.standings if it.ring == ring), None))
    if not group.members:
        return Explanation(document(described), _workunits(log, findings, ring))
    portrait = portray(log, findings, group_wrongs(log, findings), [ring], examples=MOST_ROWS)[ring]
    of_members = portrait.pairs.filter(pl.col("b") < portrait.hosts["member"].sum())
    closest = of_members.sort("equal", descending=True, maintain_order=True)
    text = document(
        described,
        table(
            "The evidence",
            ("", "count", "out of", f"if {baseline(group)}"),
            (
                (seen.what, seen.observed, seen.out_of, roughly(seen.expected_if_honest))
                for seen in group.observations
            ),
        ),
        times_table(group.times),
        _rates(group.strategy, findings.answers is not None)
        if group.strategy and group.kind == "ring"
        else [],
        pairs_table("Some pairs of members, while the group was active", closest, findings.hosts),
        example_list(portrait.examples),
    )
    return Explanation(text, _workunits(log, findings, ring))


def _rates(strategy: Strategy, few_answers: bool) -> Lines:
    what = "using the shared sheet" if few_answers else "a wrong result"
    rates = {
        f"{what}, with one replica and no majority": strategy.attack_alone,
        f"{what}, with several replicas but no majority": strategy.attack_outnumbered,
        f"{what}, with a majority beside an outsider": strategy.attack_with_majority,
        f"{what}, with every replica": strategy.attack_unwitnessed,
        "a given member taking part": strategy.join,
    }
    rows = ((case, "unknown" if rate is None else chance(rate)) for case, rate in rates.items())
    legend = paragraph(_UNKNOWN, "  ") if None in rates.values() else []
    return table("The fitted strategy", ("", "chance"), rows) + legend


def _workunits(log: VoteLog, findings: Findings, ring: str) -> pl.Series:
    """Those where the group was probably wrong, and those where its members met."""
    of_group = pl.col("ring") == ring
    wrong = wrong_workunits(findings).filter(of_group)
    members = among("host_ix", findings.hosts.filter(of_group)["host_ix"])
    voted = log.votes.filter(members).select("workunit_ix").collect().to_series()
    return pl.concat([wrong["workunit_ix"], voted.filter(voted.is_duplicated())]).unique()
