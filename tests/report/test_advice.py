"""What the operator is told to do, and in which order."""

import dataclasses
import re

import polars as pl
import pytest
from msgspec.structs import replace

from report.audits import CHECKS, RING, START, audit
from report.test_outputs import answer
from votesift.report.advice import next_steps
from votesift.tables.findings import BlindSpots
from votesift.tables.runs import Change, Standing


def with_run(made, **changes):
    return dataclasses.replace(made, run=replace(made.run, **changes))


def with_banned(made, banned):
    quota = pl.when(pl.col("host").is_in(list(map(str, banned)))).then(-1).otherwise(100)
    hosts = made.log.hosts.with_columns(max_results_day=quota)
    unseen = with_run(made, changes=None)
    return dataclasses.replace(unseen, log=dataclasses.replace(made.log, hosts=hosts))


def test_while_either_side_may_be_the_honest_one_a_plan_comes_first(tmp_path):
    unsettled = audit().assessed(sides_unchecked=True)
    commands = [step.command or "" for step in next_steps(unsettled.write(tmp_path))]
    assert ["audit plan" in command for command in commands][:2] == [True, False]
    text = answer(unsettled, tmp_path)
    assert "How sure: This rests on the larger side being honest" in text
    assert text.count("audit plan") == 1
    assert "larger side" not in answer(audit(), tmp_path)


def test_hosts_that_are_banned_already_are_not_to_be_blocked_again(tmp_path):
    text = answer(with_banned(audit(), RING), tmp_path)
    assert "blocked already" in text
    assert "block.sql" not in text
    text = answer(with_banned(audit(), (*RING[:2], 30)), tmp_path)
    assert "run block.sql to stop 3 colluding hosts" in text


@pytest.mark.parametrize(
    ("change", "settings", "advice"),
    [
        (Change("R2", "gone", left=("8", "9")), {}, "2 hosts that this one does not. Unblock"),
        (Change("R1", "shrunk", left=("8",)), {}, "1 host that this one does not. Unblock"),
        (Change("R2", "outside"), {"window": "P2D"}, None),
        (Change("R2", "gone", left=("2", "3")), {}, None),  # they are in R1 now
        (Change("F2", "gone", left=("8", "9")), {}, None),
    ],
)
def test_hosts_that_are_no_longer_accused_are_to_be_unblocked(tmp_path, change, settings, advice):
    text = answer(with_run(audit(), changes=(change,), settings=settings), tmp_path)
    assert advice in text if advice else "The last run accused" not in text


def test_unchecked_pairs_are_never_called_not_urgent(tmp_path):
    pairs = audit(clean=True).assessed(blind_spots=BlindSpots(0, 0, 590))
    assert "Nothing is urgent" not in answer(pairs, tmp_path)
    assert "Nothing is urgent" in answer(pairs.checked(replace(CHECKS, wrong=0)), tmp_path)
    assert "Nothing is urgent" in answer(audit(clean=True), tmp_path)


def test_crowd_work_gets_none_of_boincs_terms(tmp_path):
    text = answer(audit().assessed(answers_recur=True), tmp_path)
    assert "A ring of 5 workers gave the same wrong answers." in text
    assert "Review the work of 20, 21, 30." in text
    assert not re.search(r"(?i)\b(host|workunit|result|credit|block|recompute)s?\b(?!\.csv)", text)
    assert not list(tmp_path.glob("*.sql"))


def test_an_acknowledged_ring_is_not_to_be_blocked_again_until_it_grows(tmp_path):
    hosts = tuple(map(str, RING))
    held = Standing("R1", "ring", "acknowledged", START, hosts, note="Blocked", noted=START)
    text = answer(with_run(audit(), standings=(held,), store="my store"), tmp_path)
    assert 'Acknowledged on 2026-03-04: "Blocked"' in text
    assert "block.sql" not in text
    assert "--store 'my store'" in text

    grown = replace(held, state="grown", joined=("11",))
    text = answer(with_run(audit(), standings=(grown,), store="s", changes=()), tmp_path)
    assert (
        'results. R1: Grown by 1 host (11) since it was acknowledged on 2026-03-04: "Blocked"'
        in text
    )
    assert "run block.sql" in text


@pytest.mark.parametrize("unwitnessed", [100, 310, 510])
def test_less_evidence_never_reads_as_more_comfort(tmp_path, unwitnessed):
    thinned = audit(clean=True).assessed(blind_spots=BlindSpots(0, unwitnessed, 595 - unwitnessed))
    text = answer(thinned, tmp_path)
    assert "Nothing is urgent" not in text
    assert "of the results were compared" in text
    assert ("No ring found." in text) == (unwitnessed < 300)
