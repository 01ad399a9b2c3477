"""Each part of the findings reaches the outputs."""

import polars as pl
from msgspec.structs import replace

from report.audits import RING, audit, read_csv
from report.test_outputs import answer
from report.test_pseudonyms import marked
from votesift.report.explain import explain


def page(folder):
    return " ".join((folder / "report.html").read_text("utf-8").split())


def with_answers(made):
    accepted = made.log.votes.filter("accepted").unique("workunit_ix", maintain_order=True)
    answers = made.log.workunits.join(accepted, "workunit_ix", maintain_order="left").collect()
    return made.finding(answers=answers.select("workunit_ix", "workunit", "result", p_right=2 / 3))


def with_group(made, number, **changes):
    groups = list(made.findings.assessment.groups)
    groups[number] = replace(groups[number], **changes)
    return made.assessed(groups=tuple(groups))


def test_the_evidence_against_each_accused_host_is_as_the_log_has_it(tmp_path):
    audit().write(tmp_path)
    rows = read_csv(tmp_path / "evidence.csv")
    assert sorted(int(row["host"]) for row in rows) == sorted(RING * 5)
    for row in rows:
        ballot = audit().ballots()[row["workunit"]]
        own = ballot[row["host"]]
        assert own.startswith("R1")
        assert list(ballot.values()).count(own) == int(row["agreed"]) + 1 == 2
        assert (row["outcome"], row["differed"]) == ("accepted", "1")


def test_a_member_that_gave_the_right_result_is_not_cited_for_its_groups_wrong_one(tmp_path):
    made = audit()
    hosts = made.findings.hosts.with_columns(pl.col("verdict").replace("shared_fault", "colluding"))
    hosts = hosts.with_columns(
        ring=pl.when(host="1").then(pl.lit("F1")).otherwise("ring"),
        verdict=pl.when(host="1").then(pl.lit("colluding")).otherwise("verdict"),
    )
    made.finding(hosts=hosts).write(tmp_path)
    cited = [row for row in read_csv(tmp_path / "evidence.csv") if row["ring"] == "F1"]
    assert len(cited) == 10
    assert all(made.ballots()[it["workunit"]][it["host"]].startswith("F1") for it in cited)


def test_answers_are_written_where_there_are_any(tmp_path):
    made = with_answers(audit())
    assert "answers.csv" in made.write(tmp_path / "with").files
    assert read_csv(tmp_path / "with/answers.csv") == [
        {"workunit": workunit, "result": result, "p_right": "0.666667"}
        for workunit, result in made.findings.answers["workunit", "result"].rows()
    ]
    assert "answers.csv" not in audit().write(tmp_path / "without").files


def test_answers_concerns_and_apps_are_pseudonymised_too(tmp_path):
    made = with_answers(audit(marked)).assessed(concerns=("TELLTALE",))
    made = with_group(made, 0, apps=("TELLTALE",), ban_withheld="TELLTALE")
    assert made.write(tmp_path, pseudonymise=True).concerns
    assert not any("TELLTALE" in path.read_text("utf-8") for path in tmp_path.iterdir())
    best = {it["workunit"]: it["result"] for it in read_csv(tmp_path / "answers.csv")}
    for doubt in read_csv(tmp_path / "workunits.csv"):
        assert best[doubt["workunit"]] == doubt["accepted_result"]


def test_a_concern_forbids_the_all_clear(tmp_path):
    text = answer(audit(clean=True).assessed(concerns=("Nobody ever differs.",)), tmp_path)
    for output in (text, page(tmp_path).partition("</section>")[0]):
        assert "Nobody ever differs." in output
        assert "No ring found." not in output
        assert "Nothing is urgent" not in output


def test_a_withheld_ban_is_explained_and_not_advised(tmp_path):
    made = with_group(audit(), 0, apps=("sieve", "fold"), ban_withheld="a bug may explain it")
    for output in (answer(made, tmp_path), page(tmp_path)):
        assert "sieve, fold" in output
        assert "A bug may explain it." in output
        assert "run block.sql" not in output


def test_a_bad_release_has_no_members(tmp_path):
    made = audit()
    cleared = made.findings.hosts.with_columns(
        verdict=pl.col("verdict").replace(["colluding", "suspect", "shared_fault"], "honest"),
        ring=pl.lit(None, pl.String),
    )
    release = replace(made.findings.assessment.groups[0], kind="shared_fault", cause="version 7")
    of_release = pl.col("ring") == "R1"
    made = made.assessed(groups=(release,)).finding(
        hosts=cleared,
        workunits=made.findings.workunits.filter(of_release),
        group_workunits=made.findings.group_workunits.filter(of_release),
    )
    explained = explain(made.log, made.findings, made.run, ["R1"]).text
    for output in (answer(made, tmp_path), page(tmp_path), explained):
        assert "no host in particular" in output
        assert "2026-03-04 to 2026-04-13" in output
        assert " 0 hosts" not in output
