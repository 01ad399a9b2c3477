"""Count what the log could not have shown."""

import numpy as np
import polars as pl

from votesift.detect.data.arrays import Flags, Ints, compiled
from votesift.detect.data.votes import VoteData
from votesift.tables.findings import BlindSpots


def count_blind_spots(data: VoteData, users: pl.Series, verdicts: pl.Series) -> BlindSpots:
    # A host without a known user is its own owner.
    user = users.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    owner = np.where(user > 0, -user, np.arange(data.hosts))
    unwitnessed, undisputed = _count(data.start, data.host, data.accepted, data.checked, owner)
    return BlindSpots(int((verdicts == "unknown").sum()), unwitnessed, undisputed)


@compiled
def _count(start: Ints, host: Ints, accepted: Flags, checked: Ints, owner: Ints) -> tuple[int, int]:
    unwitnessed, undisputed = 0, 0
    for workunit in range(len(start) - 1):
        winners, first, witnessed, verified = 0, 0, False, False
        for vote in range(start[workunit], start[workunit + 1]):
            if accepted[vote]:
                first = first if winners else owner[host[vote]]
                winners += 1
                witnessed |= owner[host[vote]] != first
                verified |= checked[vote] != 0
        if winners and not verified:
            unwitnessed += not witnessed
            undisputed += witnessed and start[workunit + 1] - start[workunit] == 2 == winners
    return unwitnessed, undisputed
