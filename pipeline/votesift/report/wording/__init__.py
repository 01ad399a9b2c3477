"""The sentences that the terminal and the page share. They describe behaviour, never motive."""

from votesift.report.wording.checks import error_rate, spot_check_facts
from votesift.report.wording.groups import (
    KIND_NAMES,
    baseline,
    behaviour,
    facts,
    membership,
    pace_labels,
    traits_among,
)
from votesift.report.wording.prevention import prevention
from votesift.report.wording.reading import notes, outcome, set_aside, settings, what_was_read
from votesift.report.wording.standing import change_since, changes, concern, repairs
from votesift.report.wording.verdict import blind_spots, headline, overview, tone

__all__ = [
    "KIND_NAMES",
    "baseline",
    "behaviour",
    "blind_spots",
    "change_since",
    "changes",
    "concern",
    "error_rate",
    "facts",
    "headline",
    "membership",
    "notes",
    "outcome",
    "overview",
    "pace_labels",
    "prevention",
    "repairs",
    "set_aside",
    "settings",
    "spot_check_facts",
    "tone",
    "traits_among",
    "what_was_read",
]
