"""One host, or two."""

import polars as pl

from votesift.aggregate import count_pairs
from votesift.aggregate.pace import paces, times_of
from votesift.report import wording
from votesift.report.ballots import among, every_vote
from votesift.report.explain.parts import (
    MOST_ROWS,
    Explanation,
    counts_table,
    example_list,
    pairs_table,
    times_table,
)
from votesift.report.layout import Lines, document, labelled, paragraph
from votesift.report.phrases import chance, counted, sentence, short
from votesift.report.portraits import pick_examples, while_active
from votesift.tables.findings import Findings, Times
from votesift.tables.votes import VoteLog

_COINCIDING = (
    "Two hosts coincide when both are in the majority, or both in the minority. A likely "
    "rate is the "
    "mean of Beta(count + 1, the rest + 1)."
)


def explain_host(log: VoteLog, findings: Findings, host_ix: int) -> Explanation:
    """A host's verdict, its record, whom it sided with, and its most telling workunits."""
    ring = findings.hosts["ring"][host_ix]
    own = pl.col("host_ix") == host_ix
    workunit_ix = log.votes.filter(own).select("workunit_ix").collect().to_series()
    votes = every_vote(log, findings, workunit_ix).with_columns(
        member=own | (pl.col("ring") == pl.lit(ring, pl.String)).fill_null(False),
        same=own.any().over("workunit_ix", "group"),
    )
    group = next((it for it in findings.assessment.groups if it.id == ring), None)
    active = votes.filter(while_active(log, group).any().over("workunit_ix")) if group else votes
    title = "Its record" if len(active) == len(votes) else f"Its record while {ring} was active"
    text = document(
        _verdict(log, findings, host_ix),
        counts_table(title, _record(findings, active, host_ix)),
        times_table(host_times(log, host_ix)),
        _partners(log, findings, votes.filter(~own), host_ix),
        _examples(findings, votes, ring),
        paragraph(_COINCIDING),
    )
    return Explanation(text, workunit_ix)


def host_times(log: VoteLog, host_ix: int) -> Times | None:
    if (pace := paces(log)) is None:
        return None
    return times_of(
        pace, log.votes.select(pl.col("host_ix") == host_ix).collect().to_series().to_numpy()
    )


