"""All that a store remembers of spot checks and repairs."""

from dataclasses import dataclass, field

import polars as pl

from votesift.tables.checks import Checks, Copies, DueRepairs, PlannedChecks, Plans, TrustedHosts


@dataclass(frozen=True)
class Ledger:
    checks: pl.DataFrame = field(default_factory=Checks.create_empty)
    trusted: pl.DataFrame = field(default_factory=TrustedHosts.create_empty)
    plans: pl.DataFrame = field(default_factory=Plans.create_empty)
    planned: pl.DataFrame = field(default_factory=PlannedChecks.create_empty)
    due: pl.DataFrame = field(default_factory=DueRepairs.create_empty)
    copies: pl.DataFrame = field(default_factory=Copies.create_empty)

    @property
    def is_empty(self) -> bool:
        return self.checks.is_empty() and self.trusted.is_empty() and self.plans.is_empty()
