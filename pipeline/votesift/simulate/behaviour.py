"""What each host returns. Every effect is one function that overwrites some of the results."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from votesift.simulate.answers import NO_RESULT, Answers
from votesift.simulate.chance import Fate, Flags, Floats, Ints
from votesift.simulate.population import Population
from votesift.simulate.scenario import App, Quirk, Release, Ring, Scenario

DAY = 86_400


@dataclass(frozen=True)
class World:
    """Some workunits of one app, and the hosts that are there to compute them."""

    scenario: Scenario  # with the app's settings
    app: App
    people: Population
    answers: Answers
    workunits: Ints  # ascending
    first_replicas: Ints  # a row of hosts for each workunit, which is what attackers know
    fate: Fate
    rng: np.random.Generator

    def when(self, workunit: Ints) -> Floats:
        """As a share of the log's length."""
        return workunit / self.scenario.workunits

    def during(self, period: Ring | Quirk, workunit: Ints) -> Flags:
        when, here = self.when(workunit), not period.apps or self.app.name in period.apps
        return (period.start <= when) & (when < period.stop) & here

    def voters(self, workunit: Ints) -> Ints:
        return self.first_replicas[self.workunits.searchsorted(workunit)]

    def version(self, workunit: Ints, host: Ints) -> Ints:
        """Counted from 0: the usual versions, then one for each quirk, then the releases."""
        version = self.people.app_version[host]
        for index, quirk in enumerate(self.scenario.quirks):
            if quirk.trait == "app_version":
                runs_it = (self.people.trait[host] == index) & self.during(quirk, workunit)
                version[runs_it] = self.scenario.app_versions + index
        for index, release in self.releases():
            topic = f"{self.app.name} {index}"
            lag = self.fate.exponential(f"waits for {topic}", host) * release.lag
            is_out = self.when(workunit) >= release.start + lag / self.scenario.days
            version[is_out & self.fate.happens(f"takes {topic}", host, release.share)] = index
        return version

    def releases(self) -> Iterator[tuple[int, Release]]:
        by_date = sorted(self.app.releases, key=lambda release: release.start)
        return enumerate(by_date, self.scenario.app_versions + len(self.scenario.quirks))


@dataclass(frozen=True)
class Replicas:
    """Parallel arrays, one entry per replica."""

    workunit: Ints
    host: Ints
    second: Ints
    right: Ints
    result: Ints
    hasty: Flags  # returned without computing
    forged: Flags  # with the run time of an honest result


def respond(world: World, workunit: Ints, host: Ints, second: Ints) -> Replicas:
    right = world.answers.right(workunit)
    replicas = Replicas(
        workunit, host, second, right, right.copy(), *np.zeros((2, len(host)), bool)
    )
    for effect in (
        _own_failures,
        _bias,
        _rings,
        _bad_days,
        _breakdowns,
        _hard_workunits,
        _bad_batches,
        _quirks,
        _bad_releases,
        _constant_outputs,
        _framing,
        _skipping,
        _hoarding,
    ):
        effect(world, replicas)
    return replicas


def _some(world: World, rows: Ints, chance: float | Floats) -> Ints:
    return rows[world.rng.random(len(rows)) < chance]


def _fail(world: World, replicas: Replicas, rows: Ints, rate: float | Floats) -> None:
    """Let some of the rows go wrong, each in its own way unless errors coincide."""
    rows = _some(world, rows, rate)
    luck = world.rng.integers(1, 2**63, len(rows))
    replicas.result[rows] = world.answers.wrong(replicas.right[rows], luck)
    _agree(world, replicas, _some(world, rows, world.scenario.coinciding_errors), "typical error")


def _agree(world: World, replicas: Replicas, rows: Ints, topic: str) -> None:
    """Give the rows the one wrong result that `topic` has for their workunit."""
    luck = world.fate.value(topic, replicas.workunit[rows])
    replicas.result[rows] = world.answers.wrong(replicas.right[rows], luck)


def _own_failures(world: World, replicas: Replicas) -> None:
    rate = world.answers.failure_rate(world.people.failure_rate[replicas.host], replicas.workunit)
    _fail(world, replicas, np.arange(len(rate)), rate)


def _bias(world: World, replicas: Replicas) -> None:
    if labels := world.scenario.labels:
        leaning = world.fate.uniform("bias", replicas.host) * labels.bias
        rows = _some(world, np.arange(len(leaning)), leaning)
        replicas.result[rows] = world.answers.constant(replicas.host[rows])


def _bad_days(world: World, replicas: Replicas) -> None:
    if bad := world.scenario.bad_days:
        host_day = replicas.second // DAY * world.scenario.hosts + replicas.host
        rows = np.flatnonzero(world.fate.happens("bad day", host_day, bad.share))
        _fail(world, replicas, rows, bad.rate)


