"""What to simulate. Every effect is off by default, and any of them can be combined."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import msgspec

from votesift.errors import SettingsError

MAX_VOTES = 100_000_000
MAX_REPLICAS = 1_000

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10_000_000)]
Positive = Annotated[int, msgspec.Meta(ge=1, le=10_000_000)]
Mean = Annotated[float, msgspec.Meta(ge=1, le=10_000)]
Spread = Annotated[float, msgspec.Meta(ge=0, le=4)]
Replication = Annotated[int, msgspec.Meta(ge=1, le=MAX_REPLICAS)]
Duration = Annotated[float, msgspec.Meta(ge=0.001, le=10_000)]
Name = Annotated[str, msgspec.Meta(pattern=r"^[\w.-]{1,64}\Z")]
Strategy = Literal["unconditional", "conditional", "careful"]


@dataclass(frozen=True)
class Ring:
    """Hosts that return the same wrong result.

    An unconditional ring always attacks, a conditional one when it holds over half of a workunit's
    first replicas, and a careful one when it holds them all. `pb` below 1 is Staab and Engel's
    camouflage: unconditional members each decide for themselves, the others decide together.
    """

    size: Positive
    strategy: Strategy = "conditional"
    pb: Share = 1.0
    bluff: Share = 0.0  # chance of attacking although the strategy's condition is not met
    sacrifice: Share = 0.0  # chance that a member returns a wrong result of its own
    start: Share = 0.0  # when it is active, as shares of the log's length
    stop: Share = 1.0
    ids: Annotated[int, msgspec.Meta(ge=1, le=1_000)] = 1  # that each member goes through
    rigging: Share = 0.0  # chance that a replica goes to a member if a member has the first
    targets: Count = 0  # if set, it attacks only to outvote this many chosen honest hosts
    users: Count = 0  # if set, the members belong to this many accounts of their own
    activity: Annotated[float, msgspec.Meta(ge=0.01, le=1_000)] = 1.0  # times an ordinary host's
    sheet_accuracy: Share = 0.0  # how much of the answer sheet that it copies is right
    apps: tuple[Name, ...] = ()  # if set, it attacks only in these
    hasty: bool = False  # members return the ring's result in seconds, without computing


@dataclass(frozen=True)
class Framing:
    """Attackers lose on purpose wherever two victims meet, so that the victims look like a ring."""

    attackers: Positive
    victims: Positive


@dataclass(frozen=True)
class FaultyHosts:
    """Hosts that fail on their own, each at a rate drawn between `low` and `high`."""

    share: Share
    low: Share = 0.05
    high: Share = 0.5


@dataclass(frozen=True)
class BadDays:
    """On `share` of its days, a host fails at `rate`."""

    share: Share
    rate: Share = 0.8


@dataclass(frozen=True)
class HardWorkunits:
    """On `share` of the workunits, every host fails at `rate`."""

    share: Share
    rate: Share = 0.4


@dataclass(frozen=True)
class BadBatches:
    """Runs of `size` neighbouring workunits, `share` of all, on which hosts fail at `rate`."""

    share: Share
    size: Positive = 100
    rate: Share = 0.6


@dataclass(frozen=True)
class Quirk:
    """A trait whose hosts agree on a wrong result for `rate` of the workunits."""

    trait: Literal["platform", "app_version", "os", "cpu", "gpu", "gpu_driver"]
    share: Share  # of the hosts, which have the trait
    rate: Share = 0.2
    affected: Share = 1.0  # of the hosts with the trait
    start: Share = 0.0  # an app version is in use only from `start` to `stop`
    stop: Share = 1.0
    apps: tuple[Name, ...] = ()  # if set, it shows only in these


@dataclass(frozen=True)
class Labels:
    """Crowd work: a few possible answers, and each worker right at a rate from `low` to `high`."""

    count: Annotated[int, msgspec.Meta(ge=2, le=1_000)] = 2
    low: Share = 0.6
    high: Share = 0.9
    bias: Share = 0.0  # the most that a worker ignores the task and gives its favourite label
    difficulty: Spread = 0.0  # standard deviation of the tasks' shift in the log odds of an error
    skew: Spread = 0.0  # the k-th label is right in proportion to k ** -skew


@dataclass(frozen=True)
class Release:
    """A version of an app, which its hosts run until they take a later one."""

    start: Share
    rate: Share = 0.0  # of the workunits, on which it gives one wrong result
    share: Share = 1.0  # of the hosts, which ever take it
    lag: Duration = 1.0  # mean days until a host takes it


@dataclass(frozen=True)
class App:
    """One kind of work. A setting that is None is the scenario's.

    A tolerant validator accepts results that are close, so no two digests of its app are equal.
    Adaptive replication is BOINC's: a host with n >= 10 valid replicated results in a row works
    alone, but for one workunit in n.
    """

    name: Name
    weight: Annotated[float, msgspec.Meta(gt=0, le=1e9)] = 1.0  # its part of the workunits
    users: Share = 1.0  # of all users, who run it
    validator: Literal["exact", "tolerant", "accepts-all"] = "exact"
    adaptive: bool = False
    releases: tuple[Release, ...] = ()
    hours: Duration = 1.0  # that a usual workunit takes on a usual host

    replicas: Replication | None = None
    quorum: Count | None = None
    pf: Share | None = None
    homogeneous: bool | None = None
    hard_workunits: HardWorkunits | None = None
    coinciding_errors: Share | None = None
    labels: Labels | None = None
    nothing_found: Share | None = None


@dataclass(frozen=True)
class Visitors:
    """`share` of the hosts join at some time, and stay for a mean of `days`."""

    share: Share
    days: Duration = 5.0


@dataclass(frozen=True)
class Breakdowns:
    """`share` of the hosts break, each at a time of its own, and fail at `rate` from then on."""

    share: Share
    rate: Share = 0.8


@dataclass(frozen=True)
class Timing:
    """Puts into the log when each replica was sent, and how long it ran."""

    spread: Spread = 0.5  # standard deviation of the log of a host's speed
    fast: Share = 0.03  # of the hosts, which are 30 times as fast
    early: Share = 0.02  # of the workunits, which end within seconds for everybody


@dataclass(frozen=True)
class Skippers:
    """Hosts that stop computing at `start`, and return one output in seconds.

    The constant output is "nothing found", and a stored one is a file of the host's own.
    """

    size: Positive
    output: Literal["constant", "stored"] = "constant"
    start: Share = 0.0
    forged: bool = False  # they claim an honest run time, which the server cuts to the turnaround


@dataclass(frozen=True)
class Scenario:
    """A project. In Staab and Engel's terms replicas = 2m - 1 and pm = ring size / hosts."""

    hosts: Positive = 200
    workunits: Annotated[int, msgspec.Meta(ge=1)] = 10_000
    days: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 30
    replicas: Replication = 3
    quorum: Count = 0  # if set, further replicas go out until this many agree
    further_replicas: Annotated[int, msgspec.Meta(ge=0, le=MAX_REPLICAS)] = 4  # at most
    pf: Share = 0.0034  # how often an honest host fails

    unevenness: Spread = 0.0  # standard deviation of the log of a host's activity
    clump: Mean = 1.0  # mean number of neighbouring workunits that a host takes at once
    platforms: Annotated[int, msgspec.Meta(ge=1, le=100)] = 1
    app_versions: Annotated[int, msgspec.Meta(ge=1, le=100)] = 1
    homogeneous: bool = False  # a workunit stays within one platform
    hosts_per_user: Mean = 1.0
    one_result_per_user: bool = False

    rings: tuple[Ring, ...] = ()
    framing: Framing | None = None

    faulty: FaultyHosts | None = None
    bad_days: BadDays | None = None
    hard_workunits: HardWorkunits | None = None
    bad_batches: BadBatches | None = None
    coinciding_errors: Share = 0.0  # chance that a failure gives its workunit's typical error
    constant_hosts: Share = 0.0  # of the hosts, which give one answer to everything
    quirks: tuple[Quirk, ...] = ()

    labels: Labels | None = None
    nothing_found: Share = 0.0  # of the workunits, whose right result is "nothing found"

    apps: tuple[App, ...] = ()
    hardware: bool = False  # the log has each host's OS, CPU, GPU and driver
    visitors: Visitors | None = None
    breakdowns: Breakdowns | None = None

    timing: Timing | None = None
    skippers: tuple[Skippers, ...] = ()
    hoarders: Count = 0  # hosts that take tasks and finish none


