"""What is said of spot checks."""

from votesift.report.phrases import counted, share
from votesift.tables.checks import ErrorRate, SpotChecks

_ENOUGH_WRONG = 5  # with fewer, the interval is several times as wide as the estimate


def spot_check_facts(checks: SpotChecks) -> dict[str, str]:
    """What recomputing has shown, by label."""
    rate = checks.error_rate
    known = {
        "Checked": _checked(checks),
        "Wrong results": error_rate(rate)
        if rate
        else "Their rate is unknown until a check that was drawn at random is recorded.",
        "Trusted": checks.trusted_hosts
        and f"The results of {counted(checks.trusted_hosts, 'host')} are taken to be right.",
        "Next plan": f"Without --budget, it checks {share(checks.audit_probability)} of the new "
        "workunits.",
    }
    return {label: fact for label, fact in known.items() if fact}


def spot_checks_in_short(checks: SpotChecks) -> str:
    rate = checks.error_rate
    return f"{_checked(checks)} {error_rate(rate)}" if rate else _checked(checks)


def _checked(checks: SpotChecks) -> str:
    done = f"{counted(checks.checked, 'result')} recomputed, {checks.wrong:,} found wrong"
    waiting = f"; {checks.pending:,} planned and not yet recorded" if checks.pending else ""
    return f"{done if checks.checked else 'No result recomputed'}{waiting}."


def error_rate(rate: ErrorRate) -> str:
    basis = (
        f"Of the {rate.checked:,} drawn at random, {rate.wrong:,} "
        f"{'was' if rate.wrong == 1 else 'were'} wrong"
    )
    if rate.wrong < _ENOUGH_WRONG:
        return (
            f"{basis}. That gives no estimate, only a bound: at most {share(rate.high)} of all "
            "accepted results are wrong (the top of a 95% interval)."
        )
    return (
        f"{basis}, so about {share(rate.estimate)} of all accepted results are (95% interval: "
        f"{share(rate.low)} to {share(rate.high)})."
    )
