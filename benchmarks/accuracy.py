"""Audit simulated projects whose truth is known, and print a Markdown table.

python benchmarks/accuracy.py [SCENARIO...]
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl

from votesift import audit_frame
from votesift.simulate import (
    App,
    FaultyHosts,
    HardWorkunits,
    Quirk,
    Release,
    Ring,
    Scenario,
    Skippers,
    Timing,
    simulate,
)

SEEDS = (101, 102, 103)

PLAIN = Scenario(1_000, 60_000, unevenness=0.8, faulty=FaultyHosts(0.03), hardware=True)
PAIRS = replace(PLAIN, replicas=2, quorum=2)
NOISY = App("noisy", users=0.2, pf=0.06, hard_workunits=HardWorkunits(0.05), coinciding_errors=0.4)
APPS = replace(
    PLAIN, apps=(App("exact", 2), App("close", validator="tolerant"), NOISY), platforms=3
)
SCENARIOS = {
    "always wrong": replace(PLAIN, rings=(Ring(50, "unconditional"),)),
    "wrong half of the time": replace(PLAIN, rings=(Ring(50, "unconditional", pb=0.5),)),
    "waits for a majority": replace(PLAIN, rings=(Ring(50),)),
    "starts late": replace(PLAIN, rings=(Ring(80, start=0.7),)),
    "quorum 2": replace(PAIRS, rings=(Ring(50, "unconditional"),)),
    "20 rings of 4": replace(PLAIN, hosts=300, rings=(Ring(4, "unconditional"),) * 20),
    "in one of three apps": replace(APPS, rings=(Ring(80, apps=("exact",)),)),
    "hasty, and never loses": replace(
        PAIRS, timing=Timing(), rings=(Ring(80, "careful", hasty=True),)
    ),
    "no ring: a noisy app": APPS,
    "no ring: a GPU driver's bug": replace(PLAIN, quirks=(Quirk("gpu_driver", 0.1),)),
    "no ring: a bad release": replace(PLAIN, apps=(App("a", releases=(Release(0.5, 0.2, 0.3),)),)),
    "no ring: hosts that skip": replace(
        PAIRS, timing=Timing(), nothing_found=0.9, skippers=(Skippers(60),)
    ),
}


def f1(found: pl.Series, truth: pl.Series) -> float:
    """NaN where there is nothing to find."""
    return 2 * len({*found} & {*truth}) / (len(found) + len(truth)) if len(truth) else np.nan


def best_minority_rate(hosts: pl.DataFrame) -> float:
    """F1 of accusing the hosts that lose most often, at the best threshold in hindsight."""
    rates = hosts.select(rate=pl.col("lost") / pl.col("votes"), guilty=pl.col("role") == "colluder")
    steps = rates.group_by("rate").agg(pl.len(), pl.sum("guilty")).sort("rate", descending=True)
    guilty = steps["guilty"].sum() or np.nan
    return (2 * steps["guilty"].cum_sum() / (steps["len"].cum_sum() + guilty)).max()


def measure(scenario: Scenario, seed: int) -> list[float]:
    truth = simulate(scenario, seed)
    found = audit_frame(truth.votes)
    hosts = found.hosts.join(truth.hosts, "host")
    accused = hosts.filter(verdict="colluding")
    doubted = found.workunits.filter(pl.col("p_wrong") >= 0.5)["workunit"]
    return [
        f1(accused["host"], hosts.filter(role="colluder")["host"]),
        best_minority_rate(hosts),
        len(accused.remove(role="colluder")),
        f1(doubted, truth.workunits.filter("wrong")["workunit"]),
    ]


def main(names: list[str]) -> None:
    print("| Ring | Hosts, F1 | By lost votes | Innocents accused | Wrong results, F1 |")
    print("|---|--:|--:|--:|--:|")
    for name in names or SCENARIOS:
        means = np.mean([measure(SCENARIOS[name], seed) for seed in SEEDS], axis=0)
        cells = ["" if np.isnan(it) else f"{it:.2f}" for it in means]
        cells[2] = f"{means[2]:.1f}".removesuffix(".0")
        print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
