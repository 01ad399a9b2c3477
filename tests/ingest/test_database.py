import gzip
import json
import shlex
import subprocess
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pymysql
import pytest

from in_process import printed_by
from ingest.logs import archive, load, output_file, result, saved
from programs import installed
from votesift import ingest
from votesift.errors import InputError
from votesift.ingest import database

PASSWORD = "s3cr@t/#&é"
ROWS = [result(id) for id in range(1, 26)]
ROWS[0] |= {"app_version_id": -2, "xml_doc_out": output_file(more=b"\xff\t\n\r'") * 2}


@pytest.fixture
def sql(socket):
    """Run statements as the administrator of a new, small project."""
    connection = pymysql.connect(unix_socket=socket, user="root", autocommit=True)

    def run(statement, values=None):
        with connection.cursor() as cursor:
            cursor.execute(statement, values)
            return cursor.fetchall()

    run("CREATE OR REPLACE DATABASE project")
    run("USE project")
    types = {"id": "int PRIMARY KEY", "mod_time": "timestamp NULL DEFAULT now() ON UPDATE now()"}
    columns = [
        f"{name} {types.get(name, 'int' if isinstance(value, int) else 'blob')}"
        for name, value in ROWS[0].items()
    ]
    run(f"CREATE TABLE result ({', '.join(columns)})")
    for row in ROWS:
        run("INSERT INTO result VALUES %s", [tuple(row.values())])
    run("UPDATE result SET mod_time = '2026-06-01 12:00:00' + INTERVAL (id = 25) HOUR")
    run("CREATE TABLE host (id int, userid int, rpc_seqno int, rpc_time int, last_ip_addr text)")
    run("INSERT INTO host VALUES (10, 50, 1, 1, ''), (11, 51, 1, 1, '')")
    run("CREATE OR REPLACE USER reader@localhost IDENTIFIED BY %s", [PASSWORD])
    run("GRANT SELECT ON result TO reader@localhost")
    run("GRANT SELECT (id, userid, rpc_seqno, rpc_time) ON host TO reader@localhost")
    yield run
    connection.close()


@pytest.fixture
def url(socket, sql, monkeypatch):
    monkeypatch.setattr(database, "PAGE_ROWS", 10)
    return f"mysql://reader:{quote(PASSWORD, safe='')}@localhost/project?unix_socket={socket}"


def read_while(url, meanwhile):
    """The ids that a reading brings while `meanwhile` runs after each batch, and its cursor."""
    ids = []

    def sink(batch):
        if batch.records is not None:
            ids.extend(batch.records["result_id"])
            meanwhile()

    reading = ingest.read(ingest.discover([url]).sources[0], ingest.ReadOptions(), sink)
    return ids, reading.cursor


def test_a_select_only_account_gets_the_records_of_the_archive(tmp_path, url):
    live, purged = load(url), load(saved(tmp_path, archive(ROWS)))
    assert live.records.drop("changed").equals(purged.records.drop("changed"))
    assert live.reading.project == purged.reading.project
    assert live.hosts["user"].to_list() == ["50", "51"]
    assert "no workunit table" in live.reading.notes[0]


def test_a_later_reading_brings_only_what_changed(url, sql):
    cursor = load(url).reading.cursor
    unchanged = load(url, cursor=cursor)
    assert (unchanged.records["result_id"].to_list(), len(unchanged.hosts)) == ([25], 0)
    sql("UPDATE result SET validate_state = 2 WHERE id = 7")
    sql("INSERT INTO result VALUES %s", [tuple(result(30).values())])
    sql("UPDATE host SET userid = 0, rpc_seqno = 11 WHERE id = 10")
    later = load(url, cursor=cursor)
    assert later.records.select("result_id", "validate_state").rows() == [(7, 2), (25, 1), (30, 1)]
    assert later.hosts.select("host", "merged_into").rows() == [("10", "11")]


