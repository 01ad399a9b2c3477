"""Groups of hosts that go wrong together."""

from dataclasses import dataclass, field

import polars as pl

from votesift.detect.data.arrays import Floats
from votesift.detect.inference.em import Fit
from votesift.tables.findings import Group

# The chance given to a ring that the log cannot tell from an innocent look-alike. It is a
# convention: below a half, so that nothing is concluded from it, and high enough to be listed.
UNDECIDED = 0.4


@dataclass(frozen=True)
class GroupFinding:
    group: Group  # without its id and counts, which need the verdicts
    membership: Floats  # by host, if the group is real
    confidence: float  # that it is
    votes: pl.DataFrame = field(repr=False)  # `row`, and `p_faked` if the group is real


@dataclass(frozen=True)
class Explained:
    findings: list[GroupFinding]
    votes: pl.DataFrame  # as from `weigh_votes`
    fit: Fit  # of the workunits that no shared fault touched
