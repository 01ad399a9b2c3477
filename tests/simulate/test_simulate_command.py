import dataclasses
import gzip
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

from in_process import printed_by
from votesift import ingest
from votesift.aggregate import derive_votes
from votesift.errors import InputError, OutputError, SettingsError
from votesift.simulate import App, FaultyHosts, Labels, Ring, Scenario, Timing, scenario, simulate
from votesift.simulate.output import write_simulation

ROOT = Path(__file__).parents[2]
TROUBLED = Scenario(
    hosts=30,
    workunits=400,
    replicas=2,
    quorum=2,
    further_replicas=1,
    rings=(Ring(6, "unconditional"),),
    faulty=FaultyHosts(0.2),
    platforms=2,
)
PROJECT = dataclasses.replace(
    TROUBLED,
    further_replicas=4,
    apps=(App("exact", homogeneous=True), App("float", validator="tolerant")),
    hardware=True,
    timing=Timing(),
    hoarders=1,
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    """Each visible file, unpacked: another zlib may pack the same text differently."""
    return {
        path.relative_to(folder): (gzip.decompress if path.suffix == ".gz" else bytes)(
            path.read_bytes()
        )
        for path in folder.rglob("[!.]*.*")
    }


def read_back(log):
    batches, options = [], ingest.ReadOptions()
    for source in ingest.discover([str(log)], options).sources:
        assert not ingest.read(source, options, batches.append).rejected
    records = pl.concat(each.records for each in batches if each.records is not None)
    workunits = [each.workunits for each in batches if each.workunits is not None]
    return derive_votes(
        records.lazy(), pl.concat(workunits).lazy() if workunits else None, None, rejected={}
    )


def agreeing_hosts(votes):
    groups = votes.group_by("workunit", "result", "accepted").agg(pl.col("host").sort())
    return sorted(groups.drop("result").rows())


@pytest.mark.parametrize("labels", [None, Labels(3)], ids=["digests", "labels"])
@pytest.mark.parametrize(
    "form", ["csv", "tsv", "jsonl", "parquet", "archives", "plain-archives", "exports"]
)
def test_every_form_reads_back_as_the_same_votes(form, labels):
    simulation = simulate(dataclasses.replace(TROUBLED, labels=labels))
    log = read_back(write_simulation(simulation, Path("out"), form, workunits_per_file=150))
    read = log.votes.join(log.workunits, on="workunit_ix").collect().join(log.hosts, on="host_ix")
    planted = simulation.votes.join(simulation.workunits, on="workunit").with_columns(
        accepted=pl.col("result").eq_missing(pl.col("accepted_result"))
    )
    assert agreeing_hosts(read) == agreeing_hosts(planted)
    assert len(log.counts.set_aside) == (2 if form.endswith("s") else 0), "crashes and time-outs"


@pytest.mark.parametrize("kind", ["result_archive", "wu_archive"])
def test_archives_have_the_fields_that_boinc_writes(shared, kind):
    def fields(folder):
        text = min(folder.glob(f"{kind}_*.xml")).read_text("latin-1")
        answered = next(
            each
            for each in text.split("</mod_time>")[1:]
            if "<outcome>1" in each or kind == "wu_archive"
        )
        return re.findall(r"(?m)^ *<(\w+)", answered)

    ours = write_simulation(simulate(TROUBLED), Path("out"), "plain-archives")
    assert fields(ours) == fields(shared / "boinc" / "quorum2" / "archives")


def test_archives_are_whole_and_name_a_valid_canonical_result():
    simulation = simulate(TROUBLED)
    folder = write_simulation(simulation, Path("out"), "plain-archives", workunits_per_file=100)
    results, workunits = (
        [
            record
            for path in folder.glob(f"{kind}_*")
            for record in ElementTree.parse(path).getroot()
        ]
        for kind in ("result_archive", "wu_archive")
    )
    assert len(list(folder.iterdir())) == 4 * 4
    assert len({record.findtext("id") for record in results}) == len(results)
    valid = {
        (record.findtext("workunitid"), record.findtext("id"))
        for record in results
        if record.findtext("validate_state") == "1"
    }
    chosen = {
        (record.findtext("id"), record.findtext("canonical_resultid")) for record in workunits
    }
    undecided = simulation.workunits.filter(pl.col("accepted_result").is_null())["workunit"]
    assert chosen - valid == {(workunit, "0") for workunit in undecided} != set()


def test_the_sample_logs_can_be_made_again():
    samples = ROOT / "sample_logs"
    for command in re.findall(r"(?m)^votesift simulate .*", (samples / "README.md").read_text()):
        printed_by(command)
    committed = contents(samples)
    del committed[Path("README.md")]
    assert contents(Path("sample_logs")) == committed


def test_options_become_the_scenario_which_makes_the_same_log_again():
    printed_by(
        "votesift simulate --out first --hosts 100 --workunits 200 --m 3 --pm 0.11 --rings 2 "
        "--strategy unconditional-camouflage --seed 7"
    )
    saved = json.loads(Path("first/scenario.json").read_text())
    assert saved["replicas"] == 5
    assert [(ring["size"], ring["strategy"], ring["pb"]) for ring in saved["rings"]] == [
        (5, "unconditional", 0.5),
        (6, "unconditional", 0.5),
    ]
    printed_by("votesift simulate --out second --scenario first/scenario.json")
    assert contents(Path("second")) == contents(Path("first"))


def test_the_manuals_scenario_runs_and_options_override_it():
    manual = (ROOT / "docs" / "simulate.md").read_text()
    Path("plan.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", manual)[1])
    told = printed_by("votesift simulate --out out --scenario plan.toml --workunits 500")
    assert "1,500 votes" in told
    assert set(pl.read_csv("out/truth.csv")["role"]) == {"honest", "colluder", "faulty", "quirk"}


