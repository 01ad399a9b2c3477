"""What a log says beside the votes: times, classes, drivers and names."""

from compression import zstd
from datetime import UTC, datetime

import pytest

from ingest.logs import archive, load, result, saved
from votesift import workflow

FACTS = {
    "sent_time": 1_780_000_100,
    "report_deadline": 1_780_600_000,
    "cpu_time": b"3.915000000000000e+03",
    "exit_status": b"-226",
    "granted_credit": b"2.25e+01",
    "app_version_id": 2**64 - 2,
}


def test_an_archive_gives_a_results_times_and_credit(tmp_path):
    (row,) = load(saved(tmp_path, archive([result(1, **FACTS)]))).records.to_dicts()
    assert row["sent"] == datetime.fromtimestamp(1_780_000_100, UTC)
    assert row["deadline"] == datetime.fromtimestamp(1_780_600_000, UTC)
    wanted = {"cpu_time": 3915, "exit_status": -226, "granted_credit": 22.5, "app_version_id": -2}
    assert row.items() >= (wanted | {"platform": None}).items()


def test_zstandard_reads_as_plain_text_does(tmp_path):
    text = archive([result(id) for id in range(1, 9)])
    packed = saved(tmp_path, zstd.compress(text), "log.zst")
    assert load(packed).records.equals(load(saved(tmp_path, text)).records)


def test_an_archive_keeps_what_create_work_needs(shared):
    first = load(shared / "boinc/quorum2/archives").workunits.sort("workunit").row(0, named=True)
    assert "--part 1" in first["xml_doc"]
    wanted = {"app": "1", "quorum": 2, "estimated_work": 1e13, "delay_bound": 259_200}
    assert first.items() >= (wanted | {"result_template_file": "templates/example_app_out"}).items()


@pytest.mark.parametrize(
    ("serialnum", "misc", "gpu", "driver"),
    [
        ("[BOINC|7.24.1][CUDA|RTX 3060|1|4095MB|53598|300]", "", "RTX 3060", "53598"),
        ("[opencl_gpu|Mali-G52|1|2048MB|201]", "", "Mali-G52", None),
        (
            "[CUDA|Old|1|1MB|1|1]",
            '{"gpus":[{"model": "A", "driver_version": "31.0"}]}',
            "A",
            "31.0",
        ),
        ("[BOINC|7.24.1]", "{}", None, None),
    ],
)
def test_a_hosts_gpu_and_driver(tmp_path, serialnum, misc, gpu, driver):
    table = f"id\tp_vendor\tp_model\tserialnum\tmisc\n7\tAuthenticAMD\tRyzen\t{serialnum}\t{misc}\n"
    hosts = load(saved(tmp_path, table)).hosts
    assert hosts.select("cpu_vendor", "gpu", "gpu_driver").row(0) == ("AuthenticAMD", gpu, driver)


def test_a_plain_table_may_carry_the_same_facts(tmp_path):
    log = load(
        saved(
            tmp_path,
            "workunit;host;result;Sent time;Elapsed;hr_class;min_quorum;GPU driver\n"
            "1;a;x;2026-03-14 13:30;3,5;4;2.0;550.54\n1;b;x;;soon;4;2.0;\n",
        )
    )
    assert log.records.select("sent", "elapsed_time").rows() == [
        (datetime(2026, 3, 14, 13, 30, tzinfo=UTC), 3.5),
        (None, None),
    ]
    assert log.workunits.select("hr_class", "quorum").rows() == [("4", 2)]
    assert log.hosts.filter(host="a")["gpu_driver"].item() == "550.54"
    assert "elapsed_time: 1, the first 'soon' at line 3" in log.reading.notes[0]


def test_apps_and_platforms_get_their_names(tmp_path):
    saved(tmp_path, archive([result(1, appid=3, app_version_num=105, app_version_id=21)]))
    saved(
        tmp_path,
        "-- MariaDB dump\nINSERT INTO `app` (id, name) VALUES (3,'sieve');\n"
        "INSERT INTO `platform` (id, name) VALUES (4,'x86_64-pc-linux-gnu');\n"
        "INSERT INTO `app_version` (id, appid, version_num, platformid, plan_class) "
        "VALUES (21,3,105,4,'avx2');\n",
        "names.sql",
    )
    workflow.ingest([tmp_path], tmp_path / "store")
    builds = workflow.aggregate(tmp_path / "store").builds
    assert builds.select("app", "app_version", "platform", "plan_class").rows() == [
        ("sieve", "105", "x86_64-pc-linux-gnu", "avx2")
    ]
