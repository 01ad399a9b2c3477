"""The work on one partition: from its records to its votes."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from votesift.aggregate.encode import EFFORT
from votesift.aggregate.groups import form_groups, is_unusual
from votesift.aggregate.latest import latest_workunits, mark_repeats
from votesift.aggregate.partitions import Partition, in_order, starts
from votesift.aggregate.reasons import INVALID, VALID
from votesift.aggregate.roster import Numbering
from votesift.aggregate.selection import Scope
from votesift.errors import InputError
from votesift.tables.votes import Votes, Workunits

MOST_VOTERS = 10_000  # on one workunit; the gold tasks of crowd work reach a few thousand

Share = tuple[Partition, Partition]  # of the records and of the workunit table, for the same keys

_VERDICTS = ("valid", "invalid", "decided", "has_validator", "tolerant")
_EVIDENCE = ("digest", "reason", "second", "build_ix", *EFFORT)
_GROUPING = ("group", "accepted", "majority", "comparable")
_ASIDE = ("reason", "row", "host_ix", "build", "second", "sent")
_NOT_THE_HOSTS = ("repeated_row", "other_app", "no_time", "outside_period")
_counts = pl.col("reason").is_null()


@dataclass(frozen=True)
class Rules:
    """What a partition needs to know of the whole log."""

    numbering: Numbering
    scope: Scope
    tolerant: list[int]  # the build_ix whose validator lets different checksums match
    accepts_all: list[int]  # those whose validator compares nothing


@dataclass(frozen=True)
class Tally:
    """The outcome of one partition. Its workunits are numbered from 0."""

    votes: pl.DataFrame
    workunits: pl.DataFrame
    set_aside: pl.DataFrame  # `reason`, and `row` if the records had it
    by_host: pl.DataFrame  # SetAside, unsorted


def tally(rules: Rules, partitions: Share) -> Tally:
    rows = mark_repeats(rules.numbering.apply(partitions[0].load()))
    # A valid row that is no vote stays for now, since it shows what the validator chose.
    telling = _counts | (VALID & (pl.col("reason") != "repeated_row"))
    failed, answers = rows.filter(~telling), rows.filter(telling)

    answers = answers[in_order(answers)]
    answers = answers.with_columns(workunit_ix=_number_runs(answers["workunit"]))
    workunits = _describe(answers, latest_workunits(partitions[1].load()))
    answers = _with_verdicts(answers, workunits, rules)
    _refuse_crowds(answers)
    answers = _with_groups(answers)

    votes = answers.filter(_counts)
    workunits = _with_acceptance(_with_self_validation(workunits, answers), answers)
    aside = pl.selectors.by_name(*_ASIDE, require_all=False)
    unheard = answers.select(aside).filter(~_counts)
    return Tally(
        votes=Votes.cast(votes.with_columns(workunit_ix=_number_runs(votes["workunit_ix"]))),
        workunits=Workunits.cast(workunits.with_row_index("workunit_ix")),
        set_aside=pl.concat([failed.select(aside), unheard]).drop(_ASIDE[2:]),
        by_host=_by_host(failed.select(aside), unheard, rules),
    )


def _by_host(failed: pl.DataFrame, unheard: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """A task that was never answered is dated by when it was sent."""
    app = pl.lit(rules.numbering.app_of_build).gather("build")
    selected = failed.filter(rules.scope.covers(app, pl.coalesce("second", "sent")))
    return (
        pl.concat([selected, unheard])
        .filter(pl.col("host_ix").is_not_null(), ~pl.col("reason").is_in(_NOT_THE_HOSTS))
        .group_by("host_ix", "reason", app=app)
        .len("count")
    )


def _number_runs(column: pl.Series) -> pl.Series:
    return pl.Series(np.cumsum(starts(column), dtype=np.uint32) - np.uint32(1))


def _describe(answers: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    workunits = answers.select("workunit").filter(starts(answers["workunit_ix"]))
    return workunits.join(known, "workunit", "left", maintain_order="left")


def _with_verdicts(answers: pl.DataFrame, workunits: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    winner = workunits["canonical_result_id"].gather(answers["workunit_ix"])
    # The workunit table can be newer than the winner's own row.
    named_winner = (pl.col("result_id") == winner).fill_null(False) & ~INVALID
    answers = answers.with_columns(
        valid=VALID | named_winner,
        invalid=INVALID,
        has_validator=pl.col("validate_state").is_not_null(),
        decided=winner.is_not_null(),
        tolerant=pl.col("build_ix").is_in(rules.tolerant).fill_null(False)
        if rules.tolerant
        else False,
        reason=rules.scope.exclusion(rules.numbering.builds),
    )
    if not rules.accepts_all:
        return answers
    # Such a validator keeps the first result, and its word on the others means nothing.
    unguarded = pl.col("valid") & pl.col("build_ix").is_in(rules.accepts_all).fill_null(False)
    first = (
        pl.col("digest").sort_by(~pl.col("named"), ~pl.col("valid"), "second", "host_ix").first()
    )
    differs = unguarded & (pl.col("digest") != first.over("workunit_ix")).fill_null(False)
    return answers.with_columns(named=named_winner).with_columns(
        valid=pl.col("valid") & ~differs, invalid=pl.col("invalid") | differs
    )


def _refuse_crowds(answers: pl.DataFrame) -> None:
    workunit_ix = answers["workunit_ix"]
    if not (workunit_ix == workunit_ix.shift(MOST_VOTERS)).any():
        return
    voters = answers.filter(_counts).group_by("workunit").agg(pl.col("host_ix").n_unique())
    crowds = voters.filter(pl.col("host_ix") > MOST_VOTERS).sort("workunit")
    if len(crowds):
        workunit, count = crowds.row(0)
        raise InputError(
            f"Workunit {workunit!r} has {count:,} voters, and the limit is {MOST_VOTERS:,}. "
            "Check with `votesift inspect` that the right column is read as the workunit, "
            "or remove this workunit from the log."
        )


def _with_groups(answers: pl.DataFrame) -> pl.DataFrame:
    unusual = _in_workunit(answers, is_unusual())[answers["workunit_ix"].to_numpy()]
    places = np.flatnonzero(unusual)
    answers = answers.with_columns(
        group=pl.lit(0, pl.UInt16), accepted=True, majority=True, comparable=True
    )
    if not len(places):
        return answers
    disputes = answers.select("workunit_ix", "host_ix", *_VERDICTS, *_EVIDENCE)[places]
    grouped = form_groups(disputes.with_columns(place=places)).sort("place")
    return answers.with_columns(
        answers[name].clone().scatter(places, grouped[name]) for name in ("reason", *_GROUPING)
    )


def _with_self_validation(workunits: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Only result ids tell two results of a host from one that was exported twice."""
    found = np.zeros(len(workunits), np.bool_)
    if (answers["reason"] == "duplicate_vote").any():
        host = pl.col("host_ix")
        alone = (
            answers.filter("valid")
            .group_by("workunit_ix")
            .agg(
                alone=(pl.col("result_id").count() > 1)
                & (host.n_unique() == 1)
                & host.max().is_not_null()
            )
        )
        found[alone.filter("alone")["workunit_ix"].to_numpy()] = True
    return workunits.with_columns(self_validated=found)


def _with_acceptance(workunits: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Keep the workunits that have a vote, and say who chose their result."""
    choosers = Workunits.accepted_by.dtype
    by_validator = pl.Series(_in_workunit(answers, pl.col("valid") | pl.col("decided")))
    by_majority = pl.Series(_in_workunit(answers, _counts & pl.col("accepted")))
    return workunits.with_columns(
        accepted_by=pl.when(by_validator)
        .then(pl.lit("validator", choosers))
        .when(by_majority)
        .then(pl.lit("majority", choosers))
    ).filter(_in_workunit(answers, _counts))


def _in_workunit(answers: pl.DataFrame, condition: pl.Expr) -> NDArray[np.bool_]:
    """For each workunit, whether any of its answers meets the condition."""
    workunit_ix = answers["workunit_ix"]
    count = workunit_ix[-1] + 1 if len(workunit_ix) else 0
    meets = answers.select(condition).to_series()
    found = np.full(count, meets.all())
    if not meets.all():
        found[workunit_ix.filter(meets).to_numpy()] = True
    return found
