"""Turn an operator's file of recomputed workunits into checks, or say why it cannot be trusted."""

from dataclasses import dataclass

import polars as pl

from votesift.aggregate.pages import questions_of
from votesift.audit.checks import judge_votes, votes_on
from votesift.audit.ledger import Ledger
from votesift.audit.refusals import (
    refuse,
    refuse_contradictions,
    refuse_other_spelling,
    refuse_stale,
)
from votesift.errors import InputError
from votesift.tables.checks import Checks
from votesift.tables.votes import VoteLog

_USE_A_VERDICT = "Give a `verdict` column instead, with right or wrong for the accepted result."

_result, _right, _accepted = pl.col("result"), pl.col("right"), pl.col("accepted")


@dataclass(frozen=True)
class Recorded:
    checks: pl.DataFrame  # all of them, old and new
    new: int
    wrong: int  # accepted results that the new ones contradict
    known: int  # rows that repeat a check
    blank: int  # rows that are not filled in


def record_checks(log: VoteLog, ledger: Ledger, rows: pl.DataFrame, file: str) -> Recorded:
    """`rows` is as from `read_checks`. One bad row refuses them all."""
    filled = rows.filter(_result.is_not_null() | _right.is_not_null())
    if filled.is_empty():
        raise InputError(
            f"{file} holds no check. For each workunit, fill in a `result` column with the correct "
            "result, or a `verdict` column with right or wrong for the accepted one."
        )
    filled = _with_ids(log, filled, file)
    votes = votes_on(log, filled["workunit"])
    refuse_stale(filled, votes, ledger.planned, file)
    refuse_other_spelling(filled, votes, ledger.planned, file)
    old = ledger.checks
    stated = pl.concat(
        [old.with_columns(place=pl.lit(None, pl.String)), as_checks(filled, votes, file)]
    )
    refuse_contradictions(stated, file)

    # A result says more than a verdict, so it takes a verdict's place.
    checks = stated.sort(_result.is_null(), maintain_order=True).unique("workunit", keep="first")
    new = checks.join(old, "workunit", "anti")
    return Recorded(
        checks=Checks.cast(checks.sort("workunit")),
        new=len(new),
        wrong=len(new.filter(~_right)),
        known=len(filled) - len(new),
        blank=len(rows) - len(filled),
    )


def _with_ids(log: VoteLog, rows: pl.DataFrame, file: str) -> pl.DataFrame:
    """Find each workunit by its id, or else by its name."""
    given = rows["workunit"]
    known = log.workunits.filter(
        pl.any_horizontal(pl.col("workunit", "name").is_in(given.implode()))
    ).collect()
    named = known.drop_nulls("name").unique("name", keep="none")
    by_name = given.replace_strict(named["name"], named["workunit"], default=None)
    ids = pl.when(given.is_in(known["workunit"].implode())).then(given).otherwise(by_name)
    rows = rows.with_columns(id=ids)
    if rows["id"].has_nulls():
        rows = _with_ids_of_questions(log, rows, file)
    remedy = "Correct the id, ingest its log, or widen the --since, --window or --app last used."
    refuse(rows.filter(pl.col("id").is_null()), file, "has no vote in the store", remedy)
    return rows.with_columns(workunit="id").drop("id")


def _with_ids_of_questions(log: VoteLog, rows: pl.DataFrame, file: str) -> pl.DataFrame:
    """A page of crowd work stands for its question, if it has only one."""
    asked = questions_of(log, rows.filter(pl.col("id").is_null())["workunit"])
    pages = asked.group_by("page").agg(questions="workunit").rename({"page": "workunit"})
    rows, questions = (
        rows.join(pages, "workunit", "left", maintain_order="left"),
        pl.col("questions"),
    )
    if len(several := rows.filter(questions.list.len() > 1)):
        example = min(several["questions"][0])[:60]
        refuse(several, file, "has several questions", f"Give a row for each, as {example!r}.")
    return rows.with_columns(id=pl.coalesce("id", questions.list.first())).drop("questions")


def as_checks(rows: pl.DataFrame, votes: pl.DataFrame, file: str) -> pl.DataFrame:
    """The rows as checks, each with its `place`."""
    winners = votes.group_by("workunit").agg(
        winners=pl.col("host").filter(_accepted).sort(),
        spellings=_result.filter(_accepted).drop_nulls().unique(),
        results=_result.drop_nulls().unique(),
    )
    rows = rows.join(winners, "workunit", maintain_order="left")
    decided, spellings = pl.col("winners").list.len() > 0, pl.col("spellings").list.len()
    fault = "has no accepted result to pass a verdict on"
    refuse(rows.filter(_result.is_null(), ~decided), file, fault, "Give its `result` instead.")

    unseen = _result.is_not_null() & ~_result.is_in(pl.col("results"))
    fault = "has accepted votes whose checksums differ or are missing, so a new one shows nothing"
    refuse(rows.filter(unseen, decided, spellings != 1), file, fault, _USE_A_VERDICT)

    implied = pl.when(decided & _result.is_not_null()).then(_result.is_in(pl.col("spellings")))
    rows = rows.with_columns(right=pl.coalesce(implied, _right))

    fullest = rows.sort(_result.is_null()).unique("workunit", keep="first")
    counts = (
        judge_votes(votes, fullest)
        .group_by("workunit")
        .agg(answers=pl.col("correct").count(), wrong_answers=(~pl.col("correct")).sum())
    )
    rows = rows.join(counts, "workunit", maintain_order="left")
    return Checks.cast(rows).with_columns(place=rows["place"])
