"""The master's rule: Algorithm 1 of Christoforou et al. (2012)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from votesift.errors import SettingsError


@dataclass(frozen=True)
class MasterRule:
    """The defaults are those of the paper's Figure 1 (b)."""

    learning_rate: float = 0.1  # alpha_m
    tolerance: float = 0.5  # tau: the share of cheaters at which auditing holds steady
    floor: float = 0.01  # p_A^min

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value <= 1:
                raise SettingsError(
                    f"The master's {name.replace('_', ' ')} is between 0 and 1, not {value}."
                )


def next_audit_probability[Probability: (float, NDArray[np.float64])](
    audit_probability: Probability, cheater_share: Probability, rule: MasterRule
) -> Probability:
    """The audit probability after an audit that found `cheater_share` of the answers wrong.

    p_A <- min(1, max(p_A^min, p_A + alpha_m * (cheaters / n - tau)))

    A round without an audit teaches nothing and leaves p_A as it is. Takes numbers or arrays.
    """
    moved = audit_probability + rule.learning_rate * (cheater_share - rule.tolerance)
    clipped = np.clip(moved, rule.floor, 1.0)
    return clipped if isinstance(audit_probability, np.ndarray) else float(clipped)
