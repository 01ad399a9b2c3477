"""From a log with a ring to all repaired, with BOINC's tables on a real MariaDB."""

import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

from in_process import printed_by
from ingest.logs import batch_export, output_file, result
from nights import START, ringed_log
from programs import installed
from report.audits import read_csv
from votesift import workflow
from votesift.report.create_work import Refusal, make_job
from votesift.tables.records import WorkunitRecords

OPERATOR, OWN_HOST, RING = 99, 999, set(range(100, 106))
COMMAND = '--seed 7 --title "a $(touch pwned) `here`"'
NIGHT = "votesift run logs --store store --out out"


def description(number, command=COMMAND):
    return (
        f"<file_info>\n<name>in_{number}</name>\n<md5_cksum>{'0' * 32}</md5_cksum>\n</file_info>\n"
        f"<workunit>\n<file_ref>\n<file_name>in_{number}</file_name>\n<open_name>in</open_name>\n"
        f"</file_ref>\n<command_line>\n{command}\n</command_line>\n</workunit>\n"
    )


def export(folder, name, votes, names):
    """`votes` has rows of workunit, host, answer, valid. Each host is its own user, in team 1."""
    results = [
        result(
            workunit * 10 + at % 3,
            workunitid=workunit,
            hostid=host,
            userid=OPERATOR if host == OWN_HOST else host,
            teamid=1,
            create_time=START + workunit,
            received_time=START + workunit + 500,
            xml_doc_out=output_file(answer.encode().hex().zfill(32).encode()),
            validate_state=1 if valid else 2,
            granted_credit=10 * valid,
        )
        for at, (workunit, host, answer, valid) in enumerate(votes)
    ]
    terms = {
        "appid": 1,
        "min_quorum": 2,
        "rsc_fpops_est": 10**12,
        "result_template_file": b"templates/out",
    }
    workunits = [
        {
            "id": it,
            "name": name.encode(),
            "xml_doc": description(it).encode(),
            "canonical_resultid": 0,
        }
        | terms
        for it, name in names.items()
    ]
    (folder / f"result_{name}.tsv").write_bytes(batch_export(results))
    (folder / f"workunit_{name}.tsv").write_bytes(batch_export(workunits))