def test_a_change_behind_the_reader_comes_next_time(url, sql):
    _, cursor = read_while(url, lambda: sql("UPDATE result SET validate_state = 2 WHERE id = 1"))
    assert load(url, cursor=cursor).records["result_id"].to_list() == [1, 25]


def test_an_open_transaction_neither_blocks_the_reading_nor_is_missed(url, sql):
    sql("BEGIN")
    sql("UPDATE result SET validate_state = 2, mod_time = now() - INTERVAL 1 MINUTE WHERE id = 3")
    cursor = load(url).reading.cursor
    sql("COMMIT")
    assert load(url, cursor=cursor).records["validate_state"].to_list() == [2, 1]


def test_a_replica_that_lags_by_days_loses_nothing(url, sql):
    cursor = load(url).reading.cursor
    sql("UPDATE result SET validate_state = 2, mod_time = '2026-06-01 13:00:01' WHERE id = 3")
    assert load(url, cursor=cursor).records["result_id"].to_list() == [3, 25]


def test_names_in_a_latin1_table_come_back_whole(url, sql):
    sql("CREATE TABLE app (id int, name varchar(254)) CHARSET latin1")
    sql("INSERT INTO app VALUES (1, 'Décryptage')")
    sql("GRANT SELECT ON app TO reader@localhost")
    batches = []
    ingest.read(ingest.discover([url]).sources[0], ingest.ReadOptions(), batches.append)
    assert batches[-1].apps["name"].to_list() == ["Décryptage"]


def test_the_replica_of_a_project_is_read_in_place_of_its_primary(tmp_path):
    config = (
        "<db_name>p</db_name><db_user>boinc</db_user><db_passwd>x</db_passwd>"
        "<replica_db_host>copy.example:3307</replica_db_host><replica_db_user></replica_db_user>"
    )
    (source,) = ingest.discover([str(saved(tmp_path, config, "config.xml"))]).sources
    assert (source.name, source.database.password) == ("mysql://boinc@copy.example:3307/p", "x")


def test_tls_is_used_and_verified_where_it_is_asked_for(url, sql, socket):
    sql("ALTER USER reader@localhost REQUIRE SSL")
    authority = Path(socket).with_name("certificate.pem")
    assert load(f"{url}&ssl-ca={authority}").reading.rows == len(ROWS)
    with pytest.raises(InputError, match=r"CERTIFICATE_VERIFY_FAILED.*ssl_ca names its authority"):
        load(f"{url}&ssl=true")
    with pytest.raises(InputError, match="ssl_key cannot be used: No such file"):
        load(f"{url}&ssl_ca={authority}.absent")


def test_a_dropped_connection_loses_nothing_and_doubles_nothing(url, sql):
    ids, _ = read_while(url, lambda: sql("KILL USER reader"))
    assert ids == [row["id"] for row in ROWS]


def test_a_project_folder_gives_its_database_and_its_archives(tmp_path, socket, sql, monkeypatch):
    monkeypatch.setenv("MYSQL_UNIX_PORT", socket)
    (tmp_path / "archives").mkdir()
    saved(tmp_path, archive([result(99)]), "archives/result_archive_1.xml")
    saved(tmp_path, "workunit,host,result\n1,2,3\n", "an_upload.csv")
    config = (
        "<boinc><config><!-- <db_name>old</db_name> --><db_name> project </db_name><db_host>"
        f"</db_host><db_user>reader</db_user><db_passwd>{PASSWORD.replace('&', '&amp;')}"
        "</db_passwd></config><cmd>a && b</cmd></boinc>"
    )
    saved(tmp_path, config, "config.xml")
    assert len(load(tmp_path).records) == len(ROWS) + 1
    assert "s3cr" not in repr(ingest.discover([str(tmp_path)]))


