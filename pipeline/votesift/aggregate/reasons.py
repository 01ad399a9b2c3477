"""Why a record is not a vote, and what BOINC's state codes mean (db/boinc_db_types.h)."""

import polars as pl

REASONS = {
    "repeated_row": "another copy of the same result counts instead",
    "unfinished": "not sent yet, or still with its host",
    "unsendable": "the server could not send it",
    "client_error": "it crashed or was aborted",
    "timed_out": "the host did not answer in time",
    "not_needed": "the workunit ended before it was sent",
    "unusable_output": "the validator could not read the output",
    "host_detached": "the host left the project, or its account was wiped",
    "unknown_outcome": "its outcome is not one of BOINC's",
    "no_host": "hostid 0, as after an account was wiped",
    "empty_answer": "the output has 0 bytes",
    "other_app": "its workunit is not of the chosen app",
    "no_time": "a period was chosen, and its workunit has no time",
    "outside_period": "its workunit was last answered outside the chosen period",
    "own_copy": "it is a repair or a check that your own account computed",
    "no_result": "it has neither a result nor a verdict",
    "not_comparable": "it has no verdict, and its checksum cannot show whether it agrees",
    "conflicting_votes": "its host gave different answers to this workunit",
    "duplicate_vote": "its host's same answer to this workunit counts once",
}
Reason = pl.Enum(list(REASONS))

_SUCCESS = 1
_FAILURES = {
    0: "unfinished",
    2: "unsendable",
    3: "client_error",
    4: "timed_out",
    5: "not_needed",
    6: "unusable_output",
    7: "host_detached",
}

SUCCEEDED = pl.col("outcome").fill_null(_SUCCESS) == _SUCCESS
# A crash is marked invalid too, so a verdict only means something on a success.
VALID = SUCCEEDED & pl.col("validate_state").eq_missing(1)
INVALID = SUCCEEDED & pl.col("validate_state").eq_missing(2)
# In a plain table, 0 is an id like any other.
HOSTLESS = (pl.col("host") == "0") & pl.col("result_id").is_not_null()


def because(name: str) -> pl.Expr:
    return pl.lit(name, Reason)


def own_reason() -> pl.Expr:
    """The reason that a record shows by itself, or null if it is an answer."""
    failure = pl.col("outcome").replace_strict(
        _FAILURES, default="unknown_outcome", return_dtype=Reason
    )
    return (
        pl.when(~SUCCEEDED)
        .then(failure)
        .when(HOSTLESS)
        .then(because("no_host"))
        .when(pl.col("result") == "")
        .then(because("empty_answer"))
    )
