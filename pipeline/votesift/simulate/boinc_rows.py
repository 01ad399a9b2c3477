"""A simulation as the rows of BOINC's tables, with some crashes and time-outs among the votes."""

import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl

from votesift.simulate.clock import DEADLINE
from votesift.simulate.engine import Simulation
from votesift.simulate.scenario import Scenario, apps_of, within

SUCCESS, CLIENT_ERROR, NO_REPLY = 1, 3, 4
VALID = 1

_UNCHECKED, _INVALID, _WORKUNIT_FAILED = 0, 2, 3
_LOST_PER_VOTE = {CLIENT_ERROR: 0.03, NO_REPLY: 0.015}
_NO_CONSENSUS = 4
_OF_THE_HOST = ("host", "user", "app_version", "platform")
_CRASHES_AFTER = 1 / 15  # of the run time


def results_and_workunits(
    simulation: Simulation, workunits_at_once: int
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    first_id = 1
    for votes in _pieces(simulation, workunits_at_once):
        results = _results(votes, simulation, first_id)
        first_id += len(results)
        yield results, _workunits(results, simulation.scenario)


def apps(scenario: Scenario) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "id": number,
            "name": app.name,
            "user_friendly_name": app.name,
            "homogeneous_redundancy": int(within(scenario, app).homogeneous),
            "target_nresults": within(scenario, app).replicas if app.adaptive else 0,
        }
        for number, app in enumerate(apps_of(scenario), 1)
    )


def hosts(votes: pl.DataFrame) -> pl.DataFrame:
    gpus = pl.concat_list(
        pl.struct(type=pl.lit("nvidia"), model="gpu", driver_version="gpu_driver")
    )
    return votes.unique("host", keep="last", maintain_order=True).select(
        id="host",
        userid="user",
        os_name="os",
        p_vendor="cpu_vendor",
        p_model="cpu",
        misc=pl.when(pl.col("gpu").is_not_null())
        .then(pl.struct(gpus=gpus).struct.json_encode())
        .otherwise(pl.lit("{}")),
    )


def _pieces(simulation: Simulation, workunits: int) -> Iterator[pl.DataFrame]:
    """The votes of each run of workunits, with the result that the validator chose."""
    votes = simulation.votes
    row = votes["workunit"].rle_id().to_numpy()
    cuts = np.searchsorted(row, np.arange(0, row[-1] + workunits + 1, workunits))
    for start, stop in itertools.pairwise(cuts):
        accepted = simulation.workunits["accepted_result"].gather(row[start:stop])
        yield votes[start:stop].with_columns(accepted, workunit=pl.col("workunit").cast(pl.Int64))


def _results(votes: pl.DataFrame, simulation: Simulation, first_id: int) -> pl.DataFrame:
    scenario = simulation.scenario
    rng = np.random.default_rng([simulation.seed, first_id])
    outcome, received = pl.col("outcome"), pl.col("time").dt.epoch("s")
    votes = _with_defaults(votes, scenario).with_columns(
        outcome=pl.when(pl.col("result").is_null()).then(NO_REPLY).otherwise(SUCCESS)
    )
    replicas = pl.concat([*_lost_replicas(votes, scenario, rng), votes])
    verdict = (
        pl.when(outcome == NO_REPLY)
        .then(_UNCHECKED)
        .when(outcome == CLIENT_ERROR)
        .then(_INVALID)
        .when(pl.col("accepted_result").is_null())
        .then(_WORKUNIT_FAILED)
        .when(pl.col("verdict") == "valid")
        .then(VALID)
        .otherwise(_INVALID)
    )
    platform = pl.col("platform").str.strip_prefix("platform-").cast(pl.Int64)
    number = pl.col("app").replace_strict(*apps(scenario).select("name", "id"))
    ran = outcome.replace_strict({SUCCESS: 1.0, CLIENT_ERROR: _CRASHES_AFTER, NO_REPLY: 0.0})
    created = pl.col("sent").min().over("workunit")
    if not scenario.timing:
        created = received.min().over("workunit") // 3600 * 3600 - 3600
    return (
        replicas.sort("workunit", maintain_order=True)
        .with_columns(
            (pl.col("cpu_time", "elapsed_time") * ran).round(2),
            id=pl.int_range(pl.len()) + first_id,
            replica=pl.int_range(pl.len()).over("workunit"),
            created=created,
            sent=pl.coalesce("sent", created),
            validate_state=verdict,
            random=rng.integers(2**31, size=len(replicas)),
            appid=number,
            # BOINC has one app_version row for each version of each app on each platform.
            app_version_id=(number - 1) * 10**6 + pl.col("app_version").cast(int) * 1000 + platform,
            md5=_md5(pl.col("result")),
        )
        .with_columns(
            name=pl.format("sim_{}_{}", "workunit", "replica"),
            deadline=pl.col("sent") + DEADLINE,
            received=pl.when(outcome == NO_REPLY).then(0).otherwise(received),
            changed=pl.when(outcome == NO_REPLY)
            .then(pl.col("sent") + DEADLINE)
            .otherwise(received)
            .max()
            .over("workunit"),
        )
    )


