"""The course of the master's rule, plan by plan, as pictures."""

import numpy as np
from markupsafe import Markup

from votesift.report.charts import LineChart, Series, line_chart
from votesift.tables.checks import SpotChecks

_WIDTH, _HEIGHT = 440, 250


def course_charts(checks: SpotChecks) -> list[Markup]:
    """The audit probability and, once a random check is recorded, the share that moves it."""
    course = checks.course
    if not course:
        return []
    plans = [made.plan for made in course]
    probabilities = [*(made.audit_probability for made in course), checks.audit_probability]
    charts = {
        "Audit probability, up to the next plan": [
            Series("", [*plans, plans[-1] + 1], 100 * np.array(probabilities))
        ]
    }
    shares = np.array([made.cheater_share for made in course], float)
    if not np.isnan(shares).all():
        charts["Wrong votes in the random checks"] = [
            Series("found", plans, 100 * shares),
            Series("tolerated", plans, [100 * made.tolerance for made in course]),
        ]
    return [
        line_chart(
            LineChart(title, lines, "plan", y_range=(0, 5), y_unit="%"),
            width=_WIDTH,
            height=_HEIGHT,
        )
        for title, lines in charts.items()
    ]
