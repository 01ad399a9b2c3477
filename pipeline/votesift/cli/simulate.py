"""`votesift simulate`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from votesift.cli.terminal import say
from votesift.errors import SettingsError
lazy from votesift.simulate import FaultyHosts, Ring, Scenario, Simulation
lazy from votesift.simulate import simulate as simulate_scenario
lazy from votesift.simulate.output import write_simulation
lazy from votesift.simulate.scenario_file import read_scenario

commands = typer.Typer()

Strategy = Literal[
    "unconditional", "conditional", "unconditional-camouflage", "conditional-camouflage", "careful"
]
LogFormat = Literal["csv", "tsv", "jsonl", "parquet", "archives", "plain-archives", "exports"]


def _option(text: str, default: object, **limits: Any) -> Any:
    """An option that, when it is not given, leaves the scenario as it is."""
    return typer.Option(help=text, show_default=str(default), **limits)


@commands.command(
    epilog="Example: votesift simulate --out trial --hosts 1000 --workunits 50000 --pm 0.05"
)
def simulate(
    out: Annotated[Path, typer.Option(help="The folder for the log and its truth.")],
    hosts: Annotated[int | None, _option("Hosts in the project.", 200)] = None,
    workunits: Annotated[int | None, _option("Workunits in the log.", 10000)] = None,
    days: Annotated[int | None, _option("Days that the log spans.", 30)] = None,
    m: Annotated[int | None, _option("Send each workunit to 2m - 1 hosts.", 2, min=1)] = None,
    replicas: Annotated[int | None, _option("Send each workunit to this many hosts.", 3)] = None,
    quorum: Annotated[int | None, _option("Send more until this many agree.", "off")] = None,
    pf: Annotated[float | None, _option("How often an honest host fails.", 0.0034)] = None,
    pm: Annotated[
        float | None, _option("Share of hosts that collude; 0 for none.", 0.05, min=0, max=1)
    ] = None,
    rings: Annotated[int | None, _option("Split them into this many rings.", 1, min=1)] = None,
    strategy: Annotated[Strategy | None, _option("When a ring attacks.", "conditional")] = None,
    pb: Annotated[
        float | None, _option("How often it takes its chance.", "0.5 with camouflage, else 1")
    ] = None,
    faulty: Annotated[float | None, _option("Share of hosts that fail 5-50% of votes.", 0)] = None,
    unevenness: Annotated[
        float | None, _option("Spread of the hosts' activity: sigma of its log.", 0)
    ] = None,
    clump: Annotated[float | None, _option("Neighbouring workunits taken at once.", 1)] = None,
    scenario: Annotated[
        Path | None, typer.Option(help="A TOML or JSON file with any effect. Options override it.")
    ] = None,
    seed: Annotated[int | None, _option("The same seed gives the same log.", 0)] = None,
    log_format: Annotated[
        LogFormat, typer.Option("--format", help="A table, db_purge archives, or database exports.")
    ] = "csv",
    workunits_per_file: Annotated[int, typer.Option(min=1, help="In archives.")] = 20_000,
) -> None:
    """Make a vote log whose colluders are known."""
    if m is not None and replicas is not None:
        raise SettingsError("--m and --replicas say the same thing. Give one of them.")
    plan, saved_seed = read_scenario(scenario) if scenario else (Scenario(), 0)
    given: dict[str, Any] = {
        "hosts": hosts,
        "workunits": workunits,
        "days": days,
        "replicas": replicas if m is None else 2 * m - 1,
        "quorum": quorum,
        "pf": pf,
        "faulty": None if faulty is None else FaultyHosts(faulty),
        "unevenness": unevenness,
        "clump": clump,
    }
    plan = replace(plan, **{name: value for name, value in given.items() if value is not None})
    if scenario is None or pm is not None:
        share = 0.05 if pm is None else pm
        plan = replace(plan, rings=_rings(plan.hosts, share, rings or 1, strategy, pb))
    elif any(option is not None for option in (rings, strategy, pb)):
        raise SettingsError("Give --pm as well, to replace the rings of the scenario file.")

    simulation = simulate_scenario(plan, saved_seed if seed is None else seed)
    _tell(simulation, write_simulation(simulation, out, log_format, workunits_per_file), out)


def _rings(
    hosts: int, pm: float, count: int, strategy: Strategy | None, pb: float | None
) -> tuple[Ring, ...]:
    if pm == 0:
        return ()
    if not pm * hosts >= 2 * count - 0.5:
        raise SettingsError(
            f"A share of {pm:g} of {hosts:,} hosts is too few for {count} ring(s) of 2 or more. "
            "Raise --pm or --hosts, or give --pm 0 for a log without a ring."
        )
    name: Any
    name, _, camouflage = (strategy or "conditional").partition("-")
    if pb is None:
        pb = 0.5 if camouflage else 1.0
    colluders = round(pm * hosts)
    return tuple(Ring((colluders + index) // count, name, pb) for index in range(count))


def _tell(simulation: Simulation, log: Path, out: Path) -> None:
    roles = simulation.hosts["role"].value_counts().sort("count", "role", descending=True)
    votes = simulation.votes["result"].count()
    say(f"Wrote {votes:,} votes on {len(simulation.workunits):,} workunits: {log}")
    say("Hosts: " + ", ".join(f"{count:,} {role}" for role, count in roles.rows()))
    say(f"Wrong results accepted: {simulation.workunits['wrong'].sum():,}")
    audit = shlex.quote(str(out / "audit"))
    say("\nTo see how much of this an audit finds:")
    say(f"  votesift run {shlex.quote(str(log))} --out {audit}")
    say(f"  votesift evaluate {audit} --truth {shlex.quote(str(out))}")