def _with_defaults(votes: pl.DataFrame, scenario: Scenario) -> pl.DataFrame:
    """BOINC's tables have every column, whether or not the scenario speaks of it."""
    defaults = {
        "app": pl.lit(apps_of(scenario)[0].name),
        "verdict": pl.when(pl.col("result") == pl.col("accepted_result")).then(pl.lit("valid")),
        "quorum": pl.lit(scenario.quorum or scenario.replicas),
        "hr_class": pl.lit(0),
        "cpu_time": pl.lit(3600.0),
        "elapsed_time": pl.lit(3600.0),
        "estimated_work": pl.lit(1e13),
    }
    return votes.with_columns(
        **{name: value for name, value in defaults.items() if name not in votes},
        sent=pl.col("sent").dt.epoch("s") if scenario.timing else pl.lit(None, pl.Int64),
    )


def _lost_replicas(
    votes: pl.DataFrame, scenario: Scenario, rng: np.random.Generator
) -> Iterator[pl.DataFrame]:
    """Replicas that gave no answer, each on a host that cast no vote on its workunit."""
    votes = votes.sort("app", "hr_class", maintain_order=True)
    for outcome, rate in _LOST_PER_VOTE.items():
        workunit, host = rng.integers(len(votes), size=(2, round(rate * len(votes))))
        if scenario.apps or scenario.visitors:  # a host that did such work at about that time
            host = np.maximum(workunit - host % 20, 0)
        lost = votes[workunit].with_columns(
            *votes.select(_OF_THE_HOST)[host],
            result=pl.lit(None, pl.String),
            outcome=outcome,
        )
        yield lost.filter(votes["app"][workunit] == votes["app"][host]).join(
            votes, on=["workunit", "host"], how="anti", maintain_order="left"
        )


def _md5(result: pl.Expr) -> pl.Expr:
    """32 hex digits that are equal exactly where the results are."""
    digits = result.str.strip_prefix("label-").str.zfill(16)
    return digits + digits


def _workunits(results: pl.DataFrame, scenario: Scenario) -> pl.DataFrame:
    canonical = pl.col("id").filter(pl.col("validate_state") == VALID).min()
    rules = {app.name: within(scenario, app) for app in apps_of(scenario)}
    most = {
        name: each.replicas + (each.further_replicas if each.quorum else 0)
        for name, each in rules.items()
    }
    return (
        results.group_by("workunit", maintain_order=True)
        .agg(
            pl.first("created", "changed", "app", "appid", "quorum", "hr_class", "estimated_work"),
            canonical=canonical.fill_null(0),
            answers=(pl.col("outcome") == SUCCESS).sum(),
        )
        .with_columns(
            id="workunit",
            name=pl.format("sim_{}", "workunit"),
            error_mask=(pl.col("canonical") == 0) * _NO_CONSENSUS,
            delay_bound=DEADLINE,
            most_answers=pl.col("app").replace_strict(most),
        )
    )
