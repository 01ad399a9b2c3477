"""What a command costs before it works, and what each one costs."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from measure import VOTESIFT, Command, Cost, Table, once, typical
from workbench import SAMPLE, Workbench


def startup(bench: Workbench, table: Table) -> None:
    """help, and a sample log"""
    bare = table.add("Python with `import typer`", typical([sys.executable, "-c", "import typer"]))
    helping = table.add("`votesift --help`", typical([VOTESIFT, "--help"]))
    table.at_most("`--help` over `import typer`", helping.seconds / bare.seconds, 5)

    audit = [VOTESIFT, "run", SAMPLE / "archives", "--out", bench.vacant("sample")]
    statement = f"import {', '.join(_libraries_of(audit))}"
    imports = table.add(f"Python with `{statement}`", typical([sys.executable, "-c", statement]))
    sample = table.add("`votesift run sample_logs/ring/archives`", typical(audit))
    table.at_most("The sample over its libraries' imports", sample.seconds / imports.seconds, 2)


def compilation(bench: Workbench, table: Table) -> None:
    """the first run after an install"""
    audit = [VOTESIFT, "run", SAMPLE / "archives", "--out", bench.vacant("sample")]
    cache = {"NUMBA_CACHE_DIR": str(bench.vacant("compiled"))}
    table.add("The sample log, first run", once(audit, env=cache))
    table.add("The sample log, second run", once(audit, env=cache))


def every_command(bench: Workbench, table: Table) -> None:
    """each command once, in the order of their use"""
    _stages(bench, table, "sample", SAMPLE / "archives")
    log = bench.log("votes-10m")
    costs = _stages(bench, table, "votes-10m", log)
    whole = table.add("`run` without a store, votes-10m", bench.audit(log))
    for name, share in (("explain", 0.25), ("audit plan", 0.5)):
        table.at_most(f"`{name}` over a whole run", costs[name].seconds / whole.seconds, share)

    trial = bench.vacant("trial")
    table.add("`simulate`", once([VOTESIFT, "simulate", "--out", trial]))
    once([VOTESIFT, "run", trial / "votes.csv", "--out", trial / "audit"])
    table.add("`evaluate`", once([VOTESIFT, "evaluate", trial / "audit", "--truth", trial]))
    for line in (
        "theory",
        "incentives simulate",
        "incentives advise --reward 1 --task-cost 0.1",
    ):
        table.add(f"`{line}`", once([VOTESIFT, *line.split()]))


def _stages(bench: Workbench, table: Table, label: str, log: Path) -> dict[str, Cost]:
    store, out = ["--store", bench.vacant("store")], bench.vacant("stages")
    costs = {}

    def measure(name: str, *arguments: str | Path | int, exits: int = 0) -> None:
        cost = once([VOTESIFT, *name.split(), *arguments], exits=exits)
        costs[name] = table.add(f"`{name}`, {label}", cost)

    measure("inspect", log)
    measure("ingest", log, *store)
    measure("aggregate", *store)
    measure("detect", *store)
    measure("report", *store, "--out", out)
    measure("status", *store)
    measure("explain", _first_row(out / "hosts.csv")[0], *store)
    measure("explain --for-volunteer", _first_row(out / "hosts.csv")[0], *store)
    measure(
        "clear",
        _first_row(out / "hosts.csv")[0],
        *store,
        "--note",
        "Upheld",
        "--out",
        out / "free.sql",
    )
    repair = ["--out", bench.vacant("repair"), "--app-name", "1=sim"]
    measure("repair", *store, *repair, exits=log.is_file())  # a plain log describes no workunit
    measure("audit plan", *store, "--budget", 100, "--out", out / "plan.csv")
    (out / "checks.csv").write_text(f"workunit,verdict\n{_first_row(out / 'plan.csv')[0]},wrong\n")
    measure("audit record", out / "checks.csv", *store)
    measure("audit status", *store)
    measure("forget", log if log.is_file() else min(log.glob("result_archive_*")), *store)
    return costs


def _first_row(table: Path) -> list[str]:
    return table.read_text("utf-8").splitlines()[1].split(",")


def _libraries_of(command: Command) -> list[str]:
    """The dependencies that a command loads. SciPy loads each of its packages separately."""
    timed = [sys.executable, "-X", "importtime", *map(str, command)]
    log = subprocess.run(timed, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+|scipy\.[a-z]+)$", log, re.MULTILINE))
    declared = {re.split(r"\W", it)[0] for it in metadata.requires("votesift") or ()}
    return sorted(name for name in loaded if name.partition(".")[0] in declared)
