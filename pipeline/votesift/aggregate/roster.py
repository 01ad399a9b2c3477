"""Who voted, and with what: merged hosts made one, their traits, and their builds."""

from dataclasses import dataclass

import dataframely as dy
import polars as pl

from votesift.aggregate.codebook import Codebook
from votesift.aggregate.encode import OWNER, Encoder
from votesift.aggregate.names import Names
from votesift.aggregate.partitions import packed
from votesift.tables.votes import Hosts

_BUILD = ("app", "app_version", "platform", "plan_class", "app_id", "app_version_id")
_SOFTWARE = ("app_version", "platform")
_TRAITS = (*OWNER, *_SOFTWARE, "os", "cpu", "gpu", "cpu_vendor", "gpu_driver", "max_results_day")
_DIGITS = "0123456789"


@dataclass(frozen=True)
class Numbering:
    """Turns an encoder's codes into `host_ix` and `build_ix`."""

    host_of_voter: pl.Series
    software_of_voter: pl.Series  # a code for the version and platform that a host table states
    build_table: pl.DataFrame  # the codes of build and software, packed, and their `build_ix`
    builds: pl.DataFrame  # Builds, but for what their validators are like
    app_of_build: pl.Series  # by the encoder's code, which a row that is no answer has too

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        build_ix = pl.lit(0, pl.UInt32)
        if len(self.builds) > 1:
            both = packed(pl.col("build"), pl.lit(self.software_of_voter).gather("voter"))
            build_ix = both.replace_strict(*self.build_table.get_columns(), default=None)
        host_ix = self.host_of_voter.gather(rows["voter"])
        return rows.with_columns(host_ix=host_ix, build_ix=build_ix).drop("voter")


@dataclass(frozen=True)
class Roster:
    hosts: dy.DataFrame[Hosts]
    numbering: Numbering
    newest: pl.DataFrame  # each app, with the `second` of its last answer


def draw_up(encoder: Encoder, host_records: pl.LazyFrame, names: Names) -> Roster:
    """Number the hosts and builds that an encoder has seen."""
    merges = find_merges(host_records)
    answers = encoder.answers()
    voters = encoder.voters().with_columns(pl.col("host").replace(merges))
    ids = _in_natural_order(voters["host"].drop_nulls().unique())
    hosts = _with_traits(ids.to_frame().with_row_index("host_ix"), host_records, merges)
    numbered = voters.join(hosts.select("host", "host_ix"), "host", "left", maintain_order="left")
    hosts = _with_owners(hosts, numbered, answers)

    stated = hosts.select(pl.col(_SOFTWARE).gather(numbered["host_ix"]))
    software = Codebook(stated.schema)
    software_of_voter = pl.Series(software.encode(stated))
    used = answers.group_by("build", software=software_of_voter.gather(answers["voter"])).agg(
        pl.col("second").max()
    )
    described = names.describe(encoder.builds())
    used = used.hstack(described[used["build"]]).with_columns(
        pl.col(trait.name).fill_null(trait) for trait in software.entries[used["software"]]
    )
    builds = used.select(_BUILD).unique().sort(_BUILD).with_row_index("build_ix")
    build_table = used.join(builds, _BUILD, nulls_equal=True).select(
        packed(pl.col("build"), pl.col("software")), "build_ix"
    )
    return Roster(
        hosts=Hosts.cast(hosts),
        numbering=Numbering(
            numbered["host_ix"], software_of_voter, build_table, builds, described["app"]
        ),
        newest=used.group_by("app", "app_id").agg(pl.col("second").max()),
    )


def find_merges(host_records: pl.LazyFrame) -> dict[str, str]:
    """The id that each merged host goes by now, through any chain of merges."""
    moves = host_records.drop_nulls("merged_into").sort("changed", "merged_into")
    step: dict[str, str] = dict(moves.select("host", "merged_into").collect().iter_rows())
    final: dict[str, str] = {}
    for host in step:
        path: dict[str, None] = {}
        while host in step and host not in final and host not in path:
            path[host] = None
            host = step[host]
        if host in path:  # a circle, which can only be a mistake, but is still one host
            circle = list(path)
            host = min(circle[circle.index(host) :])
        final |= dict.fromkeys(path, final.get(host, host))
    return final


def current_hosts(host_records: pl.LazyFrame, merges: dict[str, str]) -> pl.DataFrame:
    """Every host of the host tables, as last stated."""
    ids = host_records.select(pl.col("host").replace(merges).unique()).collect()
    return _with_traits(ids, host_records, merges)


def _in_natural_order(ids: pl.Series) -> pl.Series:
    """Sort so that 9 comes before 10, and host9 before host10."""
    host = pl.col("host")
    stem = host.str.strip_chars_end(_DIGITS)
    number = host.str.strip_prefix(stem).str.strip_chars_start("0")
    return ids.to_frame().sort(stem, number.str.len_bytes(), number, host)["host"]


def _with_traits(
    hosts: pl.DataFrame, host_records: pl.LazyFrame, merges: dict[str, str]
) -> pl.DataFrame:
    """Each trait as last stated. A host's own rows outrank those of an id merged into it."""
    current = pl.col("host").replace(merges)
    traits = (
        host_records.with_columns(host=current, own=current == pl.col("host"))
        .join(hosts.lazy(), "host", "semi")
        .sort("own", "changed", pl.selectors.by_name("source", require_all=False), *_TRAITS)
        .group_by("host")
        .agg(pl.col(_TRAITS).last(ignore_nulls=True))
    )
    return hosts.join(traits.collect(), "host", "left", maintain_order="left")


def _with_owners(hosts: pl.DataFrame, voters: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Where no host table gives a host's user or team, take that of its newest answer."""
    newest = answers.group_by("voter").agg(pl.col("second").max())
    owners = (
        voters.with_row_index("voter")
        .filter(pl.any_horizontal(pl.col(OWNER).is_not_null()))
        .join(newest, "voter", "left")
        .sort("second", *OWNER)
        .group_by("host_ix")
        .agg(pl.col(OWNER).last(ignore_nulls=True))
    )
    found = hosts.select("host_ix").join(owners, "host_ix", "left", maintain_order="left")
    return hosts.with_columns(pl.col(name).fill_null(found[name]) for name in OWNER)
