"""A page of crowd work whose questions became workunits, named PAGE/QUESTION."""

import polars as pl

from votesift.tables.votes import VoteLog


def questions_of(log: VoteLog, pages: pl.Series) -> pl.DataFrame:
    """Each `workunit` of these pages, with its `page`. Zooniverse's have a workflow in between."""
    workunits = log.workunits.select("workunit").filter(pl.col("workunit").str.contains("/"))
    return pl.concat(
        workunits.with_columns(page=pl.col("workunit").str.replace(f"(/[^/]*){{{parts}}}$", ""))
        .filter(pl.col("page").is_in(pages.implode()))
        .collect()
        for parts in (1, 2)
    )
