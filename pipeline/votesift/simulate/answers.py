"""What a right and a wrong result look like. A result is an integer until it is written out."""

import numpy as np
import polars as pl
from scipy.special import expit, logit

from votesift.simulate.chance import Fate, Floats, Ints
from votesift.simulate.scenario import Labels, Scenario

NOTHING_FOUND = 0
NO_RESULT = -1


class Digests:
    """Checksums of output files: two wrong ones are equal only for a reason."""

    def __init__(self, fate: Fate, nothing_found: float) -> None:
        self._fate = fate
        self._nothing_found = nothing_found

    def right(self, workunit: Ints) -> Ints:
        empty = self._fate.happens("nothing found", workunit, self._nothing_found)
        return np.where(empty, NOTHING_FOUND, self._fate.value("right", workunit))

    def wrong(self, right: Ints, luck: Ints) -> Ints:
        """A result other than `right`; equal `luck` gives equal results."""
        return luck

    def constant(self, host: Ints) -> Ints:
        """What a host returns without computing: "nothing found", or an empty output file."""
        return np.full_like(host, NOTHING_FOUND)

    def stored(self, host: Ints) -> Ints:
        """A file that the host keeps and returns again."""
        return self._fate.value("stored", host)

    def failure_rate(self, rate: Floats, workunit: Ints) -> Floats:
        return rate

    def text(self, result: Ints) -> pl.Series:
        scrambled = pl.Series(self._fate.value("text", result).view(np.uint8).reshape(-1, 8))
        return scrambled.cast(pl.List(pl.UInt8)).cast(pl.Binary).bin.encode("hex")


class FewLabels:
    """Answers from a short list, so that wrong ones are often equal by chance."""

    def __init__(self, fate: Fate, labels: Labels) -> None:
        self._fate = fate
        self._labels = labels

    def right(self, workunit: Ints) -> Ints:
        ends = np.cumsum(np.arange(1.0, self._labels.count + 1) ** -self._labels.skew)
        return np.asarray(ends.searchsorted(self._fate.uniform("right", workunit) * ends[-1]))

    def wrong(self, right: Ints, luck: Ints) -> Ints:
        return (right + 1 + luck % (self._labels.count - 1)) % self._labels.count

    def constant(self, host: Ints) -> Ints:
        """Each worker's favourite label."""
        return self._fate.value("favourite", host) % self._labels.count

    stored = constant

    def failure_rate(self, rate: Floats, workunit: Ints) -> Floats:
        shift = self._fate.normal("difficulty", workunit) * self._labels.difficulty
        return np.asarray(expit(logit(rate) + shift))

    def text(self, result: Ints) -> pl.Series:
        return "label-" + pl.Series(result + 1).cast(pl.String)


Answers = Digests | FewLabels


def answers_for(scenario: Scenario, fate: Fate) -> Answers:
    if scenario.labels:
        return FewLabels(fate, scenario.labels)
    return Digests(fate, scenario.nothing_found)
