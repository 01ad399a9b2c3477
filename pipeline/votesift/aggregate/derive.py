"""From records to votes, one partition of the workunits at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import dataframely as dy
import polars as pl

from votesift.aggregate import saved
from votesift.aggregate.encode import Encoder
from votesift.aggregate.latest import TERMS
from votesift.aggregate.names import Names
from votesift.aggregate.partitions import at_most, each, rows_at_a_time, split, with_all_columns
from votesift.aggregate.period import settle_window, workunits_near
from votesift.aggregate.roster import Roster, draw_up
from votesift.aggregate.selection import EVERYTHING, Selection, fit, in_utc
from votesift.aggregate.survey import judge_validators
from votesift.aggregate.tally import Rules, Share, Tally, tally
from votesift.errors import InputError, listed
from votesift.parquet import without_empty_columns
from votesift.tables.records import HostRecords, Records, WorkunitRecords
from votesift.tables.votes import Builds, IngestCounts, SetAside, VoteLog, Votes, Workunits

ROWS_IN_MEMORY = 12_000_000  # a longer log waits its turn on disk


def derive_votes(
    records: pl.LazyFrame,
    workunits: pl.LazyFrame | None = None,
    hosts: pl.LazyFrame | None = None,
    *,
    names: Names | None = None,
    rejected: Mapping[str, int] = {},
    sources: Sequence[str] = (),
    selection: Selection = EVERYTHING,
    folder: Path | None = None,
    executor: Executor | None = None,
    batches: Iterable[pl.DataFrame] | None = None,
) -> VoteLog:
    """Find the votes among `records`, which may repeat and come in any order.

    Args:
        records, workunits, hosts: the tables Records, WorkunitRecords and HostRecords.
        names: what BOINC's own tables call the apps and platforms.
        rejected: the rows that never became records, by reason. They are counted as set aside.
        sources: the names of what was read, for the error if it has no vote.
        selection: the workunits to keep.
        folder: where to save the log, and to keep partitions that do not fit in memory.
            Without it, everything stays in memory.
        executor: works on the partitions. Its workers must be able to read `folder`.
        batches: the same rows as `records`, from a source that frees them as it goes. They may
            lack columns that are all null. `records` is not read once they have begun.

    Raises:
        InputError: there is no vote, two projects are mixed, or a workunit has too many voters.
    """
    with saved.workspace(folder) if folder else nullcontext() as draft:
        records, set_aside = records.select(Records.column_names()), Counter(rejected)
        if selection.has_period:
            selection = settle_window(selection, records, names or Names())
            near = pl.col("workunit").is_in(workunits_near(selection, records).implode())
            rows_given = records.select(pl.len()).collect().item()
            records, batches = records.filter(near), None
            if rows_given <= ROWS_IN_MEMORY:
                records = records.collect().lazy()
            workunits = None if workunits is None else workunits.filter(near)
            set_aside["outside_period"] += rows_given - records.select(pl.len()).collect().item()
        roster, builds, tallies = _tally_all(
            records, workunits, hosts, names, selection, draft, executor, batches
        )
        in_memory: dict[str, list[pl.DataFrame]] = {"votes": [], "workunits": []}
        by_host = []
        vote_count = workunit_count = undecided = 0
        for number, part in enumerate(tallies):
            for table, rows in (("votes", part.votes), ("workunits", part.workunits)):
                renumbered = rows.with_columns(pl.col("workunit_ix") + workunit_count)
                if draft:
                    saved.write_part(draft, table, number, renumbered)
                else:
                    in_memory[table].append(without_empty_columns(renumbered))
            set_aside.update(dict(part.set_aside["reason"].value_counts().iter_rows()))
            by_host.append(part.by_host)
            vote_count += len(part.votes)
            workunit_count += len(part.workunits)
            undecided += part.workunits["accepted_by"].null_count()

        counts = IngestCounts(
            rows=vote_count + set_aside.total(),
            votes=vote_count,
            set_aside=dict(sorted((+set_aside).items(), key=lambda item: (-item[1], item[0]))),
            workunits=workunit_count,
            hosts=len(roster.hosts),
            workunits_without_accepted_result=undecided,
            since=selection.since and in_utc(selection.since),
            until=selection.until and in_utc(selection.until),
            app=selection.app and _name_of(selection.app, builds),
        )
        _require_votes(counts, selection, sources)
        keys = ("host_ix", "app", "reason")
        sums = pl.concat(by_host).group_by(keys).sum().sort(keys)
        of_hosts = SetAside.cast(sums)
        if draft:
            saved.finish(draft, counts, hosts=roster.hosts, builds=builds, set_aside=of_hosts)
            return saved.load_votes(draft.parent)
    return VoteLog(
        votes=_joined(in_memory["votes"], Votes),
        workunits=_joined(in_memory["workunits"], Workunits),
        hosts=roster.hosts,
        builds=builds,
        counts=counts,
        set_aside=of_hosts,
    )


def _name_of(app: str, builds: pl.DataFrame) -> str:
    return str(dict(builds.select("app_id", "app").rows()).get(app, app))


def _joined[S: dy.Schema](parts: list[pl.DataFrame], schema: type[S]) -> dy.LazyFrame[S]:
    rows = pl.concat([part for part in parts if len(part)], how="diagonal")
    return schema.cast(with_all_columns(rows, schema.create_empty().schema).lazy())


def set_aside_records(
    records: pl.LazyFrame,
    hosts: pl.LazyFrame | None = None,
    selection: Selection = EVERYTHING,
    *,
    workunits: pl.LazyFrame | None = None,
    names: Names | None = None,
    folder: Path | None = None,
) -> pl.LazyFrame:
    """The records that `derive_votes` sets aside, in their order, each with its `reason`.

    `folder` is only for partitions that do not fit in memory; nothing is left in it.
    """
    numbered = records.with_row_index("row")
    with saved.workspace(folder) if folder else nullcontext() as draft:
        known = numbered.select("row", *Records.column_names())
        *_, tallies = _tally_all(known, workunits, hosts, names, selection, draft)
        reasons = pl.concat(part.set_aside for part in tallies).cast({"reason": pl.String})
    return numbered.join(reasons.lazy(), "row", maintain_order="left").drop("row")


def _tally_all(
    records: pl.LazyFrame,
    workunits: pl.LazyFrame | None,
    hosts: pl.LazyFrame | None,
    names: Names | None,
    selection: Selection,
    scratch: Path | None,
    executor: Executor | None = None,
    batches: Iterable[pl.DataFrame] | None = None,
) -> tuple[Roster, dy.DataFrame[Builds], Iterator[Tally]]:
    if workunits is None:
        workunits = WorkunitRecords.create_empty().lazy()
    if hosts is None:
        hosts = HostRecords.create_empty().lazy()
    workunits = workunits.select("workunit", "name", "canonical_result_id", "changed", *TERMS)
    size = records.select(pl.len()).collect().item()
    step = rows_at_a_time(size)
    count = size // step + 1
    spill = scratch if executor or size > ROWS_IN_MEMORY else None

    encoder = Encoder(records)
    sized = encoder.batches(step) if batches is None else at_most(step, batches)
    partitions = split(sized, encoder.schema, count, spill, encoder.encode)
    roster = draw_up(encoder, hosts, names or Names())
    scope = fit(selection, roster.newest)
    builds = roster.numbering.builds.with_columns(tolerant=False, accepts_all=False)
    if encoder.has_states:
        builds = judge_validators(partitions, roster.numbering, executor)
    winners = split(
        workunits.collect_batches(chunk_size=step), workunits.collect_schema(), count, spill
    )
    lenient = (builds.filter(kind)["build_ix"].to_list() for kind in ("tolerant", "accepts_all"))
    work = partial(tally, Rules(roster.numbering, scope, *lenient))
    return (
        roster,
        Builds.cast(builds),
        _freeing(work, list(zip(partitions, winners, strict=True)), executor),
    )


def _freeing(
    work: Callable[[Share], Tally], shares: list[Share], executor: Executor | None
) -> Iterator[Tally]:
    """A share is freed only once its outcome is here, since a cluster may have to repeat it."""
    for share, outcome in zip(shares, each(work, shares, executor), strict=True):
        for partition in share:
            partition.discard()
        yield outcome


def _require_votes(counts: IngestCounts, selection: Selection, sources: Sequence[str]) -> None:
    if counts.votes:
        return
    place = f" in {listed(sources)}" if sources else ""
    if not counts.rows:
        raise InputError(
            f"There are no votes to audit{place}: no rows of results were found. "
            "Check that the log is the right one, and complete."
        )
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.set_aside.items())
    remedy = (
        "Check the columns with `votesift inspect`."
        if selection == EVERYTHING
        else "Widen --since, --until, --window or --app."
    )
    raise InputError(
        f"There are no votes to audit{place}: every row was set aside ({reasons}). {remedy}"
    )
