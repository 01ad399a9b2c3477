"""Who agreed with whom in a workunit.

The validator's verdict outranks the checksum, which is only the client's claim. Each function takes
answers sorted by `workunit_ix` and `host_ix`, with these columns:

    valid, invalid   the verdict; neither means that there is none
    decided          the workunit table names a winner
    has_validator    its log has verdicts, if not yet for this answer
    tolerant         the validator lets different checksums match
    digest           a hash of the result
    reason           null, but for a valid row that is no vote: it still shows what won
"""

import polars as pl

from votesift.aggregate.encode import EFFORT
from votesift.aggregate.partitions import packed
from votesift.aggregate.reasons import because

_WORKUNIT = "workunit_ix"
_VOTER = (_WORKUNIT, "host_ix")

valid, invalid, digest = pl.col("valid"), pl.col("invalid"), pl.col("digest")
_unjudged = ~valid & ~invalid
_counts = pl.col("reason").is_null()


def is_unusual() -> pl.Expr:
    """Whether an answer keeps its workunit from being one accepted group of different hosts.

    Most workunits are just that, and skip `form_groups`, which would find the same.
    """
    follows = _as_before("valid") & (valid | _as_before("digest")) & ~_as_before("host_ix")
    plain = ~pl.col("has_validator") & ~pl.col("decided")
    sound = valid | (plain & digest.is_not_null())
    return ~(_counts & sound & (follows | ~_as_before(_WORKUNIT)))


def form_groups(answers: pl.DataFrame) -> pl.DataFrame:
    """Give each answer a `reason`, or its `group`, `accepted`, `majority` and `comparable`."""
    answers = _one_vote_per_host(_take_sides(answers))
    answers = _find_majority(answers)
    return _number_groups(answers)


def _take_sides(answers: pl.DataFrame) -> pl.DataFrame:
    """Find who `wins` with the validator, and set aside the answers that cannot be placed."""
    answers = _set_aside(answers, _unjudged & digest.is_null(), "no_result")
    if not answers.select(
        pl.any_horizontal("valid", "invalid", "decided", "tolerant").any()
    ).item():
        return answers.with_columns(wins=False, like_winner=False, like_loser=False, judged=False)
    winners = pl.when(valid).then(digest)
    answers = answers.with_columns(
        like_winner=digest.is_not_null() & valid.any().over(_WORKUNIT, "digest"),
        like_loser=invalid.any().over(_WORKUNIT, "digest"),
        judged=pl.col("decided") | (~_unjudged).any().over(_WORKUNIT),
        decided=pl.col("decided") | valid.any().over(_WORKUNIT),
        lowest_winner=winners.min().over(_WORKUNIT),
        highest_winner=winners.max().over(_WORKUNIT),
    ).with_columns(
        wins=valid | (_unjudged & pl.col("like_winner")),
        tolerant=pl.col("tolerant").any().over(_WORKUNIT)
        | pl.col("lowest_winner").ne_missing(pl.col("highest_winner")),
    )
    unlike_any = _unjudged & ~pl.col("like_winner") & ~pl.col("like_loser")
    may_have_won = pl.col("judged") & (pl.col("tolerant") | pl.col("lowest_winner").is_null())
    return _set_aside(answers, unlike_any & may_have_won, "not_comparable")


def _one_vote_per_host(answers: pl.DataFrame) -> pl.DataFrame:
    """Of a host's identical answers keep the first, and of conflicting ones none."""
    answers = answers.with_columns(losing_digest=pl.when(~pl.col("wins")).then(digest))
    if not answers.select(_as_before(*_VOTER).any()).item():
        return answers
    answers = answers.sort(
        *_VOTER, ~_counts, _unjudged, "second", "build_ix", "digest", *EFFORT, nulls_last=True
    ).with_columns(again=_counts & _as_before(*_VOTER))
    answers = answers.with_columns(changed=pl.col("again") & ~_as_before("wins", "losing_digest"))
    torn = pl.col("changed").any().over(packed(pl.col(_WORKUNIT), pl.col("host_ix")))
    answers = _set_aside(answers, torn, "conflicting_votes")
    return _set_aside(answers, pl.col("again"), "duplicate_vote")


def _find_majority(answers: pl.DataFrame) -> pl.DataFrame:
    """Name each group after its lowest host, its `leader`, and find the strictly largest one."""
    hidden = ~pl.col("wins") & (digest.is_null() | pl.col("like_winner"))
    voter = pl.when(_counts).then("host_ix")
    size, largest = pl.col("size"), pl.col("largest")
    answers = (
        answers.with_columns(
            leader=pl.when(hidden | ~_counts)
            .then(voter)
            .otherwise(voter.min().over(_WORKUNIT, "wins", "losing_digest")),
            comparable=~hidden & ~pl.col("tolerant"),
        )
        .with_columns(size=_counts.sum().over(_WORKUNIT, "leader"))
        .with_columns(largest=size == size.max().over(_WORKUNIT))
        .with_columns(majority=largest & (largest.sum().over(_WORKUNIT) == size))
    )
    # With no verdict yet, a tolerant validator may still find that all of these match.
    may_match = pl.col("tolerant") & ~pl.col("judged") & ~pl.col("majority")
    return _set_aside(answers, may_match, "not_comparable")


def _number_groups(answers: pl.DataFrame) -> pl.DataFrame:
    """The accepted group is 0, and the others follow in the order of their leaders."""
    rejected = pl.col("judged") & pl.col("like_loser")
    # A validator that had been content with one answer would have marked it valid.
    waiting = (pl.col("size") == 1) & pl.col("has_validator").any().over(_WORKUNIT)
    accepted = pl.when("decided").then("wins").otherwise(pl.col("majority") & ~rejected & ~waiting)
    place = pl.when("accepted").then(0).otherwise(pl.col("leader") + 1)
    rank = pl.when(_counts).then(packed(pl.col(_WORKUNIT), place)).rank("dense")
    return (
        answers.with_columns(accepted=accepted)
        .with_columns(rank=rank, comparable=pl.col("comparable") | pl.col("accepted"))
        .with_columns(group=(pl.col("rank") - pl.col("rank").min().over(_WORKUNIT)).cast(pl.UInt16))
    )


def _as_before(*names: str) -> pl.Expr:
    """Whether these columns are the same as in the row above."""
    return pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in names)


def _set_aside(answers: pl.DataFrame, condition: pl.Expr, reason: str) -> pl.DataFrame:
    """An earlier reason stands."""
    return answers.with_columns(
        pl.col("reason").fill_null(pl.when(condition).then(because(reason)))
    )
