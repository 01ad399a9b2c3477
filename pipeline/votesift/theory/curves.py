"""The probabilities as tables and as plots, including the figures of Staab and Engel's paper."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from votesift.report.charts import LineChart, Series, line_chart
from votesift.theory.probabilities import PaperStrategy, Parameters, probabilities

Axis = Literal["pm", "pb"]
Quantity = Literal["minority", "coincidence"]

QUANTITIES: tuple[Quantity, ...] = ("minority", "coincidence")
_LINES = {
    "minority": {"colluder": "minority_malicious", "honest host": "minority_honest"},
    "coincidence": {
        "two colluders": "coincidence_malicious",
        "two honest hosts": "coincidence_honest",
        "one of each": "coincidence_mixed",
    },
}
_AXIS_LABELS = {"pm": "pm, the share of hosts that collude", "pb": "pb, the chance of attacking"}


@dataclass(frozen=True)
class Figure:
    strategies: Sequence[PaperStrategy]
    parameters: Parameters
    against: Axis | None  # None for the one point that the parameters give
    quantities: Sequence[Quantity] = QUANTITIES


def _minority(pf: float) -> Figure:
    return Figure(["unconditional", "conditional"], Parameters(pf=pf), "pm", ["minority"])


def _coincidence(strategy: PaperStrategy, pf: float, m: int = 2, pm: float = 0.05) -> Figure:
    against: Axis = "pb" if strategy.endswith("camouflage") else "pm"
    return Figure([strategy], Parameters(m, pm, pf), against, ["coincidence"])


PAPER_FIGURES = {
    1: _minority(0.0034),
    2: _minority(0.1),
    3: _coincidence("unconditional", 0.0335),
    4: _coincidence("conditional", 0.0034),
    5: _coincidence("conditional", 0.0034, m=3),
    6: _coincidence("conditional", 0.0335),
    7: _coincidence("unconditional-camouflage", 0.0034),
    8: _coincidence("conditional-camouflage", 0.0034),
    9: _coincidence("conditional-camouflage", 0.0335),
    10: _coincidence("conditional-camouflage", 0.0034, pm=0.1),
    11: _coincidence("conditional-camouflage", 0.0034, pm=0.001),
}


def table(figure: Figure, points: int = 101) -> pl.DataFrame:
    """A row for each strategy and each point along the axis."""
    settings = [figure.parameters]
    if figure.against:
        values = np.linspace(0, 1, points).round(9).tolist()
        changes: list[dict[str, Any]] = [{figure.against: value} for value in values]
        settings = [replace(figure.parameters, **change) for change in changes]
    return pl.DataFrame(
        {"strategy": strategy, **asdict(each), **probabilities(strategy, each)._asdict()}
        for strategy in figure.strategies
        for each in settings
    )


def plot(figure: Figure) -> str:
    """An SVG document with a panel for each strategy and quantity; against pm unless told."""
    against = figure.against or "pm"
    curves = table(replace(figure, against=against))
    panels = []
    for strategy in figure.strategies:
        rows = curves.filter(strategy=strategy)
        fixed = ", ".join(
            f"{name} = {value:g}"
            for name, value in asdict(figure.parameters).items()
            if name != against and (name != "pb" or strategy.endswith("camouflage"))
        )
        panels += [
            LineChart(
                f"{strategy.replace('-', ' ').capitalize()}: {fixed}",
                [
                    Series(name, rows[against], rows[line])
                    for name, line in _LINES[quantity].items()
                ],
                x_label=_AXIS_LABELS[against],
                y_label=f"{quantity} probability",
            )
            for quantity in figure.quantities
        ]
    return line_chart(*panels, columns=2)