def test_the_manual_names_every_setting():
    manual = (ROOT / "docs" / "simulate.md").read_text()
    parts = filter(dataclasses.is_dataclass, vars(scenario).values())
    names = {field.name for part in parts for field in dataclasses.fields(part)}
    assert {name for name in names if not re.search(rf"`{name}\b|\b{name} =", manual)} == set()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("host = 10", "'host'"),
        ("rings = [{size = 3, bluf = 0.1}]", "'bluf'"),
        ("faulty = {share = 2}", "faulty.share"),
        ("hosts: 10", "line 1"),
    ],
)
def test_a_mistake_in_a_scenario_file_is_named(text, complaint):
    Path("plan.toml").write_text(text)
    with pytest.raises(InputError, match=rf"plan\.toml.*{complaint}"):
        printed_by("votesift simulate --out out --scenario plan.toml")


@pytest.mark.parametrize("options", ["--m 2 --replicas 3", "--hosts 10 --pm 0.01", "--seed -1"])
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(SettingsError):
        printed_by(f"votesift simulate --out out {options}")
    assert not Path("out").exists()


def test_a_real_log_is_not_overwritten():
    Path("votes.csv").write_text("mine")
    with pytest.raises(OutputError):
        printed_by("votesift simulate --out . --workunits 10")
    assert Path("votes.csv").read_text() == "mine"


@pytest.mark.parametrize("form", ["csv", "parquet", "archives", "exports"])
def test_a_whole_project_reads_back_with_its_verdicts(form):
    simulation = simulate(PROJECT)
    log = read_back(write_simulation(simulation, Path("out"), form))
    read = log.votes.join(log.workunits, on="workunit_ix").collect().join(log.hosts, on="host_ix")
    valid = simulation.votes.filter(verdict="valid").select("workunit", "host")
    assert len(read) == simulation.votes["result"].count()
    assert set(read.filter("accepted").select("workunit", "host").rows()) == set(valid.rows())
