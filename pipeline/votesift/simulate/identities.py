"""The names under which machines appear in the log. No name gives a role away."""

import numpy as np
import polars as pl

from votesift.simulate.chance import Fate, Ints
from votesift.simulate.hardware import hardware_of
from votesift.simulate.population import Population
from votesift.simulate.scenario import Scenario


class Identities:
    """Ids and traits for the replicas that each `machine` got of a `workunit`."""

    def __init__(
        self,
        scenario: Scenario,
        people: Population,
        replicas: pl.DataFrame,
        fate: Fate,
        rng: np.random.Generator,
    ) -> None:
        workunit, machine = replicas["workunit"].to_numpy(), replicas["machine"].to_numpy()
        self._scenario, self._people, self._fate, self._machine = scenario, people, fate, machine
        ids = np.array([*(ring.ids for ring in scenario.rings), 1])[people.ring]
        self._machine_of_id = np.repeat(np.arange(scenario.hosts), ids)
        self._numbers = rng.permutation(ids.sum()) + 1
        self._id = (np.cumsum(ids) - ids)[machine] + workunit * ids[machine] // scenario.workunits

    def hosts_of_votes(self) -> pl.Series:
        return _text(self._numbers).gather(self._id)

    def users_of_votes(self) -> pl.Series:
        return _text(self._people.user + 1).gather(self._machine)

    def machines_of_votes(self) -> dict[str, pl.Series]:
        traits = {"platform": "platform-" + _text(self._people.platform + 1)}
        if (hardware := hardware_of(self._scenario, self._people, self._fate)) is not None:
            traits |= hardware.to_dict()
        return {name: values.gather(self._machine) for name, values in traits.items()}

    def truth(self) -> pl.DataFrame:
        """`since` is a share of the log's length."""
        scenario, people = self._scenario, self._people
        roles = {
            "colluder": people.ring >= 0,
            "faulty": people.faulty,
            "quirk": people.quirky,
            "constant": people.constant,
            "framer": people.framer,
            "framed": people.framed,
            "broken": np.isfinite(people.breaks),
            "skipper": people.skipper >= 0,
            "hoarder": people.hoarder,
        }
        machines = pl.DataFrame(
            {"role": np.select(list(roles.values()), list(roles), "honest"), "ring": people.ring}
        )
        if scenario.breakdowns or scenario.skippers:
            stops = np.array([*(each.start for each in scenario.skippers), np.inf])[people.skipper]
            since = pl.Series(np.minimum(people.breaks, stops)).replace(np.inf, None)
            machines = machines.with_columns(since=since)
        return (
            machines[self._machine_of_id]
            .with_columns(host=self._numbers)
            .filter(np.bincount(self._id, minlength=len(self._numbers)) > 0)
            .sort("host")
            .select(
                pl.col("host").cast(pl.String),
                "role",
                pl.when(pl.col("ring") >= 0)
                .then(pl.format("planted-{}", pl.col("ring") + 1))
                .alias("ring"),
                pl.col("^since$"),
            )
        )


def _text(numbers: Ints) -> pl.Series:
    return pl.Series(numbers).cast(pl.String)
