"""Write one of the benchmark's logs into a new folder: make_log.py NAME FORM SCALE FOLDER."""

import sys
from dataclasses import replace
from pathlib import Path

import polars as pl

from votesift.simulate import (
    App,
    FaultyHosts,
    HardWorkunits,
    Labels,
    Release,
    Ring,
    Scenario,
    Timing,
    simulate,
)
from votesift.simulate.archives import WORKUNITS_PER_FILE, write_archives

DAY = 86_400
VOTES_PER_SMALL_FILE = 300
ID_LENGTH = 200
PIECES = 10  # of votes-100m, which would take over 20 GB to simulate at once


def project(hosts: int, workunits: int, *rings: Ring, **more: object) -> Scenario:
    """Uneven activity and a few broken hosts, as in a real project."""
    return Scenario(hosts, workunits, rings=rings, unevenness=1.2, faulty=FaultyHosts(0.03), **more)


def always(size: int) -> Ring:
    return Ring(size, "unconditional")


def shapes(times: int) -> dict[str, Scenario]:
    hosts, workunits = 3_000 * times, 100_000 * times
    usual = project(hosts, workunits, always(hosts // 20))
    return {
        f"giant-host-{times}x": replace(usual, replicas=2, workunits=workunits * 3 // 2),
        f"many-voters-{times}x": project(5_000, 6_000, always(250), replicas=50 * times),
        f"small-files-{times}x": usual,
        f"fifty-rings-{times}x": project(hosts, workunits, *[always(hosts // 200)] * 50),
        f"long-ids-{times}x": usual,
        f"one-ring-{times}x": usual,
        f"huge-ring-{times}x": project(hosts, workunits, Ring(hosts * 45 // 100)),
    }


SCENARIOS = {
    "votes-1m": project(10_000, 333_333, Ring(500)),
    "votes-10m": project(100_000, 3_333_333, Ring(4_000), always(1_000)),
    "votes-100m": project(300_000, 33_333_333, Ring(9_000), always(2_000)),
    "month": project(100_000, 3_333_333, Ring(4_000), always(1_000), days=31),
    "year": project(20_000, 2_000_000, Ring(1_000), days=360),
    "crowd-1m": Scenario(
        5_000, 200_000, replicas=5, unevenness=1.0, labels=Labels(3, bias=0.2, difficulty=1)
    ),
    "project-10m": project(
        *(100_000, 4_000_000, Ring(4_000), always(1_000)),
        apps=(
            App("first", 2, replicas=2, quorum=2, releases=(Release(0.4),)),
            App("second", 2, users=0.6),
            App(
                "noisy",
                users=0.3,
                replicas=2,
                quorum=2,
                pf=0.03,
                hard_workunits=HardWorkunits(0.02),
            ),
        ),
        platforms=4,
        hosts_per_user=2,
        hardware=True,
        timing=Timing(),
    ),
    "results": project(10_000, 100_000, Ring(500)),
    "more-results": project(10_000, 400_000, Ring(500)),
    "most-results": project(10_000, 1_200_000, Ring(500)),
    **shapes(1),
    **shapes(10),
}


def scaled(scenario: Scenario, scale: float) -> Scenario:
    share = min(1, max(scale, 4 * scenario.replicas / scenario.hosts, 400 / scenario.hosts))
    return replace(
        scenario,
        hosts=round(scenario.hosts * share),
        workunits=max(1, round(scenario.workunits * scale)),
        rings=tuple(replace(it, size=max(2, round(it.size * share))) for it in scenario.rings),
    )


def shaped(votes: pl.DataFrame, name: str) -> pl.DataFrame:
    if name == "project-10m":
        return votes
    votes = votes.select("workunit", "host", "result", pl.col("time").dt.epoch("s"))
    if name.startswith("giant-host"):
        first = pl.col("workunit").is_first_distinct()
        return votes.with_columns(host=pl.when(first).then(pl.lit("giant")).otherwise("host"))
    if name.startswith("long-ids"):
        return votes.with_columns(pl.col("workunit", "host").str.pad_start(ID_LENGTH, "x"))
    return votes


def write_table(votes: pl.DataFrame, form: str, folder: Path) -> None:
    if form == "days":
        day = (pl.col("time") - pl.col("time").min()) // DAY
        for (number,), rows in votes.group_by(day.alias("day")):
            rows.write_csv(folder / f"day-{number:03}.csv")
    elif form == "earlier-years":
        last = votes["workunit"].cast(pl.Int64).max()
        for years in range(1, 10):
            earlier = votes.with_columns(
                pl.col("workunit").cast(pl.Int64) + years * last, pl.col("time") - years * 360 * DAY
            )
            earlier.write_parquet(folder / f"{years}.parquet")
    elif form == "small-files":
        for number, rows in enumerate(votes.iter_slices(VOTES_PER_SMALL_FILE)):
            rows.write_csv(folder / f"{number:05}.csv")
    elif form == "parquet":
        votes.write_parquet(folder / "votes.parquet")
    elif form == "jsonl":
        votes.write_ndjson(folder / "votes.jsonl")
    else:
        votes.write_csv(folder / f"votes.{form}", separator={"csv": ",", "tsv": "\t"}[form])


def write_in_pieces(scenario: Scenario, path: Path) -> None:
    """Hosts with the same role and the same rank by activity are one host in all the pieces."""
    piece = replace(scenario, workunits=scenario.workunits // PIECES, days=scenario.days // PIECES)
    with path.open("wb") as file:
        for number in range(PIECES):
            simulation = simulate(piece, seed=number)
            hosts = simulation.votes.group_by("host").len().join(simulation.hosts, "host")
            kind = pl.struct("role", "ring")
            rank = pl.int_range(pl.len()).over(kind)
            hosts = hosts.sort("len", "host", descending=True).select(
                "host", id=kind.rank("dense").cast(pl.Int64) * scenario.hosts + rank
            )
            votes = shaped(simulation.votes, "").with_columns(
                pl.col("workunit").cast(pl.Int64) + number * piece.workunits,
                pl.col("host").replace_strict(hosts["host"], hosts["id"]),
                pl.col("time") + number * piece.days * DAY,
            )
            votes.write_csv(file, include_header=number == 0)


def main(name: str, form: str, scale: float, folder: Path) -> None:
    scenario = scaled(SCENARIOS[name], scale)
    folder.mkdir()
    if name == "votes-100m":
        write_in_pieces(scenario, folder / "votes.csv")
        return
    simulation = simulate(scenario, seed=1)
    if form not in ("archives", "gzip-archives", "one-archive"):
        write_table(shaped(simulation.votes, name), form, folder)
        return
    per_file = len(simulation.workunits) if form == "one-archive" else WORKUNITS_PER_FILE
    compress = form == "gzip-archives"
    write_archives(simulation, folder, compress=compress, workunits_per_file=per_file)
    # The baseline reads only results, so they alone are kept.
    for path in set(folder.iterdir()) - set(folder.glob("result_archive_*")):
        path.unlink()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]), Path(sys.argv[4]))
