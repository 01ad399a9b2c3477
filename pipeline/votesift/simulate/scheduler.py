"""Which hosts get the replicas of each workunit."""

import numpy as np

from votesift.errors import SettingsError
from votesift.simulate.chance import Floats, Ints
from votesift.simulate.population import Population
from votesift.simulate.scenario import Scenario

_MEAN_TICKETS = 1 << 20


class Scheduler:
    """A lottery in which each host holds tickets in proportion to its activity.

    A pool is the hosts that may share a workunit: a platform under homogeneous redundancy, else
    everyone. A holder gets at most one replica of a workunit: a user or a host. The tickets of
    each pool, and of each holder within it, are consecutive.
    """

    def __init__(
        self, scenario: Scenario, people: Population, workunits: Ints, rng: np.random.Generator
    ) -> None:
        self._scenario, self._people, self._rng = scenario, people, rng
        self._workunits = workunits
        self._pool = people.platform * scenario.homogeneous
        owner = people.user if scenario.one_result_per_user else np.arange(scenario.hosts)
        holders, self._holder = np.unique(self._pool * scenario.hosts + owner, return_inverse=True)
        at_work = np.bincount(self._holder, people.activity) > 0
        self._holders_in_pool = np.bincount(holders // scenario.hosts, at_work).astype(np.int64)

        usual = people.activity.mean() or 1.0
        tickets = np.ceil(people.activity / usual * _MEAN_TICKETS).astype(np.int64)
        self._order = np.argsort(self._holder, kind="stable")
        self._ends = np.cumsum(tickets[self._order])
        self._holder_start, self._holder_tickets = _ranges(self._holder, tickets)
        self._pool_start, self._pool_tickets = _ranges(self._pool, tickets)

    def first_replicas(self) -> Ints:
        """A row of hosts for each workunit."""
        pool = self._pools()
        hosts = np.empty((len(pool), self._scenario.replicas), np.int64)
        for replica in range(self._scenario.replicas):
            ticket = (self._clumped_luck() * self._pool_tickets[pool]).astype(np.int64)
            host = self._host_with(self._pool_start[pool] + ticket)
            if replica:
                taken = hosts[:, :replica]
                self._rig(host, taken[:, 0])
                clash = (self._holder[taken] == self._holder[host][:, None]).any(axis=1)
                clash |= self._pool[host] != pool
                host[clash] = self.another_replica(taken[clash])
            hosts[:, replica] = host
        return hosts

    def room(self, taken: Ints) -> Ints:
        """How many more replicas each workunit could get."""
        holders: Ints = self._holders_in_pool[self._pool[taken[:, 0]]]
        return holders - len(taken.T)

    def another_replica(self, taken: Ints) -> Ints:
        """A further host for each row, drawn from the tickets that its holders do not have."""
        pool = self._pool[taken[:, 0]]
        holders = np.sort(self._holder[taken], axis=1)
        left = self._pool_tickets[pool] - self._holder_tickets[holders].sum(axis=1)
        ticket = self._pool_start[pool] + self._rng.integers(left)
        for holder in holders.T:
            ticket += self._holder_tickets[holder] * (ticket >= self._holder_start[holder])
        return self._host_with(ticket)

    def _host_with(self, ticket: Ints) -> Ints:
        return self._order[np.searchsorted(self._ends, ticket, side="right")]

    def _pools(self) -> Ints:
        """A pool for each workunit, among those large enough to fill one."""
        weights = self._pool_tickets * (self._holders_in_pool >= self._scenario.replicas)
        if not weights.any():
            raise SettingsError(
                f"No {self._scenario.replicas} hosts may share a workunit. Ask for more hosts, or "
                "for fewer replicas, platforms, visitors or hosts per user, or more users of "
                "an app."
            )
        ticket = (self._clumped_luck() * weights.sum()).astype(np.int64)
        return np.asarray(weights.cumsum().searchsorted(ticket, side="right"))

    def _clumped_luck(self) -> Floats:
        """A uniform number for each workunit, the same along a run of neighbours."""
        workunits = len(self._workunits)
        run = np.cumsum(self._rng.random(workunits) < 1 / self._scenario.clump)
        return self._rng.random(workunits + 1)[run]

    def _rig(self, host: Ints, first: Ints) -> None:
        for index, ring in enumerate(self._scenario.rings):
            if ring.rigging:
                led = np.flatnonzero(self._people.ring[first] == index)
                when = self._workunits[led] / self._scenario.workunits
                led = led[(ring.start <= when) & (when < ring.stop)]
                rigged = led[self._rng.random(len(led)) < ring.rigging]
                members = np.flatnonzero((self._people.ring == index) & (self._people.activity > 0))
                host[rigged] = self._rng.choice(members, len(rigged))


def _ranges(group: Ints, tickets: Ints) -> tuple[Ints, Ints]:
    """The first ticket of each group, and how many it has."""
    held = np.bincount(group, tickets).astype(np.int64)
    return np.cumsum(held) - held, held
