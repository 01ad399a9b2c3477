"""What the members of a group have in common. A trait is reported, and decides nothing here."""

import msgspec
import polars as pl

from votesift.tables.votes import VoteLog

OWNER_TRAITS = ("user", "team")
HOST_TRAITS = (*OWNER_TRAITS, "os", "cpu", "gpu")
BUILD_TRAITS = ("platform", "app_version")

_VALUES_PER_TRAIT = 5
_CHANCE = 0.05  # that a trait is listed for a group of hosts drawn by lot
_UNUSUAL = 1.5  # times as common in a group as outside it


class CommonTrait(msgspec.Struct, frozen=True):
    """One value that several members of a group have."""

    trait: str
    value: str
    members: int  # hosts of the group that have it
    other_hosts: int  # hosts outside the group that have it


def common_traits(log: VoteLog, grouped: pl.DataFrame) -> dict[str, tuple[CommonTrait, ...]]:
    """By group: users and teams that members share, and unusual traits that half of them have.

    `grouped` has `host_ix` and `ring`. What chance would share is left out.
    """
    if grouped.is_empty():
        return {}
    traits = _traits_of_hosts(log)
    members = grouped.lazy().select("host_ix", "ring", size=pl.len().over("ring"))
    inside = pl.col("members") / pl.col("size")
    outside = (pl.col("everywhere") - pl.col("members")) / (log.hosts.height - pl.col("size"))
    # Chernoff's bound on a chance overlap, exp(-n KL(k/n || p)), against all that could overlap.
    n, k, p = pl.col("everywhere"), pl.col("members"), pl.col("size") / log.hosts.height
    surprise = k * (k / n / p).log() + ((n - k) * ((1 - k / n) / (1 - p)).log()).fill_nan(0)
    no_accident = (k > n * p) & (surprise > (pl.col("tried") / _CHANCE).log())
    common = (
        traits.with_columns(everywhere=pl.len().over("trait", "value"))
        .filter(n > 1)
        .with_columns(tried=pl.col("value").n_unique().over("trait"))
        .join(members, on="host_ix")
        .group_by("ring", "trait", "value")
        .agg(pl.col("size", "everywhere", "tried").first(), members=pl.len())
        .filter(
            pl.col("members") > 1,
            no_accident,
            pl.col("trait").is_in(OWNER_TRAITS)
            | ((inside >= 0.5) & (inside >= _UNUSUAL * outside)),
            pl.col("everywhere") < log.hosts.height,
        )
        .sort(pl.col("members").cast(pl.Int64).neg(), "everywhere", "trait", "value")
        .filter(pl.int_range(pl.len()).over("ring", "trait") < _VALUES_PER_TRAIT)
        .select("ring", "trait", "value", "members", pl.col("everywhere") - pl.col("members"))
        .collect()
    )
    return {
        ring: tuple(CommonTrait(*row) for row in rows)
        for ring, rows in common.rows_by_key("ring").items()
    }


def _traits_of_hosts(log: VoteLog) -> pl.LazyFrame:
    """`host_ix`, `trait`, `value`. A host has every platform and version that it voted with."""
    traits = log.hosts.lazy().unpivot(HOST_TRAITS, index="host_ix", variable_name="trait")
    if log.builds.height > 1:
        used = log.votes.select("host_ix", "build_ix").unique().collect(engine="streaming")
        builds = used.join(log.builds, on="build_ix").lazy()
        of_builds = builds.unpivot(BUILD_TRAITS, index="host_ix", variable_name="trait").unique()
        traits = pl.concat([traits, of_builds])
    return traits.drop_nulls("value")
