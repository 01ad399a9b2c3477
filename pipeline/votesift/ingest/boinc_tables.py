"""The meaning of the rows of BOINC's tables, whichever format they came in."""

from functools import cache

import dataframely as dy
import polars as pl

from votesift.ingest.batches import REPEATED_HEADER, by_role, conform, repeats_header, sift
from votesift.ingest.details import Details, number_types
from votesift.ingest.digests import digests
from votesift.ingest.projects import ProjectSampler
from votesift.ingest.rows import Rows
from votesift.ingest.times import UTC_TIME, TimeColumn
from votesift.ingest.verdicts import OUTCOMES, SUCCESS, VALIDATE_STATES, codes
from votesift.tables.records import (
    AppRecords,
    AppVersionRecords,
    Batch,
    HostRecords,
    PlatformRecords,
    Records,
    RejectedRows,
    WorkunitRecords,
)

_STATES = {"server_state": {}, "outcome": OUTCOMES, "validate_state": VALIDATE_STATES}
_NOTHING = ["", "NULL"]
_NEVER = "1970-01-01 00:00:00"  # FROM_UNIXTIME(0)

# Servers once listed a host's GPUs as [CUDA|model|count|memory|driver|OpenCL], and now do so in
# JSON. An OpenCL-only GPU has no driver in the older form.
_LISTED = r"\[(?:CUDA|CAL|INTEL|apple_gpu|opencl_gpu)\|"
_GPU_PATTERNS = {
    "gpu": {"misc": r'"model": *"([^"]*)', "coprocessors": _LISTED + r"([^|]*)"},
    "gpu_driver": {
        "misc": r'"driver_version": *"([^"]*)',
        "coprocessors": _LISTED + r"[^|]*\|\d+\|\d+MB\|([^|\]]*)\|",
    },
}


def results(rows: Rows, sampler: ProjectSampler, times: TimeColumn, details: Details) -> Batch:
    text = by_role(rows)
    numbers = {
        role: text[role].cast(pl.Int64, strict=False)
        for role in ("result_id", "workunit", "host")
        if role in text
    } | {role: codes(text[role], words) for role, words in _STATES.items() if role in text}
    faults = {REPEATED_HEADER: repeats_header(rows, "host")} | {
        f"unreadable_{rows.layout.roles[role][0]}": values.is_null()
        for role, values in numbers.items()
        if values.has_nulls()
    }
    del numbers["workunit"], numbers["host"]

    digest = {"result": digests(text["outputs"])} if "outputs" in text else {}
    frame = text.with_columns(**_present(_result_meanings(), text) | numbers | digest)
    if "outcome" not in text:  # which also tells later stages that host 0 is no host
        frame = frame.with_columns(outcome=pl.lit(SUCCESS, pl.Int8))
    frame, rejected = sift(rows, frame, faults)
    if "time" in frame:
        frame = frame.with_columns(time=times.read(frame, rows.unit))
    frame = details.read(frame, rows.unit)
    sampler.see(frame)
    return Batch(records=conform(frame, Records), rejected=rejected)


def workunits(rows: Rows) -> Batch:
    text = by_role(rows)
    meanings = {
        **_numbers(WorkunitRecords),
        **{role: _unless(role) for role in ("name", "xml_doc", "result_template_file")},
        **{role: _unless(role, "0") for role in ("app", "hr_class")},
        "canonical_result_id": _unless("canonical_result_id", "0").cast(pl.Int64, strict=False),
        "changed": _date_text("changed"),
    }
    frame = text.with_columns(**_present(meanings, text))
    frame, rejected = sift(rows, frame, {"unreadable_id": _no_id(text["workunit"])})
    return Batch(workunits=conform(frame, WorkunitRecords), rejected=rejected)


