"""Find the rings in a log's votes, and the accepted results that they may have carried."""

lazy from votesift.detect.data.arrays import warm_up
lazy from votesift.detect.methods import detect, weigh
lazy from votesift.detect.model.workunit import is_compiled

__all__ = ["detect", "is_compiled", "warm_up", "weigh"]
