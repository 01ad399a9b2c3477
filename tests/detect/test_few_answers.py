"""Crowd work and searches, where wrong answers coincide by nature."""

from dataclasses import replace

import polars as pl
import pytest

from simulated import audited, f1
from votesift import audit_frame, run
from votesift.simulate import Labels, Ring, Scenario

CROWD = Scenario(80, 2_000, replicas=7, unevenness=0.5, labels=Labels(3, bias=0.3, difficulty=1))
SEARCH = Scenario(hosts=300, workunits=15_000, nothing_found=0.9)


@pytest.mark.parametrize("labels", [2, 5])
def test_biased_workers_on_hard_tasks_are_no_ring(labels):
    audit = audited(replace(CROWD, labels=replace(CROWD.labels, count=labels)))

    assert audit.found.assessment.answers_recur
    assert not audit.judged("colluding", "suspect")


def test_workers_who_copy_a_sheet_with_noise_are_found(tmp_path):
    audit = audited(replace(CROWD, rings=(Ring(8, "unconditional", pb=0.85, sheet_accuracy=0.5),)))

    assert audit.host_f1 == 1
    audit.truth.votes.write_csv(tmp_path / "votes.csv")
    [ring] = run([tmp_path / "votes.csv"], tmp_path / "out", store=tmp_path / "store").summary.rings
    assert ring.strategy.name == "shared answer sheet"


def test_workers_with_one_answer_for_everything_are_named_as_such():
    audit = audited(replace(CROWD, constant_hosts=0.1))

    assert audit.playing("constant") <= audit.judged("shared_fault", "faulty")
    assert all("constant output" in group.cause for group in audit.groups)
    assert not audit.judged("colluding", "suspect")


def test_hosts_that_report_nothing_found_unseen_are_named_with_what_they_carried():
    audit = audited(replace(SEARCH, constant_hosts=0.15))

    assert f1(audit.judged("shared_fault"), audit.playing("constant")) > 0.95
    assert audit.workunit_f1 > 0.9
    assert not audit.judged("colluding")


def test_a_ring_is_found_among_nothing_found_results():
    assert audited(replace(SEARCH, rings=(Ring(30),))).host_f1 == 1


@pytest.mark.parametrize("name", ["bluebird", "trec-relevance"])
def test_real_crowds_are_not_accused(shared, name):
    found = audit_frame(pl.read_csv(shared / "crowd" / name / "label.csv"))

    assert len(found.hosts) > 30
    assert found.hosts.filter(verdict="colluding").is_empty()


def test_the_same_slip_in_free_text_is_no_ring(shared, tmp_path):
    log = shared / "crowd" / "crowdspeech" / "crowdspeech-test-clean-crowd.tsv"
    summary = run([log], tmp_path / "out").summary

    assert summary.ingest.hosts == 769
    assert not summary.rings


def test_the_best_answers_beat_the_majority_and_know_how_sure_they_are():
    crowd = replace(CROWD, replicas=4, labels=Labels(3, low=0.4, high=0.95))
    audit = audited(replace(crowd, rings=(Ring(10, "unconditional", sheet_accuracy=0.4),)))
    answers = audit.found.answers.join(audit.truth.workunits, "workunit")
    right = answers["result"] == answers["right_result"]

    assert len(answers) == crowd.workunits
    assert (
        right.mean()
        > (answers["accepted_result"] == answers["right_result"]).fill_null(False).mean() + 0.1
    )
    assert answers["p_right"].mean() == pytest.approx(right.mean(), abs=0.08)
    assert right.filter(answers["p_right"] > 0.9).mean() > 0.9
