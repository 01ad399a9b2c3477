"""When a replica comes back, and how long its host says that it ran."""

import numpy as np

from votesift.simulate.behaviour import DAY, Replicas, World
from votesift.simulate.chance import Fate, Floats, Ints

DEADLINE = 3 * DAY

_HOUR = 3600
_MEAN_TURNAROUND = 2 * _HOUR
_USUAL_FLOPS = 3e9
_FAST = 30
_EARLY_END = 0.002  # of the estimate
_LEAST_SECONDS = 2.0


def estimated_work(fate: Fate, hours: Floats | float, workunit: Ints) -> Floats:
    """The project's own guess, in floating-point operations."""
    return np.round(hours * _HOUR * _USUAL_FLOPS * np.exp(0.3 * fate.normal("size", workunit)))


def honest_times(world: World, workunit: Ints, host: Ints) -> tuple[Ints, Floats]:
    """The seconds from sending to receiving, and those of them that the work took."""
    fate, timing = world.fate, world.scenario.timing
    if not timing:
        return 60 + world.rng.exponential(_MEAN_TURNAROUND, len(host)).astype(np.int64), np.empty(0)
    work = estimated_work(fate, world.app.hours, workunit)
    work *= np.exp(0.3 * fate.normal("misjudged", workunit))
    work[fate.happens("ends early", workunit, timing.early)] *= _EARLY_END
    speed = _USUAL_FLOPS * np.exp(timing.spread * fate.normal("speed", host))
    speed[fate.happens("fast", host, timing.fast)] *= _FAST
    elapsed = _LEAST_SECONDS + work / speed * world.rng.lognormal(0, 0.1, len(host))
    # Some hosts keep hours of work in their queue, and others start a task at once.
    queue = _HOUR * np.exp(1.5 * fate.normal("queue", host))
    waiting = np.minimum(world.rng.exponential(queue), DEADLINE / 2)
    return np.ceil(elapsed + waiting).astype(np.int64), elapsed


def actual_times(
    world: World, replicas: Replicas, turnaround: Ints, elapsed: Floats
) -> tuple[Ints, dict[str, Floats]]:
    """The turnaround and the claimed times, once the hosts that skip the work have skipped it."""
    if not world.scenario.timing:
        return turnaround, {}
    size, hasty = len(turnaround), replicas.hasty
    moment = world.rng.uniform(_LEAST_SECONDS, 10, size)
    turnaround = np.where(hasty, world.rng.integers(10, 90, size), turnaround)
    # BOINC's scheduler cuts a claim down to the time that the task was away.
    elapsed = np.minimum(np.where(hasty & ~replicas.forged, moment, elapsed), turnaround)
    cpu = elapsed * world.rng.uniform(0.9, 1, size)
    return turnaround, {"cpu_time": cpu.round(2), "elapsed_time": elapsed.round(2)}