def _breakdowns(world: World, replicas: Replicas) -> None:
    if breakdowns := world.scenario.breakdowns:
        broken = world.when(replicas.workunit) >= world.people.breaks[replicas.host]
        _fail(world, replicas, np.flatnonzero(broken), breakdowns.rate)


def _hard_workunits(world: World, replicas: Replicas) -> None:
    if hard := world.scenario.hard_workunits:
        rows = np.flatnonzero(world.fate.happens("hard", replicas.workunit, hard.share))
        _fail(world, replicas, rows, hard.rate)


def _bad_batches(world: World, replicas: Replicas) -> None:
    if bad := world.scenario.bad_batches:
        batch = replicas.workunit // bad.size
        rows = np.flatnonzero(world.fate.happens("bad batch", batch, bad.share))
        _fail(world, replicas, rows, bad.rate)


def _quirks(world: World, replicas: Replicas) -> None:
    for index, quirk in enumerate(world.scenario.quirks):
        rows = np.flatnonzero((world.people.quirky & (world.people.trait == index))[replicas.host])
        workunit = replicas.workunit[rows]
        hit = world.fate.happens(f"quirk {index} shows", workunit, quirk.rate)
        _agree(world, replicas, rows[hit & world.during(quirk, workunit)], f"quirk {index}")


def _bad_releases(world: World, replicas: Replicas) -> None:
    for index, release in world.releases():
        if release.rate:
            hit = world.fate.happens(f"release {index} fails", replicas.workunit, release.rate)
            hit &= world.version(replicas.workunit, replicas.host) == index
            _agree(world, replicas, np.flatnonzero(hit), f"release {index}")


def _skipping(world: World, replicas: Replicas) -> None:
    for index, skippers in enumerate(world.scenario.skippers):
        skips = world.people.skipper[replicas.host] == index
        skips &= world.when(replicas.workunit) >= skippers.start
        output = world.answers.stored if skippers.output == "stored" else world.answers.constant
        replicas.result[skips] = output(replicas.host[skips])
        replicas.hasty[skips], replicas.forged[skips] = True, skippers.forged


def _hoarding(world: World, replicas: Replicas) -> None:
    replicas.result[world.people.hoarder[replicas.host]] = NO_RESULT


def _constant_outputs(world: World, replicas: Replicas) -> None:
    rows = np.flatnonzero(world.people.constant[replicas.host])
    replicas.result[rows] = world.answers.constant(replicas.host[rows])


def _framing(world: World, replicas: Replicas) -> None:
    rows = np.flatnonzero(world.people.framer[replicas.host])
    victims = world.people.framed[world.voters(replicas.workunit[rows])].sum(axis=1)
    _fail(world, replicas, rows[victims >= 2], 1.0)


def _rings(world: World, replicas: Replicas) -> None:
    members = np.flatnonzero(world.people.ring[replicas.host] >= 0)
    ring_of = world.people.ring[replicas.host[members]]
    for index, ring in enumerate(world.scenario.rings):
        rows = members[ring_of == index]
        rows = rows[world.during(ring, replicas.workunit[rows])]
        if ring.strategy == "unconditional":
            plotting = _some(world, rows, ring.pb)
        else:
            plotting = rows[
                world.fate.happens(f"ring {index} pb", replicas.workunit[rows], ring.pb)
            ]
        # As in Staab and Engel's model, a colluder that holds back returns the right result.
        # Crowd workers have no way to know it.
        if not world.scenario.labels:
            replicas.result[plotting] = replicas.right[plotting]
        attacking = plotting[_attacks(world, index, replicas.workunit[plotting])]
        _copy_sheet(world, replicas, attacking, index)
        replicas.hasty[attacking] = ring.hasty
        _fail(world, replicas, rows, ring.sacrifice)


def _attacks(world: World, index: int, workunit: Ints) -> Flags:
    ring, voters = world.scenario.rings[index], world.voters(workunit)
    replicas = voters.shape[1]
    needed = {"unconditional": 0, "conditional": replicas // 2 + 1, "careful": replicas}
    attacks: Flags = (world.people.ring[voters] == index).sum(axis=1) >= needed[ring.strategy]
    attacks |= world.fate.happens(f"ring {index} bluffs", workunit, ring.bluff)
    if ring.targets:
        attacks &= (world.people.target_of[voters] == index).any(axis=1)
    return attacks


def _copy_sheet(world: World, replicas: Replicas, rows: Ints, index: int) -> None:
    _agree(world, replicas, rows, f"ring {index}")
    accuracy = world.scenario.rings[index].sheet_accuracy
    right = rows[world.fate.happens(f"ring {index} is right", replicas.workunit[rows], accuracy)]
    replicas.result[right] = replicas.right[right]
