import re
from datetime import date

import polars as pl
import pytest

from report.audits import RING, audit, read_csv
from votesift.errors import SettingsError
from votesift.report import ReportOptions, plain_answer

KEY = "a secret of the operator's"


def marked(kind, value):
    return f"TELLTALE {kind} {value:0>4}"


@pytest.fixture(scope="module")
def shared_copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pseudonymised")
    everything = {"graph": True, "pairs": True, "project_url": "https://telltale.example.org/"}
    return folder, audit(marked).write(
        folder, pseudonymise=True, pseudonymise_key=KEY, **everything
    )


def texts(folder, summary):
    files = {path.name: path for path in folder.iterdir()}
    pairs = pl.read_parquet(files.pop("pairs.parquet")).write_csv()
    return [pairs, plain_answer(summary, folder), *(it.read_text("utf-8") for it in files.values())]


def hosts_by_record(folder):
    return [(row["votes"], row["lost"], row["verdict"]) for row in read_csv(folder / "hosts.csv")]


def test_no_text_from_the_log_reaches_any_output(shared_copy):
    for text in texts(*shared_copy):
        assert "telltale" not in text.lower()
        assert KEY not in text


def test_every_time_is_the_start_of_a_week(shared_copy):
    everything = "\n".join(texts(*shared_copy))
    days = re.findall(r"2026-\d\d-\d\d", everything)
    assert len(set(days)) > 4
    assert {date.fromisoformat(day).weekday() for day in days} == {0}
    assert set(re.findall(r"\d\d:\d\d(?::\d\d)?", everything)) == {"00:00:00"}


def test_there_is_nothing_to_apply(tmp_path):
    summary = audit().write(tmp_path, pseudonymise=True)
    assert summary.files == ("evidence.csv", "hosts.csv", "report.html", "workunits.csv")
    assert summary.pseudonymised


def test_the_findings_survive_and_the_files_agree_on_the_pseudonyms(shared_copy, tmp_path):
    folder, summary = shared_copy
    open_summary = audit(marked).write(tmp_path, pairs=True)
    assert sorted(hosts_by_record(folder)) == sorted(hosts_by_record(tmp_path))
    assert summary.results_in_doubt == open_summary.results_in_doubt

    members = set(summary.rings[0].members)
    hosts = read_csv(folder / "hosts.csv")
    assert members == {row["host"] for row in hosts if row["verdict"] == "colluding"}
    assert len(members) == len(RING)
    assert set(summary.changes[0].joined) < members
    right = {row["likely_host"] for row in read_csv(folder / "workunits.csv")} - {""}
    assert set(summary.outvoted_hosts) <= right

    def among(folder, hosts):
        pairs = pl.read_parquet(folder / "pairs.parquet")
        inside = pairs.filter(pl.col("host_a").is_in(hosts), pl.col("host_b").is_in(hosts))
        return sorted(inside["met", "equal"].rows())

    assert among(folder, members) == among(tmp_path, open_summary.rings[0].members) != []


def test_the_order_of_rows_follows_the_pseudonyms_and_not_the_ids(shared_copy):
    folder, _ = shared_copy
    honest = [row["host"] for row in read_csv(folder / "hosts.csv") if row["verdict"] == "honest"]
    worst = [row["workunit"] for row in read_csv(folder / "workunits.csv") if row["likely_host"]]
    pairs = pl.read_parquet(folder / "pairs.parquet")["host_a", "host_b"].rows()
    nodes = re.findall(r'key="host">([^<]+)', (folder / "graph.graphml").read_text())
    for names in (honest, worst, pairs, nodes):
        assert len(names) > 10
        assert names == sorted(names)


def test_pseudonyms_repeat_only_under_the_same_key(shared_copy, tmp_path):
    def members(name, **options):
        return set(
            audit(marked).write(tmp_path / name, pseudonymise=True, **options).rings[0].members
        )

    known = set(shared_copy[1].rings[0].members)
    assert members("same", pseudonymise_key=KEY) == known
    assert not members("other", pseudonymise_key=KEY.upper()) & known
    assert not members("random") & members("again")


def test_a_short_key_is_refused_and_no_key_is_shown():
    with pytest.raises(SettingsError, match="16 characters"):
        ReportOptions(pseudonymise=True, pseudonymise_key="1234")
    assert "secret" not in repr(ReportOptions(pseudonymise=True, pseudonymise_key=KEY))
