"""Signs that a plain table's columns were taken for the wrong roles. A misread is an error."""

import polars as pl

from votesift.errors import InputError, listed
from votesift.ingest.layouts import Layout

_LEAST_ROWS, _SAMPLE_ROWS = 30, 50_000
_LEAST_SPLITS = 3


def check_columns(frame: pl.DataFrame, layout: Layout) -> None:
    """`frame` has a table's first rows, under the names of their roles."""
    if "result" not in frame:
        return
    votes = frame.head(_SAMPLE_ROWS).select("workunit", "host", "result").drop_nulls()
    if len(votes) < _LEAST_ROWS:
        return
    workunit, host, result = (
        repr(" + ".join(layout.roles[it])[:60]) if it in layout.roles else it
        for it in votes.columns
    )
    distinct = votes.unique()
    torn = distinct.filter(distinct.select("workunit", "host").is_duplicated())
    if 2 * len(votes.join(torn, ["workunit", "host"], "semi")) > len(votes):
        raise InputError(
            f"with the column {workunit} as the workunit and {host} as the host, most rows "
            "contradict another row of the same host and workunit. Name the right column with "
            f"--column workunit=NAME; repeat that to join several.{_others(layout)}"
        )
    # Results that never differ within a workunit, but gather several, are the real workunits.
    workunits, results = (votes[it].n_unique() for it in ("workunit", "result"))
    if (
        results + _LEAST_SPLITS <= workunits == votes.select("workunit", "result").n_unique()
        and 1.3 * workunits < len(distinct) < 1.01 * votes.select("host", "result").n_unique()
        and 3 * results > workunits
    ):
        raise InputError(
            f"no workunit has two different results, but a result often has several workunits, so "
            f"the columns {workunit} and {result} seem to be swapped. Check --column, or give "
            "--column workunit=NAME --column result=NAME."
        )


def refuse_empty_results(empty: int, rows: int, layout: Layout) -> None:
    if rows >= _LEAST_ROWS and 2 * empty > rows:
        raise InputError(
            f"{empty:,} of {rows:,} rows have nothing in the result column "
            f"{layout.roles['result'][0][:60]!r}. Name the right one with --column result=NAME, or "
            f"remove the rows that hold no answer.{_others(layout)}"
        )


def _others(layout: Layout) -> str:
    names = [repr(name[:40]) for name in layout.unused]
    return f" Its unused columns are {listed(names)}." if names else ""
