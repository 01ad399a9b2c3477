"""The command line, called in this process unless a test needs the real streams."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from nights import HEADER, lines, ringed_log
from votesift.cli.app import main
from votesift.store import open_store

NIGHTLY = "run logs --store store --out out"


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder with `logs`, check its status, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    Path("logs").mkdir()
    ringed_log(range(6), workunits=1000).write_csv("logs/votes.csv")

    def call(line, status=0):
        monkeypatch.setattr(sys, "argv", ["votesift", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = "".join(capsys.readouterr())
        assert stop.value.code == status, printed
        return printed

    return call


def summary(out="out"):
    return json.loads(Path(out, "summary.json").read_text())


def test_a_run_keeps_the_contract(call):
    assert "R1" in call("run logs/votes.csv --out out")
    hosts = pl.read_csv("out/hosts.csv")
    assert set(hosts.filter(verdict="colluding", ring="R1")["host"]) == {f"h{n}" for n in range(6)}
    assert len(hosts) == 60
    assert hosts["p_colluding"].is_between(0, 1).all()
    assert pl.read_csv("out/workunits.csv")["p_wrong"].is_sorted(descending=True)
    written = summary()
    assert (written["ingest"]["rows"], written["ingest"]["votes"]) == (3000, 3000)
    assert (written["inputs"], written["settings"]["threshold"]) == (["logs/votes.csv"], 0.9)
    assert Path("out/report.html").is_file()


def test_the_stages_one_at_a_time_equal_a_run(call):
    call("run logs --out whole --window 20d --threshold 0.95")
    assert "3,000 rows" in call("ingest logs --store store")
    pairs = json.loads(call("aggregate --store store --window 20d --json"))["pairs"]
    detected = call("detect --store store --threshold 0.95")
    assert all(text in detected for text in ("R1", "outside_period"))
    call("report --store store --out out")
    for name in ("hosts.csv", "workunits.csv"):
        assert Path("out", name).read_text() == Path("whole", name).read_text()
    assert summary()["settings"].items() <= summary("whole")["settings"].items()
    votes = summary()["ingest"]["votes"]
    assert pl.read_parquet(pairs)["met"].sum() == votes < 3000  # three votes make three pairs


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "bad.csv"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "bad.csv"),
        (b"workunit,result\n1,a\n", "host"),
        (HEADER.encode(), "no votes"),
        ((HEADER + lines(0, 50) + "just,two,too,many,cells\n" * 50).encode(), "bad.csv"),
    ],
    ids=["missing", "unknown format", "missing column", "no votes", "mostly unreadable"],
)
def test_a_bad_log_fails_by_name_and_writes_nothing(call, content, cause):
    if content:
        Path("bad.csv").write_bytes(content)
    assert cause in call("run bad.csv --out out", status=1)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "options",
    [
        "",
        "logs --window soon",
        "logs --since yesterday",
        "logs --since 2026-06-02 --until 2026-06-01",
        "logs --threshold 0",
        "logs --threshold nan",
        "logs --threshold high",
        "logs --alarm-after 2d",
        "logs --store out",
    ],
)
def test_wrong_usage_exits_2(call, options):
    call(f"run --out out {options}", status=2)


def test_ingest_says_what_was_wrong_with_a_source(call):
    Path("logs/more.csv").write_text(HEADER + lines(0, 50) + "w1,,no-host\n")
    assert "line 52" in " ".join(call("ingest logs --store store").split())


def test_a_mistyped_store_is_not_made(call):
    assert "no votesift store" in call("run --store stroe --out out", status=1)
    assert not Path("stroe").exists()


@pytest.mark.parametrize("out", ["logs", "logs/audit"])
def test_outputs_and_a_store_among_the_logs_are_not_read_as_logs(call, out):
    for _ in range(2):
        call(f"run logs --store logs/store --out {out} --pairs --metrics logs/votesift.prom")
    assert [Path(source["name"]).name for source in summary(out)["sources"]] == ["votes.csv"]
    call("run logs --out out")
    assert summary()["ingest"] == summary(out)["ingest"]


def test_a_file_in_the_way_is_kept_and_the_news_is_not_lost(call):
    Path("out").mkdir()
    Path("out/pairs.parquet").write_text("mine")
    assert "pairs.parquet" in call(f"{NIGHTLY} --pairs", status=1)
    assert "R1" in call(f"{NIGHTLY} --quiet")
    assert Path("out/pairs.parquet").read_text() == "mine"


def test_a_scheduler_hears_only_news_and_open_findings(call):
    assert "R1" in call(f"{NIGHTLY} --quiet")
    assert call(f"{NIGHTLY} --quiet") == ""
    assert call(f"{NIGHTLY} --quiet --fail-on-findings", status=3) == "Not acknowledged: R1.\n"
    call("acknowledge R1 --store store --note 'Hosts blocked'")
    assert call(f"{NIGHTLY} --quiet --fail-on-findings") == ""
    assert summary()["rings"][0]["acknowledged"] == "Hosts blocked"
    status = call("status --store store")
    assert all(text in status for text in ("votes.csv", "3,000 votes, R1", "R1: Hosts blocked"))


def test_silence_raises_an_alarm_until_votes_arrive(call):
    line = f"{NIGHTLY} --quiet --alarm-after 2d"
    call(line)
    with open_store(Path("store")) as store:
        store.manifest.last_arrival = datetime.now(UTC) - timedelta(days=3)
    Path("logs/votes.csv").touch()
    assert "No new votes have arrived" in call(line, status=1)
    assert any("No new votes" in note for note in summary()["notes"])
    ringed_log(range(6), workunits=10, first=1000).write_csv("logs/more.csv")
    assert call(line) == ""


def test_json_and_metrics_agree_with_the_summary(call):
    printed = json.loads(call(f"{NIGHTLY} --json --metrics votesift.prom"))
    assert summary().items() <= printed.items()
    assert (printed["news"], printed["unacknowledged"]) == (True, ["R1"])
    text = Path("votesift.prom").read_text()
    samples = dict(re.findall(r'^(votesift_\w+(?:\{\w+="[^"]*"\})?) ([\d.]+)$', text, re.M))
    assert len(samples) == len(re.findall(r"^[^#]", text, re.M))
    assert samples['votesift_hosts{verdict="colluding"}'] == "6"
    assert (samples["votesift_votes"], samples["votesift_unacknowledged_groups"]) == ("3000", "1")


def test_settings_come_from_a_file_and_the_command_line_wins(call):
    Path("etc").mkdir()
    Path("etc/votesift.toml").write_text(
        'inputs = ["../logs"]\nout = "out"\nsince = 2026-06-01\nthreshold = 0.8\n'
        "fail_on_findings = true\ngraph = false\n"
    )
    call("run --config etc/votesift.toml --threshold 0.95", status=3)
    settings = summary("etc/out")["settings"]
    assert (settings["since"], settings["threshold"]) == ("2026-06-01T00:00:00Z", 0.95)
    assert not Path("etc/out/graph.graphml").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("treshold = 0.5", "Did you mean threshold?"),
        ('quiet = "no"', "must be true or false"),
        ("app = [1, 2]", "a single value"),
        ("window = 30", "like 90m"),
        ("quiet =", "line 1"),
    ],
)
def test_a_wrong_settings_file_is_refused(call, text, cause):
    Path("votesift.toml").write_text(text + "\n")
    assert cause in call("run logs --out out --config votesift.toml", status=2)


def test_progress_shows_on_a_terminal_and_nowhere_else(call):
    assert "Reading logs" not in call("ingest logs --store piped")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "votesift", "ingest", "logs", "--store", "store"]
    subprocess.run(command, stderr=theirs, check=True, env=os.environ | {"TERM": "xterm"})
    assert b"Reading logs" in os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("option", ["--out", "--store"])
def test_a_database_url_never_names_a_folder(votesift, tmp_path, option):
    places = {"--out": "out", "--store": "store", option: "mysql://audit:s3cret@db/project"}
    done = votesift(
        "run", "votes.csv", *(word for pair in places.items() for word in pair), status=2
    )

    assert "s3cret" not in done.stderr
    assert not list(tmp_path.iterdir())
