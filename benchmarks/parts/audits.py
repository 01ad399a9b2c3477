"""Whole audits of large logs."""

import sys
from pathlib import Path

from measure import VOTESIFT, Table, once, typical
from workbench import HERE, Workbench

PEER = "crowd-kit==1.4.2"

_READ_CSV = "import sys, polars; polars.read_csv(sys.argv[1])"


def beside_a_peer(bench: Workbench, table: Table) -> None:
    """a whole audit beside a bare model fit"""
    fit = [peer_python(bench.folder), HERE / "baselines" / "dawid_skene.py"]
    for name, least_ratio in (("votes-1m", 1), ("crowd-1m", 4), ("votes-10m", 10)):
        log = bench.log(name)
        table.add(f"polars `read_csv`, {name}", typical([sys.executable, "-c", _READ_CSV, log]))
        peer = table.add(f"crowd-kit's DawidSkene, {name}", typical([*fit, log]))
        ours = table.add(f"`votesift run`, {name}", bench.audit(log))
        table.at_least(
            f"Times as fast as DawidSkene, {name}", peer.seconds / ours.seconds, least_ratio
        )
    table.at_most("Peak memory in GB, votes-10m", ours.gigabytes, 2)


def ten_times_the_votes(bench: Workbench, table: Table) -> None:
    """from 10 to 100 million votes"""
    small, large = (
        table.add(f"`votesift run`, {name}", bench.audit(bench.log(name)))
        for name in ("votes-10m", "votes-100m")
    )
    table.at_most("Time of votes-100m over votes-10m", large.seconds / small.seconds, 12)
    table.at_most("Peak memory in GB, votes-100m", large.gigabytes, 8)


def whole_project(bench: Workbench, table: Table) -> None:
    """10 million votes with apps, traits and times, from a store"""
    costs = []
    for name in ("votes-10m", "project-10m"):
        once([VOTESIFT, "ingest", bench.log(name, "parquet"), "--store", bench.vacant("read")])
        audit = [VOTESIFT, "run", "--store", bench.scratch / "store", "--out", bench.vacant("out")]
        costs.append(
            table.add(
                f"`run --store`, {name}", typical(audit, before=lambda: bench.restore("read"))
            )
        )
    table.at_most("project-10m over votes-10m", costs[1].seconds / costs[0].seconds, 1.5)
    again = table.add("The same at another `--threshold`", once([*audit, "--threshold", "0.95"]))
    table.at_most("Another threshold over the first run", again.seconds / costs[1].seconds, 0.5)


def peer_python(folder: Path) -> Path:
    """crowd-kit gets an environment of its own, so that it is never a dependency."""
    home = folder / PEER.replace("==", "-")
    python = home / "bin" / "python"
    if not (home / ".ready").exists():
        print(f"Installing {PEER} into {home}", file=sys.stderr)
        once([sys.executable, "-m", "venv", home])
        once([python, "-m", "pip", "install", PEER])
        (home / ".ready").touch()
    return python