def explain_pair(log: VoteLog, findings: Findings, first: int, second: int) -> Explanation:
    """How two hosts fared together, beside all pairs."""
    verdicts = [_verdict(log, findings, host_ix) for host_ix in (first, second)]
    both = pl.col("host_ix").is_in([first, second])
    theirs = log.votes.filter(both).select("workunit_ix").collect().to_series()
    workunit_ix = theirs.filter(theirs.is_duplicated()).unique()
    if workunit_ix.is_empty():
        never = paragraph("They never voted on the same workunit.")
        return Explanation(document(*verdicts, never), workunit_ix)

    pair = count_pairs(log, [first, second]).collect().row(0, named=True)
    votes = every_vote(log, findings, workunit_ix).with_columns(member=both)
    disputed = votes.filter("member", "disputed")
    agreed = disputed.select("workunit_ix", "group").is_duplicated().sum()
    counts = {
        "returned the same result": (pair["equal"], pair["met"]),
        "  where the workunit was disputed": (int(agreed) // 2, disputed.height // 2),
        "were both in the minority": (pair["both_in_minority"], pair["met"]),
        "coincided": (pair["coincided"], pair["met"]),
        "for comparison, any two hosts coincided": _all_coincidences(log),
    }
    text = document(
        *verdicts,
        counts_table(f"They met on {counted(pair['met'], 'workunit')}", counts),
        _examples(findings, votes, findings.hosts["ring"][first]),
        paragraph(_COINCIDING),
    )
    return Explanation(text, workunit_ix)


def _verdict(log: VoteLog, findings: Findings, host_ix: int) -> Lines:
    host = findings.hosts.row(host_ix, named=True)
    known = {name: value for name, value in log.hosts.row(host_ix, named=True).items() if value}
    group = next((group for group in findings.assessment.groups if group.id == host["ring"]), None)
    facts = {
        "Why": sentence(host["reason"]),
        "Colluding": f"{chance(host['p_colluding'])} likely"
        if findings.assessment.method == "model"
        else None,
        "Group": group
        and f"{group.id}, a {wording.KIND_NAMES[group.kind]}. {wording.behaviour(group)}",
        "Votes": f"{host['votes']:,}, of which {host['compared']:,} were compared with another",
        "Outvoted": host["outvoted"]
        and f"{counted(host['outvoted'], 'lost vote')} probably right, and beaten by a group",
        "Traits": "; ".join(
            f"{name} {short(known[trait])}" for trait, name in wording.traits_among(known).items()
        ),
    }
    title = f"Host {short(host['host'], 200)}: {host['verdict'].replace('_', ' ')}"
    return paragraph(title) + labelled({label: fact for label, fact in facts.items() if fact})


def _record(findings: Findings, votes: pl.DataFrame, host_ix: int) -> dict[str, tuple[int, int]]:
    def count(rows: pl.DataFrame, holds: pl.Expr) -> tuple[int, int]:
        return rows.filter(holds).height, rows.height

    own, same = pl.col("host_ix") == host_ix, pl.col("same")
    lost = ~pl.col("accepted") & pl.col("accepted_by").is_not_null()
    compared = votes.filter(own, pl.len().over("workunit_ix") > 1)
    honest = findings.hosts.filter(pl.col("verdict") == "honest", ~own)
    members, outsiders = votes.filter("member", ~own), votes.filter(~pl.col("member"))
    whom = "hosts that it met" if findings.hosts["ring"][host_ix] is None else "outsiders"
    return {
        "compared votes that lost": count(compared, lost),
        "  the same, for the honest hosts at all times": (
            int(honest["lost"].sum()),
            int(honest["compared"].sum()),
        ),
        "votes of fellow members equal to its own": count(members, same),
        "  in disputed workunits": count(members.filter("disputed"), same),
        f"votes of {whom} equal to its own": count(outsiders, same),
        "  in disputed workunits ": count(outsiders.filter("disputed"), same),
        "  where a fellow member voted too": count(
            outsiders.filter(among("workunit_ix", members["workunit_ix"])), same
        ),
    }


def _partners(log: VoteLog, findings: Findings, others: pl.DataFrame, host_ix: int) -> Lines:
    """Fellow members, then the hosts that it sided with most in disputes, then those met most."""
    closest = (
        others.group_by(partner="host_ix")
        .agg(
            pl.col("member").first(),
            sided=(pl.col("same") & pl.col("disputed")).sum(),
            times=pl.len(),
        )
        .sort("member", "sided", "times", "partner", descending=[True, True, True, False])
        .head(MOST_ROWS)
    )
    a, b = pl.col("host_a_ix"), pl.col("host_b_ix")
    pairs = count_pairs(log, [host_ix, *closest["partner"]]).filter((a == host_ix) | (b == host_ix))
    from_own_side = pairs.collect().with_columns(host_a_ix=host_ix, host_b_ix=a + b - host_ix)
    ordered = closest.select(host_b_ix="partner").join(
        from_own_side, on="host_b_ix", maintain_order="left"
    )
    return pairs_table("Its closest partners", ordered, findings.hosts)


def _examples(findings: Findings, votes: pl.DataFrame, ring: str | None) -> Lines:
    of_group = findings.group_workunits.filter(pl.col("ring") == pl.lit(ring, pl.String))
    weighed = votes.join(of_group.drop("ring"), on="workunit_ix", how="left")
    chosen = pick_examples(weighed.with_columns(pl.col("probability").fill_null(0)), MOST_ROWS)
    shown = votes.filter(among("workunit_ix", chosen))
    return example_list(shown.filter(pl.col("workunit_ix") == ix) for ix in chosen)


def _all_coincidences(log: VoteLog) -> tuple[int, int]:
    """Coincidences and meetings of all pairs, counted without making the pairs."""

    def pairs_among(voters: pl.Expr) -> pl.Expr:
        return (voters.cast(pl.Int64) * (voters.cast(pl.Int64) - 1) // 2).sum()

    voters, majority = pl.col("len"), pl.col("majority")
    coincided, met = (
        log.votes.group_by("workunit_ix")
        .agg(pl.len(), majority.sum())
        .select(
            coincided=pairs_among(majority) + pairs_among(voters - majority),
            met=pairs_among(voters),
        )
        .collect()
        .row(0)
    )
    return coincided, met
