"""Small vote logs, and views of a store, for the tests of nightly runs."""

import itertools
import os
import sys

import numpy as np
import polars as pl

from votesift import workflow
from votesift.store import view_store

DAY = 86_400
START = 1_780_012_800  # 2026-05-29 00:00 UTC
HEADER = "workunit,host,result\n"


def ringed_log(*rings, workunits=3000, days=30, first=0, app="a", waits=False):
    """Three of 60 hosts answer each workunit. A ring's hosts return its wrong result.

    One that `waits` does so only with a majority.
    """
    rng = np.random.default_rng(first)
    start = START + first // 3000 * days * DAY
    hosts = rng.random((workunits, 60)).argsort(axis=1)[:, :3].ravel()
    workunit = np.repeat(np.arange(workunits), 3)
    ring_of = {host: f"ring{min(ring)}" for ring in rings for host in ring}
    if waits:
        sides = np.array([ring_of.get(host, "right") for host in hosts]).reshape(-1, 3)
        allied = ((sides[:, :, None] == sides[:, None]).sum(2) > 1).ravel()
    else:
        allied = np.ones(len(hosts), bool)
    return pl.DataFrame(
        {
            "workunit": [f"w{number + first}" for number in workunit],
            "host": [f"h{host}" for host in hosts],
            "result": [
                f"{ring_of.get(host, 'right') if dares else 'right'}-{number + first}"
                for host, number, dares in zip(hosts, workunit, allied, strict=True)
            ],
            # Answers come up to a day late, so that workunits straddle nights.
            "time": start
            + (workunit * (days - 1) * DAY // workunits + rng.integers(DAY, size=len(hosts))),
            "app": app,
        }
    )


def lines(start, stop):
    return "".join(f"w{number},h{number % 7},result-{number}\n" for number in range(start, stop))


def stored_lines(store):
    """The records of a store, spelled as `lines` spells them, in sorted order."""
    records = view_store(store).scan("records").select("workunit", "host", "result").collect()
    return sorted(",".join(row) for row in records.iter_rows())


def snapshot(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def ingest_and_die(logs, store, step):
    """Ingest, but end the process dead just before it renames or deletes its `step`-th file."""
    steps = itertools.count()

    def watch(event, _):
        if event in ("os.rename", "os.remove") and next(steps) == step:
            os._exit(9)

    sys.addaudithook(watch)
    workflow.ingest([logs], store)
