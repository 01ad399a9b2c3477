"""The votes that hosts cast before they joined their ring, or after they left it."""

from dataclasses import dataclass, replace

import numpy as np

from votesift.detect.data.arrays import Flags, Ints
from votesift.detect.data.factor_graph import NOT_UNANIMOUS, FactorGraph, Unanimous, UnanimousCounts


@dataclass(frozen=True)
class Tenures:
    off_duty: Flags  # by vote
    ends: Ints  # by host: how many ends of its tenure lie within the log
    # As in the graph, but a stand-in after the last host has cast the votes that are off duty.
    unanimous: Unanimous
    counts: UnanimousCounts


def make_tenures(graph: FactorGraph, off_duty_rows: Ints, ends: Ints) -> Tenures:
    data, host = graph.data, graph.data.host.copy()
    host[off_duty_rows] = data.hosts
    host.flags.writeable = False  # as the graph's is; a mix would be compiled twice
    kind = graph.unanimous.kind[data.workunit_of(off_duty_rows)]
    counted = kind != NOT_UNANIMOUS
    by_host = np.pad(graph.unanimous_counts.by_host, ((0, 1), (0, 0)))
    np.subtract.at(by_host, (data.host[off_duty_rows[counted]], kind[counted]), 1)
    counts = replace(graph.unanimous_counts, by_host=by_host)
    return Tenures(host == data.hosts, ends, graph.unanimous._replace(host=host), counts)
