import json
from collections import Counter
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import igraph
import msgspec
import polars as pl
import pytest

from report.audits import BROKEN, HOSTS, RING, audit, hostile, read_csv
from votesift.errors import SettingsError
from votesift.report import ReportOptions, Summary, plain_answer
from votesift.tables.findings import BlindSpots


def answer(made, folder):
    """The plain answer, without its line breaks."""
    return " ".join(plain_answer(made.write(folder), Path("audit")).split())


def test_hosts_csv_has_every_host_with_the_accused_first(tmp_path):
    audit().write(tmp_path)
    hosts = read_csv(tmp_path / "hosts.csv")
    assert list(hosts[0])[:4] == ["host", "verdict", "ring", "p_colluding"]
    assert sorted(int(row["host"]) for row in hosts) == list(HOSTS)
    assert {(int(row["host"]), row["verdict"], row["ring"]) for row in hosts[:5]} == {
        (host, "colluding", "R1") for host in RING
    }
    assert all(0 <= float(row["p_colluding"]) <= 1 for row in hosts)


def test_workunits_come_worst_first_and_the_probably_wrong_are_to_be_resubmitted(tmp_path):
    audit().write(tmp_path)
    doubted = read_csv(tmp_path / "workunits.csv")
    chances = [float(row["p_wrong"]) for row in doubted]
    assert chances == sorted(chances, reverse=True)
    assert min(chances) < 0.5
    assert [(row["workunit"], row["name"]) for row in read_csv(tmp_path / "resubmit.csv")] == [
        (row["workunit"], f"job_{row['workunit']}")
        for row in doubted
        if float(row["p_wrong"]) > 0.5
    ]


def test_a_clean_log_gets_the_main_outputs_and_no_actions(tmp_path):
    audit(clean=True).write(tmp_path)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"hosts.csv", "workunits.csv", "evidence.csv", "summary.json", "report.html"}
    assert (tmp_path / "workunits.csv").read_text().startswith("workunit,p_wrong,reason")
    assert read_csv(tmp_path / "workunits.csv") == []


def test_the_summary_keeps_rings_apart_from_other_groups(tmp_path):
    summary = audit().write(tmp_path)
    text = (tmp_path / "summary.json").read_bytes()
    assert msgspec.json.decode(text, type=Summary) == summary

    document = json.loads(text)
    (ring,), (fault,) = document["rings"], document["shared_faults"]
    assert sorted(map(int, ring["members"])) == list(RING)
    assert ring["possible_members"] == ["13"]
    assert sorted(map(int, fault["members"])) == list(BROKEN)
    assert document["suspect_groups"] == []
    ingest = document["ingest"]
    assert ingest["rows"] == ingest["votes"] + sum(ingest["set_aside"].values()) == 1802


def test_common_traits_are_counted_inside_and_outside_the_group(tmp_path):
    summary = audit().write(tmp_path)
    ring, fault = (list(map(msgspec.structs.astuple, it.common_traits)) for it in summary.groups)
    assert ring == [("user", "900", 3, 0)]  # 5 of 6 in one of two teams is chance
    assert fault == [("gpu", "RX 5700", 2, 0)]


def test_outvoted_hosts_are_those_whose_right_result_lost(tmp_path):
    beaten = Counter(
        host
        for ballot in audit().ballots().values()
        if len(set(ballot.values())) == 2
        for host, result in ballot.items()
        if result.startswith("right") and list(ballot.values()).count(result) == 1
    )
    del beaten["13"]  # a suspect is not called honest
    assert audit().write(tmp_path).outvoted_hosts == beaten


def test_the_answer_says_what_was_read_what_was_found_and_what_to_do(tmp_path):
    text = answer(audit(), tmp_path)
    for expected in (
        "Read 1,802 rows: 1,800 votes by 30 hosts on 600 workunits.",
        "Set aside 2 rows: 2 wrong field count.",
        "A ring of 5 hosts",
        "false accusations is under 0.01",
        "Wrong only with a majority.",
        "2026-03-04 to 2026-04-13",
        "user 900 (3 members, 0 other hosts)",
        "R1: grown: 1 host joined",
        "logs/late.csv was cut off.",
        "block.sql",
    ):
        assert expected in text
    assert "valida" not in text.partition("Next:")[2]


