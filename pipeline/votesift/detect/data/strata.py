"""Strata: the workunits of one app and one hardware class, which share their rates."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Floats, Ints
from votesift.tables.votes import VoteLog

TIME_BINS = 48  # the log's time is cut into this many spans with equally many workunits
# The smallest beyond these share one stratum, or that of their app.
_MOST_APPS, _MOST_CLASSES = 24, 40


@dataclass(frozen=True)
class Strata:
    """A *cell* is a stratum in a time bin, and is numbered stratum * TIME_BINS + time bin."""

    of: Ints  # by workunit
    app: Ints  # by stratum: its place in `apps`
    hr_class: tuple[str | None, ...]  # by stratum
    apps: tuple[str | None, ...]

    @property
    def count(self) -> int:
        return len(self.app)

    @property
    def cells(self) -> int:
        return self.count * TIME_BINS

    def by_app(self, by_cell: Floats) -> Floats:
        """App x time bin: the sums over each app's strata."""
        sums = np.zeros((len(self.apps), TIME_BINS))
        np.add.at(sums, self.app, by_cell.reshape(self.count, TIME_BINS))
        return sums

    def by_cell(self, by_app: Floats) -> Floats:
        return by_app[self.app].ravel()


def find_strata(log: VoteLog, build: Ints) -> Strata:
    """`build` is that of each workunit's first vote."""
    names = log.builds["app"].unique(maintain_order=True).to_list()
    app = np.zeros(len(build), np.uint8)
    if len(names) > 1:
        named = np.array([names.index(name) for name in log.builds["app"]])
        sizes = np.bincount(named, np.bincount(build, minlength=len(named)))
        kept = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_APPS + 1)]
        place = np.full(len(names), _MOST_APPS, np.uint8)
        place[kept] = np.arange(len(kept))
        app, names = place[named][build], [names[it] for it in kept.tolist()]
        names[_MOST_APPS:] = ["other apps"] * (len(names) > _MOST_APPS)

    hr_class = log.workunits.select("hr_class").collect().to_series()
    if not hr_class.count():
        return Strata(app, np.arange(len(names)), (None,) * len(names), tuple(names))
    keys = ["app", "hr_class"]
    workunits = pl.DataFrame({"app": app, "hr_class": hr_class})
    classes = workunits.drop_nulls().group_by(keys).len().sort("len", *keys, descending=True)
    known = classes.head(_MOST_CLASSES).select(*keys, known="hr_class")
    workunits = workunits.join(known, keys, "left", maintain_order="left").drop("hr_class")
    strata = workunits.unique().sort("app", "known").with_row_index("stratum")
    of = workunits.join(strata, ["app", "known"], nulls_equal=True, maintain_order="left")
    return Strata(
        of["stratum"].to_numpy().astype(np.uint8),
        strata["app"].to_numpy().astype(np.int64),
        tuple(strata["known"]),
        tuple(names),
    )
