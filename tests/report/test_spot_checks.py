import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from report.audits import CHECKS, audit
from votesift.report import plain_answer
from votesift.tables.findings import BlindSpots

PLAN = "votesift audit plan --budget "


def answer(made, folder):
    return plain_answer(made.write(folder), Path("audit"))


def words(text):
    return " ".join(text.split())


def test_without_checks_nothing_is_said_of_them(tmp_path):
    assert "Spot checks" not in answer(audit(), tmp_path)
    assert json.loads((tmp_path / "summary.json").read_bytes())["spot_checks"] is None


def test_checks_reach_the_summary_and_the_answer(tmp_path):
    text = words(answer(audit().checked(CHECKS), tmp_path))
    assert "Spot checks: 90 results recomputed, 7 found wrong; 30 planned and not yet" in text
    assert "Of the 40 drawn at random, 2 were wrong. That gives no estimate" in text
    assert "at most 17% of all accepted results are wrong" in text
    assert text.index("Spot checks:") < text.index("Damage:")
    assert "votesift audit record plan.csv --store store" in text
    enough = replace(CHECKS, error_rate=replace(CHECKS.error_rate, wrong=6))
    assert "about 5.0% of all accepted" in words(answer(audit().checked(enough), tmp_path))
    written = json.loads((tmp_path / "summary.json").read_bytes())["spot_checks"]
    assert written["error_rate"]["high"] == CHECKS.error_rate.high
    assert [plan["audit_probability"] for plan in written["course"]] == [0.01, 0.02, 0.016]


def test_a_wrong_result_in_a_check_withdraws_the_all_clear(tmp_path):
    clean = audit(clean=True).assessed(blind_spots=BlindSpots(0, 0, 0))
    text = answer(clean.checked(replace(CHECKS, pending=0)), tmp_path)
    assert "No ring found, but spot checks found 7 wrong results." in text
    assert "Nothing is urgent" not in text
    assert PLAN in text


def test_a_pseudonymised_report_gives_each_plan_only_its_week(tmp_path):
    course = audit().checked(CHECKS).write(tmp_path, pseudonymise=True).spot_checks.course
    assert [f"{plan.made:%a %d %T}" for plan in course] == [
        f"Mon {day} 00:00:00" for day in ("02", "09", "16")
    ]


@pytest.mark.parametrize(
    ("blind", "advised"), [((0, 1, 0), True), ((0, 0, 1), True), ((1, 0, 0), False)]
)
def test_results_that_nobody_could_dispute_call_for_a_plan(tmp_path, blind, advised):
    text = answer(audit(clean=True).assessed(blind_spots=BlindSpots(*blind)), tmp_path)
    assert (PLAN in text) == advised


def test_a_suspect_group_calls_for_a_plan(tmp_path):
    clean = audit(clean=True).assessed(blind_spots=BlindSpots(0, 0, 0))
    group = replace(audit().findings.assessment.groups[0], kind="suspect")
    assert PLAN in answer(clean.assessed(groups=(group,)), tmp_path)
