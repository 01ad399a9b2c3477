"""Vote logs with a known truth."""

from votesift.simulate.engine import Simulation, simulate
from votesift.simulate.scenario import (
    App,
    BadBatches,
    BadDays,
    Breakdowns,
    FaultyHosts,
    Framing,
    HardWorkunits,
    Labels,
    Quirk,
    Release,
    Ring,
    Scenario,
    Skippers,
    Timing,
    Visitors,
)
from votesift.simulate.varied import varied_clean_scenario

__all__ = [
    "App",
    "BadBatches",
    "BadDays",
    "Breakdowns",
    "FaultyHosts",
    "Framing",
    "HardWorkunits",
    "Labels",
    "Quirk",
    "Release",
    "Ring",
    "Scenario",
    "Simulation",
    "Skippers",
    "Timing",
    "Visitors",
    "simulate",
    "varied_clean_scenario",
]