def test_no_ring_found_comes_with_the_blind_spots(tmp_path):
    text = answer(audit(clean=True), tmp_path)
    assert "No ring found." in text
    assert "1 host (3.3%) had too little evidence" in text
    assert "2 accepted results (0.3%) had no independent witness" in text
    assert "holds every replica" in text


def test_a_log_with_almost_no_evidence_gets_no_all_clear(tmp_path):
    thin = audit(clean=True).assessed(blind_spots=BlindSpots(29, 0, 0))
    assert "this log could hardly have shown one" in answer(thin, tmp_path)


def test_a_log_of_bare_pairs_says_at_once_what_only_spot_checks_can_show(tmp_path):
    pairs = audit(clean=True).assessed(blind_spots=BlindSpots(0, 0, 590))
    assert "only spot checks can rule out" in answer(pairs, tmp_path / "pairs").split("Damage")[0]
    assert "only spot checks" not in answer(audit(clean=True), tmp_path / "threes")


def test_a_log_whose_results_are_often_wrong_gets_no_all_clear(tmp_path):
    unreliable = audit(clean=True).finding(workunits=audit().findings.workunits.head(2))
    assert "No ring found, but 2 results are probably wrong." in answer(unreliable, tmp_path)


def test_the_coincidence_method_gives_no_all_clear_either(tmp_path):
    text = answer(audit(clean=True).assessed(method="coincidence"), tmp_path)
    assert "accuses nobody" in text
    assert "No ring found" not in text
    assert "no accepted result in doubt" not in text


def test_the_coincidence_method_blames_no_lack_of_evidence_for_labelling_nobody(tmp_path):
    unlabelled = audit(clean=True).assessed(method="coincidence", blind_spots=BlindSpots(30, 0, 0))
    assert "The method labelled no host." in answer(unlabelled, tmp_path)


def test_hostile_text_is_exact_in_json_and_harmless_elsewhere(tmp_path):
    summary = audit(hostile).write(tmp_path)
    members = json.loads((tmp_path / "summary.json").read_bytes())["rings"][0]["members"]
    assert set(members) == {hostile("host", host) for host in RING}
    for name in ("hosts.csv", "workunits.csv", "resubmit.csv"):
        cells = [cell for row in read_csv(tmp_path / name) for cell in row.values()]
        assert any(cell.startswith("'=1+1") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
    assert "\n\x1b" not in plain_answer(summary, tmp_path)


def test_the_pairs_and_the_graph_agree_with_a_plain_count(tmp_path):
    made = audit(hostile)
    made.write(tmp_path, pairs=True, graph=True)
    met = Counter(
        frozenset(pair) for ballot in made.ballots().values() for pair in combinations(ballot, 2)
    )
    pairs = pl.read_parquet(tmp_path / "pairs.parquet")
    assert {frozenset(ends): n for *ends, n in pairs["host_a", "host_b", "met"].rows()} == met

    ElementTree.parse(tmp_path / "graph.graphml")
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "graph.graphml"))
    hosts = made.log.hosts["host"]
    assert {frozenset(hosts[list(edge.tuple)]): edge["met"] for edge in graph.es} == met
    assert graph.es["weight"] == pairs["mean"].to_list()
    assert graph.vs["verdict"].count("colluding") == len(RING)
    assert hostile("host", 3) in graph.vs["host"]


def test_the_order_of_a_table_in_memory_changes_no_output(tmp_path):
    made = audit()
    shuffled = made.finding(group_workunits=made.findings.group_workunits.reverse())
    made.write(tmp_path / "first")
    shuffled.write(tmp_path / "second")
    for path in (tmp_path / "first").iterdir():
        assert path.read_bytes() == (tmp_path / "second" / path.name).read_bytes()


@pytest.mark.parametrize(
    "url",
    ["javascript:alert(1)", "boinc.example.org", "https://me:secret@example.org/", "http://["],
)
def test_a_project_url_must_be_a_public_web_address(url):
    with pytest.raises(SettingsError, match="home page") as refusal:
        ReportOptions(project_url=url)
    assert "secret" not in str(refusal.value)


def test_a_run_with_many_groups_still_gets_a_short_answer(tmp_path):
    summary = audit().write(tmp_path)
    crowded = msgspec.structs.replace(summary, rings=summary.rings * 50)
    text = plain_answer(crowded, tmp_path)
    assert "The report has 46 more groups." in text
    assert len(text.splitlines()) < 100
