"""One state for each result and workunit, however many nights and sources reported it."""

import polars as pl

from votesift.aggregate.encode import EFFORT
from votesift.aggregate.reasons import SUCCEEDED, because
from votesift.errors import InputError

TERMS = ("hr_class", "quorum", "estimated_work")  # on which a workunit was sent out


def mark_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """Set aside all but the latest copy of each result.

    Progress (reported, answered, judged) outranks `changed`, which some exports lack and which a
    dump and an archive may give in different zones. The rest only makes the choice repeatable.
    """
    if rows["result_id"].drop_nulls().n_unique() == rows["result_id"].count():
        return rows
    repeated = pl.col("result_id").is_not_null() & pl.col("result_id").is_duplicated()
    copies = rows.filter(repeated).sort(
        "result_id",
        pl.col("validate_state").is_in([1, 2]).fill_null(False),
        SUCCEEDED,
        pl.col("outcome").ne_missing(0),
        *("changed", "server_state", "outcome", "validate_state"),
        *("result", "host_ix", "second", "build_ix", *EFFORT),
    )
    superseded = pl.col("result_id").eq_missing(pl.col("result_id").shift(-1))
    # An export of a few columns does not unsay what a fuller one said.
    known = (
        pl.col("result", "digest", "second", *EFFORT).last(ignore_nulls=True).over("result_id"),
        pl.col("build_ix").max().over("result_id"),  # builds with unknown parts sort first
    )
    copies = copies.with_columns(known).with_columns(
        reason=pl.when(superseded)
        .then(because("repeated_row"))
        .when(pl.col("reason").is_null() & (pl.col("result") == ""))
        .then(because("empty_answer"))
        .otherwise("reason")
    )
    return pl.concat([rows.filter(~repeated), copies], rechunk=True)


def latest_workunits(records: pl.DataFrame) -> pl.DataFrame:
    """Each workunit's name, terms and `canonical_result_id`. A winner is never unchosen."""
    winner = pl.col("canonical_result_id")
    records = records.select(
        "workunit", "name", "changed", *TERMS, pl.when(winner > 0).then(winner)
    )
    if records["workunit"].n_unique() == len(records):
        return records.drop("changed")
    names = records.select("workunit", "name").drop_nulls().unique()
    clashes = names.filter(pl.col("workunit").is_duplicated()).sort(pl.all())
    if len(clashes):
        (workunit, name), (_, other) = clashes.head(2).rows()
        raise two_projects(f"Workunit {workunit!r} is named both {name!r} and {other!r}")
    return (
        records.sort("changed", winner, *TERMS)
        .group_by("workunit")
        .agg(pl.col("name", "canonical_result_id", *TERMS).last(ignore_nulls=True))
    )


def two_projects(sign: str) -> InputError:
    return InputError(
        f"{sign}, so these logs come from different projects. "
        "Audit each project on its own, with its own --store."
    )