def test_the_password_may_come_from_the_environment(socket, sql, monkeypatch):
    url = f"mariadb://reader@localhost/project?socket={socket}"
    with pytest.raises(InputError, match=r"Access denied.*VOTESIFT_DB_PASSWORD"):
        load(url)
    monkeypatch.setenv("VOTESIFT_DB_PASSWORD", PASSWORD)
    assert load(url).reading.rows == len(ROWS)


def test_no_failure_shows_the_password(url, sql):
    sql("DROP TABLE result")
    for wrong in (url, f"{url}-absent", url.replace("/project", "/other"), f"{url}&x=1", url[8:]):
        with pytest.raises(InputError) as failure:
            load(wrong)
        assert "s3cr" not in str(failure.value)


@pytest.mark.parametrize(
    ("given", "password", "shown"),
    [
        ("mysql://ann:p@s/s#w?d@db.example:3307/p", "p@s/s#w?d", "mysql://ann@db.example:3307/p"),
        ("mysql+pymysql://ann:a%40b@[::1]/p", "a@b", "mysql://ann@[::1]/p"),
        ("mysql:///p?password=x&user=ann&socket=/s", "x", "mysql://ann@localhost/p?unix_socket=/s"),
    ],
)
def test_urls(given, password, shown):
    (source,) = ingest.discover([given]).sources
    assert (source.database.password, source.name) == (password, shown)
    assert ingest.without_password(given) == shown


def loaded(dump, socket):
    """Load a dump into the test's database, and return its URL."""
    client = [installed("mariadb"), "--no-defaults", f"--socket={socket}", "-uroot", "project"]
    subprocess.run(client, input=gzip.decompress(dump.read_bytes()), check=True)
    return f"mysql://root@localhost/project?unix_socket={socket}"


def test_a_loaded_dump_reads_as_the_dump_does(shared, socket, sql):
    path = shared / "boinc/edge/dump.sql.gz"
    live, dumped = load(loaded(path, socket)), load(path)
    assert live.records.drop("changed").equals(dumped.records.drop("changed"))
    assert live.workunits.drop("changed").equals(dumped.workunits.drop("changed"))
    assert live.hosts.drop("changed").equals(dumped.hosts.drop("changed"))


def test_every_form_and_all_together_give_the_same_verdicts(tmp_path, shared, socket, sql):
    folder = shared / "boinc/quorum2"
    dump = folder / "dump.sql.gz"
    forms = [folder / "archives", folder / "result.tsv.gz", dump, loaded(dump, socket)]
    audits = []
    for number, inputs in enumerate([*([form] for form in forms), forms]):
        out = tmp_path / str(number)
        printed_by(shlex.join(["votesift", "run", *map(str, inputs), "--out", str(out)]))
        counts = json.loads((out / "summary.json").read_text())["ingest"]
        assert counts["rows"] == 13_882 * len(inputs)
        verdicts = dict(pl.read_csv(out / "hosts.csv").select("host", "verdict").iter_rows())
        audits.append((verdicts, counts["votes"]))
    assert audits == [audits[0]] * 5
    assert "colluding" in audits[0][0].values()


def test_the_password_is_in_nothing_that_a_run_prints_or_writes(tmp_path, url, votesift):
    done = votesift("run", url, "--out", "out", "--store", "store")
    refused = votesift("run", url.replace("/project", "/other"), "--out", "out2", status=1)
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    everything = b"".join([*written, f"{done.stdout}{done.stderr}{refused.stderr}".encode()])
    assert b"reader@localhost" in (tmp_path / "out/summary.json").read_bytes()
    assert b"s3cr" not in everything


@pytest.mark.parametrize(
    "given", ["mysql://ann:a@s3cr/et@db", "ann:s3cret@db/p", "db/p?user=ann&password=s3cret"]
)
def test_a_mistyped_url_is_refused_without_its_password(given):
    with pytest.raises(InputError) as failure:
        ingest.discover([given])
    assert "s3cr" not in str(failure.value)
