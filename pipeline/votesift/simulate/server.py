"""A project's server for one app: it sends out replicas until the validator is content."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from votesift.simulate import clock
from votesift.simulate.answers import NO_RESULT, answers_for
from votesift.simulate.behaviour import DAY, World, respond
from votesift.simulate.chance import Fate, Ints
from votesift.simulate.population import Population, in_app
from votesift.simulate.scenario import App, Scenario, within
from votesift.simulate.scheduler import Scheduler

_ERAS = 60  # who is there and who is trusted changes this often in a log
_TRUSTED_STREAK = 10  # BOINC's CONS_VALID_UNREPLICATED


@dataclass(frozen=True)
class Work:
    """Finished workunits, in numbers.

    replicas:  workunit, machine, version, result, second; with timing also sent and the run times
    workunits: workunit, right, accepted, quorum, hr_class
    """

    replicas: pl.DataFrame
    workunits: pl.DataFrame


def serve(
    project: Scenario,
    app: App,
    people: Population,
    workunits: Ints,
    fate: Fate,
    rng: np.random.Generator,
) -> Iterator[Work]:
    scenario, people = within(project, app), in_app(people, project, app, fate)
    answers = answers_for(scenario, fate)
    eras = _ERAS if app.adaptive or scenario.visitors else 1
    streak = np.zeros(scenario.hosts, np.int64)
    cuts = workunits.searchsorted(np.arange(1, eras) / eras * scenario.workunits)
    for era, batch in enumerate(np.split(workunits, cuts)):
        if not len(batch):
            continue
        there = (people.joins < (era + 1) / eras) & (people.leaves >= era / eras)
        present = replace(people, activity=people.activity * there)
        scheduler = Scheduler(scenario, present, batch, rng)
        first = scheduler.first_replicas()
        world = World(scenario, app, present, answers, batch, first, fate, rng)
        if app.adaptive:
            yield from _adaptively(world, scheduler, streak)
        else:
            yield _finish(world, scheduler)


def _adaptively(world: World, scheduler: Scheduler, streak: Ints) -> Iterator[Work]:
    """Let trusted hosts work alone, and bring `streak` up to date."""
    first, run = world.first_replicas, streak[world.first_replicas[:, 0]]
    alone = (run >= _TRUSTED_STREAK) & (world.rng.random(len(run)) * run > 1)
    solo = replace(world, workunits=world.workunits[alone], first_replicas=first[alone, :1])
    yield _finish(replace(solo, scenario=replace(world.scenario, quorum=0)), scheduler)

    rest = replace(world, workunits=world.workunits[~alone], first_replicas=first[~alone])
    yield (work := _finish(rest, scheduler))
    valid = pl.col("result") != NO_RESULT
    if world.app.validator != "accepts-all":
        valid &= pl.col("result") == pl.col("accepted")
    runs = (
        work.replicas.join(work.workunits, on="workunit")
        .sort("workunit", descending=True)
        .group_by("machine")
        .agg(unbroken=valid.all(), latest=((~valid).cum_sum() == 0).sum())
    )
    machine, unbroken, latest = (column.to_numpy() for column in runs)
    streak[machine] = streak[machine] * unbroken + latest


def _finish(world: World, scheduler: Scheduler) -> Work:
    scenario, workunits = world.scenario, world.workunits
    accepted = np.full(len(workunits), NO_RESULT)
    waiting = np.arange(len(workunits))
    sent = workunits * scenario.days * DAY // scenario.workunits
    new_hosts = world.first_replicas
    hosts = results = np.empty((len(waiting), 0), np.int64)
    rounds: list[pl.DataFrame] = []
    for _ in range(1 + (scenario.further_replicas if scenario.quorum else 0)):
        if rounds:
            new_hosts = scheduler.another_replica(hosts)[:, None]
        rounds.append(_send(world, workunits[waiting], new_hosts, sent))
        result, second = (
            rounds[-1][column].to_numpy().reshape(new_hosts.shape)
            for column in ("result", "second")
        )
        hosts, results = np.hstack([hosts, new_hosts]), np.hstack([results, result])
        judge = _first_answers if world.app.validator == "accepts-all" else _winners
        accepted[waiting] = judge(results, scenario.quorum)
        again = (accepted[waiting] == NO_RESULT) & (scheduler.room(hosts) > 0)
        waiting, hosts, results = waiting[again], hosts[again], results[again]
        sent = second[again].max(axis=1)
        if not len(waiting):
            break
    platform = world.people.platform[world.first_replicas[:, 0]]
    outcome = {
        "workunit": workunits,
        "right": world.answers.right(workunits),
        "accepted": accepted,
        "quorum": np.full(len(workunits), scenario.quorum or world.first_replicas.shape[1]),
        "hr_class": (platform + 1) * scenario.homogeneous,
    }
    return Work(pl.concat(rounds), pl.DataFrame(outcome))


def _send(world: World, workunits: Ints, hosts: Ints, sent: Ints) -> pl.DataFrame:
    """One round: a row of `hosts` gets each workunit."""
    workunit, sent = np.repeat(workunits, hosts.shape[1]), np.repeat(sent, hosts.shape[1])
    host = hosts.ravel()
    turnaround, elapsed = clock.honest_times(world, workunit, host)
    replicas = respond(world, workunit, host, sent + turnaround)
    turnaround, claims = clock.actual_times(world, replicas, turnaround, elapsed)
    return pl.DataFrame(
        {
            "workunit": workunit,
            "machine": host,
            "version": world.version(workunit, host).astype(np.int32),
            "result": replicas.result,
            "second": sent + np.where(replicas.result == NO_RESULT, clock.DEADLINE, turnaround),
            **({"sent": sent, **claims} if claims else {}),
        }
    )


def _winners(results: Ints, quorum: int) -> Ints:
    """The result of each row's strictly largest group, if that group makes the quorum."""
    winner = previous = np.full(len(results), NO_RESULT)
    largest = run = np.zeros(len(results), np.int64)
    for result in np.sort(results, axis=1).T:
        run = np.where(result == previous, run + 1, 1) * (result != NO_RESULT)
        winner = np.where(run > largest, result, np.where(run == largest, NO_RESULT, winner))
        largest, previous = np.maximum(largest, run), result
    return np.where(largest >= quorum, winner, NO_RESULT)


def _first_answers(results: Ints, quorum: int) -> Ints:
    """What a validator that compares nothing accepts, once it has a quorum of answers."""
    answered = results != NO_RESULT
    first = results[np.arange(len(results)), answered.argmax(axis=1)]
    return np.where(answered.sum(axis=1) >= quorum, first, NO_RESULT)
