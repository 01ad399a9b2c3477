"""What a night costs once a store has a history."""

from measure import VOTESIFT, Table, once, typical
from workbench import Workbench


def one_more_day(bench: Workbench, table: Table) -> None:
    """one more day of a log with 10 million votes in 31 days"""
    *month, tonight = sorted(bench.log("month", "days").iterdir())[:31]
    history = bench.vacant("history")
    once([VOTESIFT, "ingest", *month, "--store", history])

    def restore() -> None:
        bench.restore("history")

    # A nightly command names the old logs too, so recognising them is part of the cost.
    night = [*month, tonight, "--store", bench.scratch / "store"]
    empty = table.add("`ingest` into an empty store", bench.ingest(tonight))
    full = table.add(
        "`ingest` into a store of 30 days", typical([VOTESIFT, "ingest", *night], before=restore)
    )
    table.at_most("Into 30 days over into an empty store", full.seconds / empty.seconds, 2)
    audit = [VOTESIFT, "run", *night, "--out", bench.vacant("night")]
    table.add("`run`, with the new day", typical(audit, before=restore))
    table.add("`run` again, with nothing new", typical(audit))


def window(bench: Workbench, table: Table) -> None:
    """a night with `--window 30d`, at 6 million votes a year"""
    *year, tonight = sorted(bench.log("year", "days").iterdir())[:360]
    histories = {
        "30 days": year[-30:],
        "a year": year,
        "ten years": [bench.log("year", "earlier-years"), *year],
    }
    night = [VOTESIFT, "run", tonight, "--store", bench.scratch / "store", "--window", "30d"]
    costs = {}
    for name, logs in histories.items():
        once([VOTESIFT, "ingest", *logs, "--store", bench.vacant("history")])
        cost = typical(
            [*night, "--out", bench.vacant("night")], before=lambda: bench.restore("history")
        )
        costs[name] = table.add(f"On a store of {name}", cost).seconds
    for name in ("a year", "ten years"):
        table.at_most(f"{name.capitalize()} over 30 days", costs[name] / costs["30 days"], 1.3)