@pytest.fixture
def wrong(tmp_path, monkeypatch):
    """The ring's log is audited into a store. Gives each outvoted workunit's honest host."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    votes = ringed_log(range(6), waits=True).select(
        pl.col("workunit").str.slice(1).cast(int) + 1,
        pl.col("host").str.slice(1).cast(int) + 100,
        "result",
        valid=pl.len().over("result") > 1,
    )
    export(tmp_path / "logs", "old", votes.rows(), {it: f"job_{it}" for it in votes["workunit"]})
    printed_by(NIGHT)
    return dict(votes.remove("valid").select("workunit", "host").rows())


def submit(folder):
    """Run the script against a create_work that only notes its arguments."""
    (folder / "templates").mkdir()
    (folder / "templates/out").touch()
    (folder / "bin").mkdir()
    (folder / "bin/create_work").write_text(
        '#!/bin/sh\nprintf "%s\\t" "$@" >> calls; echo >> calls\n'
    )
    (folder / "bin/create_work").chmod(0o755)
    subprocess.run(["sh", "repair/create_work.sh"], check=True, capture_output=True)
    calls = [line.split("\t") for line in (folder / "calls").read_text().splitlines()]
    return [dict(zip(call[::2], call[1::2], strict=False)) for call in calls]


def test_from_a_ring_to_all_repaired_with_a_cleared_host_still_clear(wrong, tmp_path):
    due = {int(it["workunit"]) for it in read_csv(tmp_path / "out/resubmit.csv")}
    assert due >= wrong.keys()
    printed_by("votesift clear 105 --store store --note 'A borrowed machine'")
    assert "105" in (tmp_path / "release-105.sql").read_text()

    said = printed_by(
        f"votesift repair --store store --out repair --target-user {OPERATOR} --app-name 1=sim"
    )
    assert f"{len(due)} input files may have been deleted" in said
    calls = submit(tmp_path)
    assert {(it["--command_line"], it["--appname"], it["--target_user"]) for it in calls} == {
        (COMMAND, "sim", "99")
    }
    assert not (tmp_path / "pwned").exists()
    assert ElementTree.parse(calls[0]["--wu_template"]).findtext(".//open_name") == "in"
    names = dict(enumerate((it["--wu_name"] for it in calls), 5000))
    originals = {copy: int(name.split("_")[1]) for copy, name in names.items()}
    assert set(originals.values()) == due

    votes = [(copy, OWN_HOST, f"right-{it - 1}", True) for copy, it in originals.items()]
    export(tmp_path / "logs", "some", votes[:10], names)
    said = printed_by(NIGHT)
    assert f"10 of {len(due)} repaired" in said
    assert "10 own copy" in said
    assert "No accepted result lacked an independent witness" in said
    export(tmp_path / "logs", "rest", votes[10:], names)
    for command in (f"{NIGHT} --window 10m", NIGHT, "votesift status --store store"):
        assert f"{len(due)} of {len(due)} repaired" in printed_by(command)
    assert not (tmp_path / "out/resubmit.csv").exists()
    assert workflow.spot_check_status("store")[0].wrong == len(due)
    bans = {int(it["host"]): it["ban"] for it in read_csv(tmp_path / "out/hosts.csv") if it["ban"]}
    assert bans == dict.fromkeys(RING, "proposed") | {105: "cleared"}
    assert "105" not in (tmp_path / "out/block.sql").read_text()

    printed_by("votesift clear 105 --store store --withdraw")
    printed_by(NIGHT)
    assert "105" in (tmp_path / "out/block.sql").read_text()


def test_a_copy_that_the_ring_computed_repairs_nothing(wrong, tmp_path):
    printed_by("votesift repair --store store --out repair --app-name 1=sim")
    name = submit(tmp_path)[0]["--wu_name"]
    export(tmp_path / "logs", "new", [(5000, it, "fake", True) for it in (100, 101)], {5000: name})
    assert "0 of" in printed_by(NIGHT)
    printed_by("votesift repair --store store --out repair --app-name 1=sim")
    assert f"{name[:-1]}2" in shlex.split(
        (tmp_path / "repair/create_work.sh").read_text(), comments=True
    )


def test_credit_is_settled_once_and_can_be_undone(wrong, socket, tmp_path):
    printed_by("votesift repair --store store --out repair --app-name 1=sim")
    client = [installed("mariadb"), "--no-defaults", "-uroot", f"--socket={socket}", "-N"]

    def sql(statements):
        done = subprocess.run(client, input=statements, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def after(*scripts):
        for script in scripts:
            sql((tmp_path / "repair" / script).read_text())
        rows = [
            (level, *row.split())
            for level in levels
            for row in sql(f"SELECT * FROM {level}").splitlines()
        ]
        return {
            (level, int(number)): float(credit) for level, number, credit in rows if float(credit)
        }

    levels = ("host", "user", "team")
    sql("CREATE OR REPLACE DATABASE credit")
    client.append("credit")
    for level in levels:
        sql(
            f"CREATE TABLE {level} (id int PRIMARY KEY, total_credit double) SELECT seq AS id, 0 "
            f"AS total_credit FROM seq_1_to_200"
        )
    losers = list(wrong.values())
    owed = {(level, it): 10.0 * losers.count(it) for it in losers for level in levels[:2]}
    owed["team", 1] = 10.0 * len(losers)
    table = read_csv(tmp_path / "repair/credit.csv")
    assert {
        (it["level"], int(it["id"])): float(it["owed"]) for it in table if float(it["owed"])
    } == owed
    assert after("grant_credit.sql", "grant_credit.sql") == owed
    assert after("undo_grant.sql", "undo_grant.sql") == {}
    revoked = after("revoke_credit.sql", "revoke_credit.sql")
    assert {number for level, number in revoked if level == "host"} == RING
    assert revoked["team", 1] <= -20 * len(losers)

    printed_by("votesift clear 105 --store store --note 'Bad RAM'")
    printed_by("votesift repair --store store --out repair --app-name 1=sim")
    revoked = after("return_credit.sql", "return_credit.sql", "revoke_credit.sql")
    assert {number for level, number in revoked if level == "host"} == RING - {105}
    assert after("undo_revoke.sql") == {}


@pytest.mark.parametrize(
    "change",
    [
        {"name": "job</name>"},
        {"name": "--stdin"},
        {"name": "it's"},
        {"xml_doc": description(1, "a\nb")},
        {"xml_doc": description(1, "x" * 5000)},
        {"xml_doc": description(1, "a</command_line><x>")},
        {"xml_doc": description("1 2")},
        {"xml_doc": description(1, "it's")},
        {"xml_doc": description(1, "a\\b")},
        {"xml_doc": None},
    ],
)
def test_what_create_work_cannot_quote_is_refused(change):
    terms = dict.fromkeys(WorkunitRecords.column_names()) | {
        **{"workunit": "1", "name": "job", "app": "1", "number": 1, "xml_doc": description(1)},
        **{"result_template_file": "templates/out", "estimated_work": 1e12},
    }
    assert make_job(terms, {"1": "sim"}, None).name == "job_votesift1"
    with pytest.raises(Refusal):
        make_job(terms | change, {"1": "sim"}, None)


def test_an_unreliable_host_of_the_operator_is_a_concern(wrong):
    printed_by("votesift repair --store store --out repair --target-user 100 --app-name 1=sim")
    assert 'Your own host "100" is not reliable' in printed_by(NIGHT)


def test_the_archives_of_a_project_lead_to_the_repair_command(tmp_path):
    archives = Path(__file__).parents[2] / "sample_logs/ring/archives"
    assert "votesift repair" in printed_by(f"votesift run {archives} --out {tmp_path}/out")
