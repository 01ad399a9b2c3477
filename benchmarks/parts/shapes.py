"""Logs whose shape could make a step grow faster than the votes."""

from measure import Table
from workbench import Workbench

SHAPES = {
    "giant-host": "One host with half of the votes",
    "many-voters": "50, then 500 voters on a workunit",
    "small-files": "1,000, then 10,000 files",
    "fifty-rings": "50 rings",
    "huge-ring": "A ring of 45% of the hosts",
    "long-ids": "Ids of 200 characters",
}


def awkward_shapes(bench: Workbench, table: Table) -> None:
    """`votesift run` on 300,000 and on 3 million votes"""
    for name, label in SHAPES.items():
        form = name if name == "small-files" else "csv"
        small, large = (
            table.add(f"{label}, {size}", bench.audit(bench.log(f"{name}-{size}", form)))
            for size in ("1x", "10x")
        )
        table.at_most(f"{label}: time at ten times the size", large.seconds / small.seconds, 12)


def many_rings(bench: Workbench, table: Table) -> None:
    """3 million votes with one ring, and with 50"""
    one, fifty = (
        table.add(name, bench.audit(bench.log(f"{name}-10x")))
        for name in ("one-ring", "fifty-rings")
    )
    table.at_most("50 rings over one", fifty.seconds / one.seconds, 3)
