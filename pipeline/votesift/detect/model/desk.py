"""Room to work on one factor, as the compiled loops allocate nothing."""

from typing import NamedTuple

import numpy as np

from votesift.detect.data.arrays import Floats, Ints
from votesift.detect.data.layout import CLASSES, MOST_VOTERS
from votesift.detect.model.attacks import (
    RING_COUNTS,
    Cast,
    Sums,
    make_cast,
    make_sums,
)
from votesift.detect.model.headcount import Headcount, make_headcount
from votesift.detect.model.latent_states import (
    MOST_STATES,
    LatentStates,
    make_states,
)
from votesift.detect.model.parameters import (
    Model,
)


class Desk(NamedTuple):
    states: LatentStates
    cast: Cast
    heads: Headcount
    apart: Sums
    together: Sums
    kept: Sums  # the part of `apart` that no ring argues against
    added: Sums  # what the rings add to it
    present: Ints  # the rings that have a likely member here
    seen_in: Ints  # by ring: the last factor in which it was present
    likelihood: Floats  # by ring
    ring_counts: Floats  # ring x column
    faked: Floats  # ring x voter
    as_lone: Floats  # ring x voter: the likelihood with it as a lone host of a member's profile
    as_member: Floats  # ring x voter
    erred: Floats  # by result class
    refund: Floats  # 2 x latent state: what its errors paid for not coinciding; what is unclaimed


def make_desk(model: Model) -> Desk:
    rings = len(model.rings.prior)
    return Desk(
        make_states(len(model.null.confusion)),
        make_cast(),
        make_headcount(),
        apart=make_sums(),
        together=make_sums(),
        kept=make_sums(),
        added=make_sums(),
        present=np.zeros(rings, np.int64),
        seen_in=np.full(rings, -1),
        likelihood=np.zeros(rings),
        ring_counts=np.zeros((rings, RING_COUNTS)),
        faked=np.zeros((rings, MOST_VOTERS)),
        as_lone=np.zeros((rings, MOST_VOTERS)),
        as_member=np.zeros((rings, MOST_VOTERS)),
        erred=np.zeros(CLASSES + 2),
        refund=np.zeros((2, MOST_STATES)),
    )
