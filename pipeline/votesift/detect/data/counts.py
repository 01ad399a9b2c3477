"""How far a count is from what was expected."""

import numpy as np

from votesift.detect.data.arrays import Floats, Ints


def surprise(seen: Floats | Ints, expected: Floats) -> Floats:
    """The log likelihood ratio of a Poisson count at its own rate, against the expected one."""
    ratio: Floats = seen * np.log((seen + 1e-9) / (expected + 1e-9)) - seen + expected
    return ratio
