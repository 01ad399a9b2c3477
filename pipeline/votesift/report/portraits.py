"""The evidence that the page draws for each group. Each pass over the votes serves all groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from votesift.aggregate.pairs import pairs_among
from votesift.report.ballots import among, every_vote
from votesift.report.periods import HOUR, start_of_period
from votesift.report.rows import PROBABLY, PROBABLY_WRONG
from votesift.tables.findings import Findings, Group
from votesift.tables.votes import VoteLog

MEMBERS_DRAWN = 16
OUTSIDERS_DRAWN = 8

_TELLING_WORKUNITS = 10_000  # of each group, from which its drawn hosts and examples are picked


@dataclass(frozen=True)
class Portrait:
    """What can be shown of one group."""

    hosts: pl.DataFrame  # those drawn, members first: `host_ix`, `host`, `verdict`, `member`
    pairs: pl.DataFrame  # counts while the group was active; `a` and `b` are rows of `hosts`
    hours: pl.DataFrame  # `hour`, members' `votes`, and workunits `won` or `lost` with its result
    examples: list[pl.DataFrame]  # every vote of a workunit
    involved: pl.DataFrame  # `host`, and its votes with the group's wrong result, as `involved`


def portray(
    log: VoteLog, findings: Findings, wrongs: pl.DataFrame, rings: Sequence[str], examples: int = 4
) -> dict[str, Portrait]:
    """A portrait of each of these groups. `wrongs` is the table of `group_wrongs`."""
    if not rings:
        return {}
    cast = _votes_of_members(log, findings, rings)
    wrongs = wrongs.join(wrong_workunits(findings), ["ring", "workunit_ix"], "semi")
    hours = _by_hour(log, findings, cast, wrongs)
    involved = (
        wrongs.group_by("ring", "host_ix")
        .agg(involved=pl.len())
        .join(findings.hosts.select("host_ix", "host"), on="host_ix")
    )
    telling = _telling_votes(log, findings, cast)
    votes_of = {ring: telling.filter(pl.col("ring") == ring) for ring in rings}
    drawn = {ring: _hosts_to_draw(votes, findings) for ring, votes in votes_of.items()}
    example_ix = {ring: pick_examples(votes, examples) for ring, votes in votes_of.items()}
    seated = log.votes.select("workunit_ix", "host_ix", "group", "majority", "second", "build_ix")
    seated = seated.filter(among("host_ix", pl.concat(drawn.values())["host_ix"])).collect().lazy()
    pairs = {
        it.id: pairs_among(
            seated.filter(while_active(log, it), among("host_ix", drawn[it.id]["host_ix"])),
            len(log.hosts),
        )
        for it in findings.assessment.groups
        if it.id in drawn
    }
    ballots = every_vote(log, findings, pl.concat(example_ix.values()))
    return {
        ring: Portrait(
            drawn[ring],
            pairs=_among_drawn(pairs[ring].collect(), drawn[ring]),
            hours=hours.filter(pl.col("ring") == ring),
            examples=[ballots.filter(pl.col("workunit_ix") == ix) for ix in example_ix[ring]],
            involved=involved.filter(pl.col("ring") == ring).select("host", "involved"),
        )
        for ring in rings
    }


def while_active(log: VoteLog, group: Group) -> pl.Expr:
    """By vote: it falls in the group's active time and apps."""
    inside = pl.col("build_ix").is_not_null()
    if group.apps:
        inside = among("build_ix", log.builds.filter(pl.col("app").is_in(group.apps))["build_ix"])
    if group.active_from and group.active_until:
        inside &= (
            pl.col("second")
            .is_between(group.active_from.timestamp(), group.active_until.timestamp())
            .fill_null(True)
        )
    return inside


def wrong_workunits(findings: Findings) -> pl.DataFrame:
    """Where each group was probably wrong, if it is real. A suspect group's chances are all low."""
    probability = pl.col("probability")
    return findings.group_workunits.filter(probability >= PROBABLY * probability.max().over("ring"))


def pick_examples(votes: pl.DataFrame, count: int) -> pl.Series:
    """The workunits that show a group best: members agreeing against others, won and lost alike.

    `votes` has whole workunits, with `member`, `verdict`, `p_wrong` and the group's `probability`
    of error. Among equals the surest come first, as those that a spot check found wrong do.
    """
    member = pl.col("member")
    ranked = (
        votes.with_columns(allies=member.sum().over("workunit_ix", "group"))
        .group_by("workunit_ix")
        .agg(
            wrong=pl.col("probability").first() > 0,
            disputed=pl.col("group").n_unique() > 1,
            together=pl.col("allies").max() > 1,
            witnessed=(~member & (pl.col("verdict") == "honest")).any(),
            won=(member & pl.col("accepted")).any(),
            probability=pl.col("probability").first().round(2),
            p_wrong=pl.col("p_wrong").first().fill_null(0),
        )
    )
    merit = ["wrong", "disputed", "together", "witnessed"]
    return (
        ranked.sort("workunit_ix")
        .sort("probability", "p_wrong", descending=True, maintain_order=True)
        .with_columns(turn=pl.int_range(pl.len()).over(*merit, "won"))
        .sort(*merit, -pl.col("turn"), "won", descending=True)
        .get_column("workunit_ix")
        .head(count)
    )


