"""The outputs of real audits, from the command line."""

import json
import re
from pathlib import Path

import pytest

from in_process import printed_by
from report.audits import read_csv
from votesift import workflow
from votesift.errors import InputError, OutputError, SettingsError

SAMPLE = Path(__file__).parents[2] / "sample_logs/ring"


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    printed_by(f"votesift run {SAMPLE}/archives --store {folder}/store --out {folder}/audit")
    return folder, json.loads((folder / "audit/summary.json").read_bytes())["rings"][0]


def test_explain_agrees_with_the_run_and_exports_the_evidence(audited, tmp_path):
    folder, ring = audited
    host, evidence = ring["members"][0], tmp_path / "evidence.csv"
    text = printed_by(f"votesift explain {host} --store {folder}/store --csv {evidence}")
    assert f"Host {host}: colluding" in text
    own = [row for row in read_csv(evidence) if row["host"] == host]
    (judged,) = (row for row in read_csv(folder / "audit/hosts.csv") if row["host"] == host)
    assert len(own) == int(judged["votes"])

    text = printed_by(f"votesift explain {ring['id']} --store {folder}/store")
    assert f"{ring['observations'][0]['observed']:,}" in text
    worst = read_csv(folder / "audit/workunits.csv")[0]["workunit"]
    text = printed_by(f"votesift explain {worst} --as workunit --store {folder}/store")
    assert "likely to be wrong" in text


def test_explain_does_not_write_over_a_file_of_the_users(audited, tmp_path):
    folder, ring = audited
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(OutputError, match=r"mine\.csv"):
        printed_by(
            f"votesift explain {ring['id']} --store {folder}/store --csv {tmp_path}/mine.csv"
        )
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_a_pseudonymised_run_leaves_nothing_of_the_open_one_before_it(tmp_path):
    command = f"votesift run {SAMPLE}/archives --out {tmp_path}"
    printed_by(command)
    worst = read_csv(tmp_path / "workunits.csv")[0]
    printed = printed_by(f"{command} --pseudonymise")
    outputs = sorted(path for path in tmp_path.iterdir() if not path.name.startswith("."))
    assert [path.name for path in outputs] == [
        "evidence.csv",
        "hosts.csv",
        "report.html",
        "summary.json",
        "workunits.csv",
    ]
    for text in (printed, *(path.read_text("utf-8") for path in outputs)):
        for telltale in ("sample_logs", "result_archive", worst["name"], worst["accepted_result"]):
            assert telltale not in text


def test_a_ring_that_only_spot_checks_show_is_illustrated_by_them(tmp_path):
    shape = "--hosts 40 --workunits 1500 --replicas 2 --quorum 2 --pm 0.25 --strategy careful"
    store = f"--store {tmp_path}/store"
    printed_by(f"votesift simulate --out {tmp_path}/log {shape}")
    printed_by(f"votesift ingest {tmp_path}/log/votes.csv {store}")
    checked = read_csv(tmp_path / "log/wrong_workunits.csv")[-40:]
    (tmp_path / "checks.csv").write_text(
        "workunit,verdict\n" + "".join(f"{it['workunit']},wrong\n" for it in checked)
    )
    printed_by(f"votesift audit record {tmp_path}/checks.csv {store}")

    assert "40 found wrong" in printed_by(f"votesift run --out {tmp_path}/audit {store}")
    examples = printed_by(f"votesift explain R1 {store}").partition("Workunits to check")[2]
    assert re.search(r"- (\d+):", examples)[1] in {it["workunit"] for it in checked}
    assert "spot check" in examples


@pytest.fixture
def small(tmp_path, monkeypatch):
    """A folder with log.csv: three days of honest votes."""
    monkeypatch.chdir(tmp_path)
    rows = (
        f"{unit},h{(unit + step) % 7},r{unit},2026-03-{1 + unit // 10 * 5:02} 12:00\n"
        for unit in range(30)
        for step in range(3)
    )
    Path("log.csv").write_text("workunit,host,result,time\n" + "".join(rows))


def test_explain_names_the_settings_that_it_inherits(small):
    printed_by("votesift run log.csv --store s --out o --window 2d --method coincidence")
    text = " ".join(printed_by("votesift explain h1 --store s").split())
    assert "settings: --window 2d --method coincidence. For the whole log" in text
    with pytest.raises(InputError, match=r"knows no .* --window 2d .* votesift run --store s "):
        printed_by("votesift explain 0 --store s")
    printed_by("votesift run --store s --out o")
    assert printed_by("votesift explain 0 --store s").startswith("Workunit 0")


def test_a_key_acts_only_with_pseudonymise(small, monkeypatch):
    def hosts(options=""):
        printed_by(f"votesift run log.csv --out o {options}")
        return {row["host"] for row in read_csv(Path("o/hosts.csv"))}

    monkeypatch.setenv("VOTESIFT_PSEUDONYMISE_KEY", "a secret that is long enough")
    assert "h1" in hosts()
    assert "h1" not in hosts("--pseudonymise") == hosts("--pseudonymise")
    with pytest.raises(SettingsError, match="Add --pseudonymise"):
        hosts("--pseudonymise-key 'typed, and long enough'")


def test_a_report_to_share_is_not_written_beside_real_ids(small):
    printed_by("votesift run log.csv --out o")
    Path("o/resubmit.csv").write_text("workunit\n17\n")
    with pytest.raises(OutputError, match=r"resubmit\.csv .* real ids"):
        printed_by("votesift run log.csv --out o --pseudonymise")


@pytest.mark.parametrize("places", ["s", "s/cache/o", "s/o --store other", "new/o --store new"])
def test_outputs_never_go_into_a_store(small, places):
    printed_by("votesift ingest log.csv --store s")
    with pytest.raises(SettingsError, match="a store"):
        printed_by(f"votesift run log.csv --out {places}")


def test_a_flag_of_the_config_file_can_be_turned_off(small):
    Path("night.toml").write_text('inputs = "log.csv"\nout = "o"\nquiet = true\ngraph = true\n')
    assert "Read 90 rows" in printed_by("votesift run --config night.toml --no-quiet --no-graph")
    assert not Path("o/graph.graphml").exists()
    assert printed_by("votesift run --config night.toml") == ""


def test_ingest_speaks_only_of_what_happened(small):
    command, total = "votesift ingest log.csv --store s", "The store has 90 rows.\n"
    assert printed_by(command) == f"Read 90 rows from 1 source. {total}"
    assert printed_by(command) == f"Skipped 1 source with nothing new. {total}"


def test_python_takes_one_input_as_it_is_and_no_path_for_a_frame(small):
    assert workflow.run("log.csv", "o").summary.inputs == ("log.csv",)
    assert workflow.run(Path("log.csv"), "o").summary.ingest.votes == 90
    with pytest.raises(InputError, match=r"votesift\.run"):
        workflow.audit_frame("log.csv")


def test_the_hosts_of_a_ring_that_is_gone_can_be_released_also_on_later_nights(small):
    printed_by(f"votesift run {SAMPLE}/archives --store s --out o")
    blocked = Path("o/unblock.sql").read_text().partition("CREATE")[2]
    workflow.forget("s", [source.name for source in workflow.status("s").sources])
    assert "release.sql" in printed_by("votesift run log.csv --store s --out o")
    printed_by("votesift run --store s --out o")
    assert Path("o/release.sql").read_text().partition("CREATE")[2] == blocked
