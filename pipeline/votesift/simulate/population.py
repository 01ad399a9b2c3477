"""The hosts of a simulated project, and what each of them really is."""

from dataclasses import dataclass, replace

import numpy as np

from votesift.errors import SettingsError
from votesift.simulate.chance import Fate, Flags, Floats, Ints
from votesift.simulate.scenario import App, Scenario, Visitors

NOBODY = -1


@dataclass(frozen=True)
class Population:
    """Arrays with one entry per machine. A machine that changes its id is still one entry."""

    activity: Floats
    failure_rate: Floats
    user: Ints
    platform: Ints
    app_version: Ints
    ring: Ints  # the index of its ring, or NOBODY
    target_of: Ints  # the ring that singles it out, or NOBODY
    trait: Ints  # the quirk whose trait it has, or NOBODY
    quirky: Flags
    faulty: Flags
    constant: Flags
    framer: Flags
    framed: Flags
    skipper: Ints  # the index of its group of skippers, or NOBODY
    hoarder: Flags
    # Times are shares of the log's length.
    breaks: Floats  # infinite if it never does
    joins: Floats
    leaves: Floats


class _Casting:
    """Hands out parts, so that no host has two."""

    def __init__(self, hosts: int) -> None:
        self._hosts = hosts
        self._cast = 0

    def one_group(self, size: int) -> Flags:
        return self.groups([size]) >= 0

    def groups(self, sizes: list[int]) -> Ints:
        group = np.full(self._hosts, NOBODY)
        for index, size in enumerate(sizes):
            group[self._cast : self._cast + size] = index
            self._cast += size
        if self._cast > self._hosts:
            raise SettingsError(
                f"The rings, their victims and the hosts with faults come to more than the "
                f"{self._hosts:,} hosts. Ask for more hosts, or for fewer of these."
            )
        return group


def populate(scenario: Scenario, fate: Fate, rng: np.random.Generator) -> Population:
    hosts, rings, framing = scenario.hosts, scenario.rings, scenario.framing
    casting = _Casting(hosts)
    ring = casting.groups([each.size for each in rings])
    trait = casting.groups([round(quirk.share * hosts) for quirk in scenario.quirks])
    faulty = casting.one_group(round(scenario.faulty.share * hosts) if scenario.faulty else 0)

    platform = _popular(scenario.platforms, hosts, rng)
    quirky = np.zeros(hosts, bool)
    for index, quirk in enumerate(scenario.quirks):
        quirky |= (trait == index) & (rng.random(hosts) < quirk.affected)
        if quirk.trait == "platform":
            platform[trait == index] = scenario.platforms + index

    # NOBODY indexes the last entry.
    pace = np.array([*(each.activity for each in rings), 1.0])[ring]
    joins, leaves = _stays(scenario, fate)
    return Population(
        activity=rng.lognormal(0, scenario.unevenness, hosts) * pace,
        failure_rate=_failure_rates(scenario, faulty, rng),
        user=_users(scenario, ring, rng),
        platform=platform,
        app_version=_popular(scenario.app_versions, hosts, rng),
        ring=ring,
        target_of=casting.groups([each.targets for each in rings]),
        trait=trait,
        quirky=quirky,
        faulty=faulty,
        constant=casting.one_group(round(scenario.constant_hosts * hosts)),
        framer=casting.one_group(framing.attackers if framing else 0),
        framed=casting.one_group(framing.victims if framing else 0),
        skipper=casting.groups([each.size for each in scenario.skippers]),
        hoarder=casting.one_group(scenario.hoarders),
        breaks=np.where(
            casting.one_group(
                round(scenario.breakdowns.share * hosts) if scenario.breakdowns else 0
            ),
            0.1 + 0.8 * fate.uniform("breaks", np.arange(hosts)),
            np.inf,
        ),
        joins=joins,
        leaves=leaves,
    )


def in_app(people: Population, scenario: Scenario, app: App, fate: Fate) -> Population:
    """The hosts as one app sees them: with its error rates, and idle unless they run it."""
    aiming = [index for index, ring in enumerate(scenario.rings) if app.name in ring.apps]
    runs = fate.happens(f"runs {app.name}", people.user, app.users) | np.isin(people.ring, aiming)
    rate = people.failure_rate
    if app.labels:
        skill = fate.uniform("skill", np.arange(scenario.hosts))
        rate = 1 - app.labels.low - skill * (app.labels.high - app.labels.low)
    elif app.pf is not None:
        rate = np.full(scenario.hosts, app.pf)
    return replace(
        people,
        activity=people.activity * runs,
        failure_rate=np.where(people.faulty, np.maximum(rate, people.failure_rate), rate),
    )


def _stays(scenario: Scenario, fate: Fate) -> tuple[Floats, Floats]:
    host, visitors = np.arange(scenario.hosts), scenario.visitors or Visitors(0)
    visits = fate.happens("visits", host, visitors.share)
    joins = fate.uniform("joins", host) * visits
    stay = fate.exponential("stays", host) * visitors.days / scenario.days
    return joins, np.where(visits, joins + stay, np.inf)


def _popular(choices: int, hosts: int, rng: np.random.Generator) -> Ints:
    """A choice for each host, the k-th in proportion to 1 / k."""
    weights = 1 / np.arange(1, choices + 1)
    return rng.choice(choices, hosts, p=weights / weights.sum())


def _failure_rates(scenario: Scenario, faulty: Flags, rng: np.random.Generator) -> Floats:
    rates = np.full(scenario.hosts, scenario.pf)
    if scenario.labels:
        rates = 1 - rng.uniform(scenario.labels.low, scenario.labels.high, scenario.hosts)
    if scenario.faulty:
        rates[faulty] = rng.uniform(scenario.faulty.low, scenario.faulty.high, faulty.sum())
    return rates


def _users(scenario: Scenario, ring: Ints, rng: np.random.Generator) -> Ints:
    opens_account = rng.random(scenario.hosts) < 1 / scenario.hosts_per_user
    user = rng.permutation(np.cumsum(opens_account))
    for index, each in enumerate(scenario.rings):
        if each.users:
            user[ring == index] = user.max() + 1 + np.arange(each.size) % each.users
    accounts, dense = np.unique(user, return_inverse=True)
    return rng.permutation(len(accounts))[dense]