def _votes_of_members(log: VoteLog, findings: Findings, rings: Sequence[str]) -> pl.DataFrame:
    """The members' votes. `probability` is null unless the group was probably wrong there."""
    of_these = pl.col("ring").is_in(rings)
    as_enum = pl.col("ring").cast(pl.Enum(rings))
    members = findings.hosts.filter(of_these).select("host_ix", as_enum)
    wrong = wrong_workunits(findings).filter(of_these)
    return (
        log.votes.select("workunit_ix", "host_ix", "second", "accepted")
        .filter(among("host_ix", members["host_ix"]))
        .join(members.lazy(), on="host_ix")
        .join(wrong.lazy().with_columns(as_enum), on=["ring", "workunit_ix"], how="left")
        .collect(engine="streaming")
    )


def _by_hour(
    log: VoteLog, findings: Findings, cast: pl.DataFrame, wrongs: pl.DataFrame
) -> pl.DataFrame:
    """What is `won` adds up to the group's damage."""
    hour = start_of_period(pl.col("second"), HOUR).alias("hour")
    damage = (
        findings.workunits.filter(PROBABLY_WRONG).drop_nulls("ring").select("ring", "workunit_ix")
    )
    won = log.votes.filter("accepted", among("workunit_ix", damage["workunit_ix"]))
    carried = won.select("workunit_ix", "second").collect().join(damage, "workunit_ix")
    counts = [
        votes.group_by("ring", "workunit_ix").agg(pl.min("second")).group_by("ring", hour).len(name)
        for name, votes in (("won", carried), ("lost", wrongs.remove("accepted")))
    ]
    counts.append(cast.group_by("ring", hour).len("votes").cast({"ring": pl.String}))
    every = pl.concat(counts, how="diagonal").drop_nulls("hour")
    return every.group_by("ring", "hour").sum()


def _telling_votes(log: VoteLog, findings: Findings, cast: pl.DataFrame) -> pl.DataFrame:
    """Every vote where a group was probably wrong or, if it never was, where most members met."""
    wrong = cast.drop_nulls("probability")
    never_wrong = cast.filter(~among("ring", wrong["ring"].unique()))
    workunits = (
        pl.concat([wrong, never_wrong])
        .group_by("ring", "workunit_ix")
        .agg(pl.col("probability").first(), members=pl.len())
        .sort("members", "probability", "workunit_ix", descending=[True, True, False])
        .filter(pl.int_range(pl.len()).over("ring") < _TELLING_WORKUNITS)
        .select(pl.col("ring").cast(pl.String), "workunit_ix", "probability")
    )
    return (
        log.votes.select("workunit_ix", "host_ix", "group", "accepted")
        .filter(among("workunit_ix", workunits["workunit_ix"]))
        .collect()
        .join(workunits, on="workunit_ix")
        .join(findings.workunits.select("workunit_ix", "p_wrong"), on="workunit_ix", how="left")
        .join(findings.hosts.select("host_ix", "verdict", own_ring="ring"), on="host_ix")
        .with_columns(member=pl.col("ring").eq_missing(pl.col("own_ring")))
    )


def _hosts_to_draw(votes: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    """Members that met each other, and the outsiders that met those most, honest ones first.

    In a large log even the busiest members rarely meet, so each pick follows the ones before.
    """
    host_ix, first, host = np.unique(votes["host_ix"], return_index=True, return_inverse=True)
    workunit = (votes["workunit_ix"].rank("dense") - 1).to_numpy()
    member = votes["member"].to_numpy()[first]
    ties = np.bincount(host) / (len(host) + 1)  # below 1, so that activity only breaks a draw
    picked: list[int] = []
    for _ in range(min(MEMBERS_DRAWN, member.sum())):
        open_ties = np.where(member, ties, -1)
        open_ties[picked] = -1
        picked.append(int(open_ties.argmax()))
        attended = np.zeros(len(workunit), bool)
        attended[workunit[host == picked[-1]]] = True
        ties += np.bincount(host[attended[workunit]], minlength=len(ties))
    hosts = findings.hosts.select("host_ix", "host", "verdict")[pl.Series(host_ix)]
    closest = np.lexsort((-ties, hosts["verdict"] != "honest"))
    outsiders = closest[~member[closest] & (ties[closest] >= 1)][:OUTSIDERS_DRAWN]
    return hosts.with_columns(member=member)[[*picked, *map(int, outsiders)]]


def _among_drawn(pairs: pl.DataFrame, drawn: pl.DataFrame) -> pl.DataFrame:
    for end in "ab":
        seats = drawn.select(pl.col("host_ix").alias(f"host_{end}_ix")).with_row_index(end)
        pairs = pairs.join(seats, on=f"host_{end}_ix")
    ordered = pairs.with_columns(a=pl.min_horizontal("a", "b"), b=pl.max_horizontal("a", "b"))
    return ordered.sort("b", "a")
