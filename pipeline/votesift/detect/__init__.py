"""Find the rings in a log's votes, and the accepted results that they may have carried."""

lazy from votesift.detect.data.arrays import warm_up
lazy from votesift.detect.methods import detect, weigh

__all__ = ["detect", "warm_up", "weigh"]