def within(scenario: Scenario, app: App) -> Scenario:
    """The scenario with the app's own settings in place of the project's."""
    shared = vars(scenario).keys() & vars(app).keys()
    return replace(
        scenario, **{name: value for name in shared if (value := getattr(app, name)) is not None}
    )


def apps_of(scenario: Scenario) -> tuple[App, ...]:
    return scenario.apps or (App("sim"),)


def checked(scenario: Scenario) -> Scenario:
    """The scenario, if every value is in range and the values fit together."""
    try:
        plain = msgspec.to_builtins(scenario, enc_hook=lambda number: number.item())
        scenario = msgspec.convert(plain, Scenario)
    except msgspec.ValidationError as error:
        raise SettingsError(f"The scenario has a value out of range. {error}") from None
    for app in apps_of(scenario):
        for broken, message in _conflicts(within(scenario, app)):
            if broken:
                raise SettingsError(message)
    return scenario


def _conflicts(scenario: Scenario) -> list[tuple[bool, str]]:
    periods: list[Ring | Quirk] = [*scenario.rings, *scenario.quirks]
    ranges = [part for part in (scenario.faulty, scenario.labels) if part]
    names = [app.name for app in scenario.apps]
    unknown = sorted({name for part in periods for name in part.apps} - set(names))
    hasty = scenario.skippers or any(ring.hasty for ring in scenario.rings)
    return [
        (len(set(names)) < len(names), "Two apps have the same name. Rename one."),
        (bool(unknown), f"A ring or quirk names {', '.join(unknown)}, which is not in apps."),
        (
            bool(hasty) and not scenario.timing,
            "Skippers and hasty rings show in the times. Set timing as well.",
        ),
        (
            scenario.workunits * scenario.replicas > MAX_VOTES,
            f"A simulated log holds at most {MAX_VOTES:,} votes. Ask for fewer workunits.",
        ),
        (
            scenario.replicas > scenario.hosts,
            f"{scenario.replicas} replicas need at least as many hosts, not {scenario.hosts}.",
        ),
        (
            scenario.quorum > scenario.replicas,
            f"A quorum of {scenario.quorum} needs at least as many replicas, not "
            f"{scenario.replicas}.",
        ),
        (
            scenario.labels is not None and scenario.nothing_found > 0,
            "Choose either labels or nothing_found: a log has one kind of answer.",
        ),
        (any(part.start >= part.stop for part in periods), "A start must come before its stop."),
        (any(part.low > part.high for part in ranges), "A low rate must not exceed its high rate."),
    ]
