"""What the checks drawn by lot show: the rate of wrong results, and how much auditing is due.

Targeted checks overstate cheating, so neither figure uses them.
"""

import polars as pl
lazy from scipy.special import betaincinv

from votesift.audit.ledger import Ledger
from votesift.incentives.master import MasterRule, next_audit_probability
from votesift.tables.checks import AuditRound, ErrorRate, SpotChecks

# The paper's tolerance of a half would never raise the auditing of a real project.
DEFAULT_RULE = MasterRule(tolerance=0.05)
_TAIL = 0.025


def latest_rule(ledger: Ledger) -> MasterRule:
    return _rule_of(ledger.plans.row(-1, named=True)) if len(ledger.plans) else DEFAULT_RULE


def summarise_checks(ledger: Ledger) -> SpotChecks | None:
    if ledger.is_empty:
        return None
    course, audit_probability = follow_rule(ledger, latest_rule(ledger))
    return SpotChecks(
        checked=len(ledger.checks),
        wrong=len(ledger.checks.filter(~pl.col("right"))),
        pending=len(ledger.planned.drop_nulls("plan").join(ledger.checks, "workunit", "anti")),
        trusted_hosts=len(ledger.trusted),
        error_rate=_error_rate(ledger),
        audit_probability=audit_probability,
        course=course,
    )


def follow_rule(ledger: Ledger, next_rule: MasterRule) -> tuple[tuple[AuditRound, ...], float]:
    """Algorithm 1 with each plan as a round, and the audit probability that it has reached."""
    drawn = ledger.planned.join(ledger.checks, "workunit")
    course, probability = [], 0.0
    for plan in ledger.plans.iter_rows(named=True):
        rule, checked = _rule_of(plan), drawn.filter(drawn_by=plan["plan"])
        answers = int(checked["answers"].sum())
        share = int(checked["wrong_answers"].sum()) / answers if answers else None
        probability = max(probability, rule.floor)
        course.append(
            AuditRound(
                plan=plan["plan"],
                made=plan["made"],
                new_workunits=plan["new_workunits"],
                planned=len(ledger.planned.filter(plan=plan["plan"])),
                random_checked=len(checked),
                cheater_share=share,
                tolerance=rule.tolerance,
                audit_probability=probability,
            )
        )
        if share is not None:
            probability = next_audit_probability(probability, share, rule)
    return tuple(course), max(probability, next_rule.floor)


def _rule_of(plan: dict[str, float]) -> MasterRule:
    return MasterRule(plan["learning_rate"], plan["tolerance"], plan["floor"])


def _error_rate(ledger: Ledger) -> ErrorRate | None:
    """Cohorts are drawn from at different rates, so each check stands for its cohort's share.

    The interval is Clopper and Pearson's, on Kish's effective number of checks.
    """
    drawn = (
        ledger.planned.drop_nulls("drawn_by").join(ledger.checks, "workunit").drop_nulls("right")
    )
    if drawn.is_empty():
        return None

    sized = drawn.join(ledger.plans, left_on="cohort", right_on="plan")
    weight = sized.select(pl.col("new_workunits").clip(1) / pl.len().over("cohort")).to_numpy()[
        :, 0
    ]
    is_wrong = ~sized["right"].to_numpy()
    estimate = float(weight[is_wrong].sum() / weight.sum())
    checks = float(weight.sum() ** 2 / (weight**2).sum())
    wrong, right = estimate * checks, (1 - estimate) * checks
    return ErrorRate(
        checked=len(drawn),
        wrong=int(is_wrong.sum()),
        estimate=estimate,
        low=float(betaincinv(wrong, right + 1, _TAIL)) if is_wrong.any() else 0.0,
        high=1.0 if is_wrong.all() else float(betaincinv(wrong + 1, right, 1 - _TAIL)),
    )
