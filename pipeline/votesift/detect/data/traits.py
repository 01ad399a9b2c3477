"""The hardware and software behind each vote: what a bug could be tied to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints
from votesift.detect.data.votes import VoteData
from votesift.tables.votes import VoteLog

_MOST_WORDS = 5  # of a name's start, as "AMD Radeon RX 5700" covers the "XT" too


@dataclass(frozen=True)
class Trait:
    """A vote has it if its host, its build and its stratum all do; or else, if `negated`."""

    description: str
    hosts: Flags
    builds: Flags
    strata: Flags
    of_software: bool
    negated: bool = False

    def carried(self, host: Ints, build: Ints, stratum: Ints) -> Flags:
        return (self.hosts[host] & self.builds[build] & self.strata[stratum]) ^ self.negated

    def by_vote(self, data: VoteData) -> Flags:
        return self.carried(data.host, data.build, data.by_vote(data.strata.of))

    def opposite(self) -> Trait:
        return replace(self, description=f"anything but {self.description}", negated=True)


@dataclass(frozen=True)
class _Column:
    """One fact about hosts, builds or strata. Its code is 0 where the fact is unknown."""

    name: str
    of: int  # 0 for hosts, 1 for builds, 2 for strata
    code: Ints
    values: pl.Series  # by code, less one


@dataclass(frozen=True)
class Facet:
    """A way to sort votes, such as by OS and release. Each of its values is a trait."""

    columns: tuple[_Column, ...]
    sizes: tuple[int, ...]  # how many hosts, builds and strata the log has

    def values(self, *where: Ints) -> Ints:
        """For the host, build and stratum of each vote; 0 where a fact is unknown."""
        value, known = np.zeros(len(where[0]), np.int64), np.ones(len(where[0]), np.bool_)
        for column in self.columns:
            code = column.code[where[column.of]]
            value, known = value * (len(column.values) + 1) + code, known & (code > 0)
        return value * known

    def trait(self, value: int) -> Trait:
        masks = [np.ones(size, np.bool_) for size in self.sizes]
        words: list[str] = []
        for column in reversed(self.columns):
            value, code = divmod(value, len(column.values) + 1)
            masks[column.of] &= column.code == code
            words.insert(0, f'{column.name} "{column.values[code - 1][:60]}"')
        of_software = any(column.of == 1 for column in self.columns)
        return Trait(" with ".join(words), masks[0], masks[1], masks[2], of_software)


def find_facets(log: VoteLog, data: VoteData) -> list[Facet]:
    """Those that tell some votes from others, the plainest first."""
    hosts, builds = log.hosts, log.builds
    platform = _columns("platform", 1, builds["platform"])
    version = _columns("app version", 1, builds["app_version"])
    system, cpu, gpu = (
        _columns(name, 0, *_starts_of_names(hosts[name.lower()])) for name in ("OS", "CPU", "GPU")
    )
    driver = _columns("GPU driver", 0, hosts["gpu_driver"])
    single = [
        *platform,
        *version,
        *_columns("plan class", 1, builds["plan_class"]),
        *_columns("CPU maker", 0, hosts["cpu_vendor"]),
        *system,
        *cpu,
        *gpu,
        *driver,
        *_columns("app version id", 1, builds["app_version_id"].cast(pl.String)),
        *_columns("hardware class", 2, pl.Series(data.strata.hr_class, dtype=pl.String)),
    ]
    family, model = slice(1), slice(-1, None)
    pairs = [
        (platform, version),
        (system[family], version),
        (gpu[model], version),
        (system[family], gpu[model]),
        (system[model], cpu[model]),
        (gpu[family], driver),
    ]
    combined = [(*first, *second) for first, second in pairs if first and second]
    sizes = (len(hosts), len(builds), data.strata.count)
    return [Facet(columns, sizes) for columns in (*((it,) for it in single), *combined)]


def _starts_of_names(names: pl.Series) -> Iterator[pl.Series]:
    """The first word of each name, the first two, and so on, and last the whole name."""
    for words in range(_MOST_WORDS if names.count() else 0):
        yield names.str.extract(rf"^\s*(\S+(?:\s+\S+){{0,{words}}})")
    yield names


def _columns(name: str, of: int, *versions: pl.Series) -> list[_Column]:
    """Of ever finer versions of one fact, those that tell more apart than the one before."""
    columns, kinds = [], 1
    for values in versions:
        if values.count() and values.n_unique() > kinds:
            code = values.rank("dense").fill_null(0).to_numpy().astype(np.int64)
            columns.append(_Column(name, of, code, values.drop_nulls().unique().sort()))
            kinds = values.n_unique()
    return columns