def hosts(rows: Rows) -> Batch:
    text = by_role(rows)
    meanings = {
        "user": _unless("user", "0"),
        "os": _unless("os"),
        "cpu": _unless("cpu"),
        "cpu_vendor": _unless("cpu_vendor"),
        "max_results_day": pl.col("max_results_day").cast(pl.Int64, strict=False),
        "changed": _unix_time("changed"),
    }
    derived = {
        trait: pl.coalesce(found)
        for trait, patterns in _GPU_PATTERNS.items()
        if (found := [_all_of(role, it) for role, it in patterns.items() if role in text])
    }
    if "user" in text and "rpc_seqno" in text:  # a merge leaves the new id in rpc_seqno
        derived["merged_into"] = pl.when(pl.col("user") == "0").then(_unless("rpc_seqno", "0"))
    frame = text.with_columns(**_present(meanings, text), **derived)
    frame, rejected = sift(rows, frame, {"unreadable_id": _no_id(text["host"])})
    return Batch(hosts=conform(frame, HostRecords), rejected=rejected)


def apps(rows: Rows) -> Batch:
    frame, rejected = _names(rows, AppRecords)
    return Batch(apps=frame, rejected=rejected)


def app_versions(rows: Rows) -> Batch:
    frame, rejected = _names(rows, AppVersionRecords)
    return Batch(app_versions=frame, rejected=rejected)


def platforms(rows: Rows) -> Batch:
    frame, rejected = _names(rows, PlatformRecords)
    return Batch(platforms=frame, rejected=rejected)


def _names[Schema: dy.Schema](
    rows: Rows, schema: type[Schema]
) -> tuple[dy.DataFrame[Schema], dy.DataFrame[RejectedRows] | None]:
    text = by_role(rows)
    meanings = {role: _unless(role) for role in rows.layout.roles} | _numbers(schema)
    frame = text.with_columns(**_present(meanings, text))
    frame, rejected = sift(rows, frame, {"unreadable_id": _no_id(text.to_series(0))})
    return conform(frame, schema), rejected


def _numbers(schema: type[dy.Schema]) -> dict[str, pl.Expr]:
    return {
        role: pl.col(role).cast(kind, strict=False) for role, kind in number_types(schema).items()
    }


def _all_of(role: str, pattern: str) -> pl.Expr:
    """What the pattern's group matches, for each GPU."""
    found = pl.col(role).str.extract_all(pattern).list.eval(pl.element().str.extract(pattern))
    return found.list.join(", ").replace("", None)


@cache
def _result_meanings() -> dict[str, pl.Expr]:
    return {
        **{role: _unless(role, "0") for role in ("user", "team", "app", "app_version")},
        # Archives print ids unsigned, so -2, a volunteer's own build, is a 20-digit number there.
        "app_version_id": _signed(_unless("app_version_id", "0")),
        **{role: _unless(role) for role in ("exit_status", "granted_credit")},
        **{role: _unless(role) for role in ("cpu_time", "elapsed_time")},
        "result": _unless("result"),
        **{role: _unless(role, "0", _NEVER) for role in ("time", "sent", "deadline")},
        "changed": _date_text("changed"),
    }


def _present(meanings: dict[str, pl.Expr], text: pl.DataFrame) -> dict[str, pl.Expr]:
    return {role: meaning for role, meaning in meanings.items() if role in text}


def _unless(role: str, *unset: str) -> pl.Expr:
    return pl.when(pl.col(role) != word for word in (*_NOTHING, *unset)).then(role)


def _no_id(ids: pl.Series) -> pl.Series:
    return ids.cast(pl.Int64, strict=False).is_null()


def _signed(ids: pl.Expr) -> pl.Expr:
    signed = ids.cast(pl.UInt64, strict=False).reinterpret(signed=True).cast(pl.String)
    return pl.coalesce(signed, ids)


def _unix_time(role: str) -> pl.Expr:
    seconds = pl.col(role).cast(pl.Float64, strict=False)
    return pl.when(seconds.is_between(1, 2**32)).then(seconds * 1000).cast(pl.Int64).cast(UTC_TIME)


def _date_text(role: str) -> pl.Expr:
    return pl.col(role).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False)
