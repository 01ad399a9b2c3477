"""The proposed SQL, on a real MariaDB."""

import subprocess

import polars as pl
import pytest
from msgspec.structs import replace

from programs import installed
from report.audits import HOSTS, RING, audit, hostile, read_csv

QUOTAS = {host: 100 + host for host in HOSTS}


class Project:
    """A host table, and the client that an operator would feed the scripts to."""

    def __init__(self, socket, folder):
        self.client = [installed("mariadb"), "--no-defaults", "-uroot", f"--socket={socket}", "-N"]
        self.folder = folder
        self.run("CREATE OR REPLACE DATABASE actions")
        self.client.append("actions")
        self.run("CREATE TABLE host (id int PRIMARY KEY, max_results_day int NOT NULL)")
        self.run(f"INSERT INTO host VALUES {', '.join(map(str, QUOTAS.items()))}")

    def run(self, statements):
        done = subprocess.run(self.client, input=statements, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def apply(self, script):
        """Every host's quota after the script."""
        self.run((self.folder / script).read_text())
        rows = self.run("SELECT id, max_results_day FROM host").splitlines()
        return dict(map(int, row.split()) for row in rows)


@pytest.fixture
def project(socket, tmp_path):
    audit().write(tmp_path)
    return Project(socket, tmp_path)


def test_exactly_the_colluding_hosts_are_blocked_and_the_undo_restores_them(project):
    assert project.apply("block.sql") == QUOTAS | dict.fromkeys(RING, -1)
    assert project.apply("unblock.sql") == QUOTAS


def test_either_script_can_be_run_twice_or_out_of_turn(project):
    assert project.apply("unblock.sql") == QUOTAS
    assert project.apply("block.sql") == project.apply("block.sql")
    assert project.apply("unblock.sql") == project.apply("unblock.sql") == QUOTAS


def test_the_undo_leaves_what_the_operator_decided(project):
    project.run("UPDATE host SET max_results_day = -1 WHERE id = 2")
    project.apply("block.sql")
    project.run("UPDATE host SET max_results_day = 55 WHERE id = 3")
    assert project.apply("unblock.sql") == QUOTAS | {2: -1, 3: 55}


def test_a_host_that_was_released_by_hand_and_blocked_again_gets_its_newer_quota(project):
    project.apply("block.sql")
    project.run("UPDATE host SET max_results_day = 55 WHERE id = 3")
    assert project.apply("block.sql")[3] == -1
    assert project.apply("unblock.sql") == QUOTAS | {3: 55}


def test_an_id_is_never_taken_for_another_hosts(project):
    odd = {2: "004", 3: "6abc", 5: "8\n", 7: "9) OR 1=1; DROP TABLE host; --"}

    def spell(kind, value):
        return odd.get(value, str(value)) if kind == "host" else str(value)

    audit(spell).write(project.folder)
    assert project.apply("block.sql") == QUOTAS | {11: -1}
    assert "Left out: 4 colluding hosts" in (project.folder / "block.sql").read_text()


def test_there_is_no_sql_where_no_id_is_one_of_boincs(tmp_path):
    assert "block.sql" not in audit(hostile).write(tmp_path).files
    assert not list(tmp_path.glob("*.sql"))


def test_a_release_frees_only_those_named_and_only_from_our_own_ban(project):
    project.run("UPDATE host SET max_results_day = -1 WHERE id = 9")
    project.apply("block.sql")
    audit().write(project.folder, released=["2", "3", "9"])
    assert project.apply("release.sql") == QUOTAS | dict.fromkeys((5, 7, 9, 11), -1)


def bans_of(made, folder, **options):
    made.write(folder, **options)
    return {int(it["host"]): it["ban"] for it in read_csv(folder / "hosts.csv") if it["ban"]}


def test_bans_stop_before_a_tenth_of_an_innocent_host_is_expected(tmp_path):
    doubt = pl.col("host").replace_strict(
        {"2": 0.95, "3": 0.96, "5": 0.97}, default=pl.col("p_colluding")
    )
    made = audit().finding(hosts=audit().findings.hosts.with_columns(p_colluding=doubt))
    assert bans_of(made, tmp_path) == dict.fromkeys(RING, "proposed") | {2: "too_doubtful"}
    assert bans_of(made, tmp_path, block_all=True) == dict.fromkeys(RING, "proposed")


def test_a_ring_that_a_bug_could_explain_is_not_banned(tmp_path):
    ring, fault = audit().findings.assessment.groups
    made = audit().assessed(groups=(replace(ring, ban_withheld="A bug could do it."), fault))
    assert bans_of(made, tmp_path) == dict.fromkeys(RING, "withheld")
    assert not (tmp_path / "block.sql").exists()
