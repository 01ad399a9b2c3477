"""The hardware and software behind each vote."""

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from votesift.detect.data.arrays import Ints
from votesift.tables.votes import VoteLog


def _family(trait: str) -> pl.Expr:
    return pl.col(trait).str.extract(r"^\W*(\w+)")


def _both(first: str, second: str) -> pl.Expr:
    return pl.concat_str(first, second, separator=" with ")


TRAITS = {
    "platform": pl.col("platform"),
    "app version": pl.col("app_version"),
    "GPU maker": _family("gpu"),
    "GPU": pl.col("gpu"),
    "CPU maker": _family("cpu"),
    "CPU": pl.col("cpu"),
    "OS family": _family("os"),
    "OS": pl.col("os"),
    "app": pl.col("app"),
    "app and version": _both("app", "app_version"),
    "platform and app version": _both("platform", "app_version"),
    "OS and GPU": _both("os", "gpu"),
    "OS and CPU": _both("os", "cpu"),
    "GPU and app version": _both("gpu", "app_version"),
}


class Setups:
    """Each host with each build that it ran."""

    def __init__(self, log: VoteLog) -> None:
        self._log = log
        columns = (*log.hosts.select("os", "cpu", "gpu"), *log.builds.drop("build_ix"))
        self.differ = any(column.n_unique() > 1 for column in columns)

    @cached_property
    def build(self) -> Ints:
        """By vote."""
        return self._log.votes.select("build_ix").collect().to_series().to_numpy()

    @cached_property
    def table(self) -> pl.DataFrame:
        counted = self._log.votes.group_by("host_ix", "build_ix").agg(votes=pl.len()).collect()
        described = counted.join(self._log.hosts, "host_ix").join(self._log.builds, "build_ix")
        return described.sort("host_ix", "build_ix").select(
            "host_ix", "build_ix", "votes", **TRAITS
        )

    def of(self, host: Ints, build: Ints) -> Ints:
        """Rows of `table`."""
        keys = (self.table[name].to_numpy() for name in ("host_ix", "build_ix"))
        return np.searchsorted(_key(*keys), _key(host, build))


def _key(host: Ints, build: Ints) -> NDArray[np.int64]:
    return host.astype(np.int64) << 32 | build
