"""Find the rings, shared faults and doubtful results of a log. docs/method.md gives the method."""

from votesift.detect.data.arrays import warm_up
from votesift.detect.methods import detect

__all__ = ["detect", "warm_up"]
