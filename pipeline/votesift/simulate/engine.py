"""Runs a scenario: serves each app, and writes down the log and the truth about it."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from votesift.errors import SettingsError
from votesift.simulate.answers import NO_RESULT, answers_for
from votesift.simulate.behaviour import DAY
from votesift.simulate.chance import Fate, Flags, Ints
from votesift.simulate.clock import estimated_work
from votesift.simulate.identities import Identities
from votesift.simulate.population import populate
from votesift.simulate.scenario import Scenario, apps_of, checked, within
from votesift.simulate.server import Work, serve

START = datetime(2026, 1, 1, tzinfo=UTC)

_FIRST_APP_VERSION = 100


@dataclass(frozen=True)
class Simulation:
    """A log and its truth. Ids are text.

    votes:     workunit, host, result, time, user, app_version, platform; in workunit order
               with apps: app, verdict, quorum, hr_class
               with hardware: os, cpu, cpu_vendor, gpu, gpu_driver
               with timing: sent, cpu_time, elapsed_time, estimated_work
               with hoarders: status, which is `expired` in a row without a result
    hosts:     host, role, ring; each host in the log. A role is honest, colluder, faulty, quirk,
               constant, framer, framed, broken, skipper or hoarder; `ring` is null for all but
               colluders. With breakdowns or skippers, `since` is when the host turned bad
    workunits: workunit, right_result, accepted_result (null without a majority), wrong
               with apps: app
    """

    votes: pl.DataFrame
    hosts: pl.DataFrame
    workunits: pl.DataFrame
    scenario: Scenario
    seed: int


def simulate(scenario: Scenario, seed: int = 0) -> Simulation:
    """The same scenario and seed always give the same log."""
    scenario = checked(scenario)
    if seed < 0:
        raise SettingsError(f"A seed is 0 or more, not {seed}.")
    rng, fate = np.random.default_rng(seed), Fate(seed)
    people = populate(scenario, fate, rng)
    ends = np.cumsum([app.weight for app in apps_of(scenario)])
    app_of = ends.searchsorted(fate.uniform("app", np.arange(scenario.workunits)) * ends[-1])
    parts = [
        work
        for index, app in enumerate(apps_of(scenario))
        for work in serve(scenario, app, people, np.flatnonzero(app_of == index), fate, rng)
    ]
    work = Work(
        pl.concat(part.replicas for part in parts).sort("workunit", maintain_order=True),
        pl.concat(part.workunits for part in parts).sort("workunit"),
    )
    del parts
    identities = Identities(scenario, people, work.replicas, fate, rng)
    scribe = _Scribe(scenario, fate, app_of, work)
    votes = scribe.votes(identities)
    hosts = identities.truth().with_columns(
        _time((pl.col("^since$") * scenario.days * DAY).cast(pl.Int64))
    )
    return Simulation(votes, hosts, scribe.workunits(votes), scenario, seed)


class _Scribe:
    """Turns finished work into the words of a log."""

    def __init__(self, scenario: Scenario, fate: Fate, app_of: Ints, work: Work) -> None:
        self._scenario, self._fate, self._app_of, self._work = scenario, fate, app_of, work
        self._workunit = work.replicas["workunit"].to_numpy()
        self._names = pl.int_range(1, scenario.workunits + 1, eager=True).cast(pl.String)
        self._apps = pl.Series([app.name for app in apps_of(scenario)]).gather(app_of)

    def votes(self, identities: Identities) -> pl.DataFrame:
        scenario, replicas, workunit = self._scenario, self._work.replicas, self._workunit
        result = replicas["result"].to_numpy()
        if (blurred := self._judged_by("tolerant") & (result != NO_RESULT)).any():
            result = np.where(blurred, self._fate.value("blur", np.arange(len(result))), result)
        versions = pl.int_range(replicas.select(pl.max("version")).item() + 1, eager=True)
        votes = replicas.select(
            workunit=self._names.gather(workunit),
            host=identities.hosts_of_votes(),
            result=self._text(result, self._app_of[workunit]),
            time=_time(pl.col("second")),
            user=identities.users_of_votes(),
            app_version=(versions + _FIRST_APP_VERSION).cast(pl.String).gather(replicas["version"]),
            **identities.machines_of_votes(),
        )
        if scenario.apps:
            rules = self._work.workunits.select("quorum", "hr_class", app=self._apps)[workunit]
            votes = votes.hstack(rules).with_columns(verdict=self._verdicts())
        if scenario.timing:
            hours = np.array([app.hours for app in apps_of(scenario)])[self._app_of[workunit]]
            votes = votes.hstack(
                replicas.select(
                    _time(pl.col("sent")),
                    pl.col("cpu_time", "elapsed_time") * (pl.col("result") != NO_RESULT),
                    estimated_work=estimated_work(self._fate, hours, workunit),
                )
            )
        if scenario.hoarders:
            expired = pl.when(pl.col("result").is_null()).then(pl.lit("expired"))
            votes = votes.with_columns(status=expired.fill_null("success"))
        return votes

    def workunits(self, votes: pl.DataFrame) -> pl.DataFrame:
        right, accepted = (self._work.workunits[name].to_numpy() for name in ("right", "accepted"))
        truth = pl.DataFrame(
            {
                "workunit": self._names,
                "right_result": self._text(right, self._app_of),
                "accepted_result": self._text(accepted, self._app_of),
                "wrong": (accepted != NO_RESULT) & (accepted != right),
            }
        )
        if not self._scenario.apps:
            return truth
        # Where digests differ, the first valid one stands for all.
        valid = votes.filter(verdict="valid").unique("workunit", keep="first")
        canonical = valid.select("workunit", accepted_result="result")
        return truth.update(canonical, on="workunit").with_columns(app=self._apps)

    def _verdicts(self) -> pl.Series:
        result = self._work.replicas["result"].to_numpy()
        accepted = self._work.workunits["accepted"].to_numpy()[self._workunit]
        valid = (result == accepted) | self._judged_by("accepts-all")
        state = np.select([result == NO_RESULT, accepted == NO_RESULT, valid], [0, 1, 2], 3)
        return pl.Series(["unchecked", "nocheck", "valid", "invalid"]).gather(state)

    def _judged_by(self, validator: str) -> Flags:
        has_it = np.array([app.validator == validator for app in apps_of(self._scenario)])
        return np.asarray(has_it[self._app_of][self._workunit])

    def _text(self, result: Ints, app_of: Ints) -> pl.Series:
        text = pl.repeat(None, len(result), dtype=pl.String, eager=True)
        kinds = [
            answers_for(within(self._scenario, app), self._fate) for app in apps_of(self._scenario)
        ]
        for kind, answers in {type(answers): answers for answers in kinds}.items():
            of_kind = np.array([type(each) is kind for each in kinds])[app_of]
            text = answers.text(result).zip_with(pl.Series(of_kind & (result != NO_RESULT)), text)
        return text


def _time(second: pl.Expr) -> pl.Expr:
    return ((second + int(START.timestamp())) * 1000).cast(pl.Datetime("ms", "UTC"))
