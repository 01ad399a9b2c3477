"""Decide which records are votes, who agreed with whom, and how often each pair of hosts did."""

from votesift.aggregate.beta import beta_interval
from votesift.aggregate.derive import derive_votes, set_aside_records
from votesift.aggregate.names import Names
from votesift.aggregate.pairs import count_pairs
from votesift.aggregate.reasons import REASONS
from votesift.aggregate.roster import current_hosts, find_merges
from votesift.aggregate.saved import load_votes, save_votes
from votesift.aggregate.selection import Selection

__all__ = [
    "REASONS",
    "Names",
    "Selection",
    "beta_interval",
    "count_pairs",
    "current_hosts",
    "derive_votes",
    "find_merges",
    "load_votes",
    "save_votes",
    "set_aside_records",
]
