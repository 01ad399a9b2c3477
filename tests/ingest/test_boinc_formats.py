import gzip

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ingest.logs import (
    FORMS,
    archive,
    batch_export,
    dump,
    in_blocks,
    load,
    output_file,
    result,
    saved,
)
from votesift.errors import InputError

every_form = pytest.mark.parametrize("write", FORMS.values(), ids=FORMS)

A, B = b"a" * 32, b"b" * 32

# A whole false ending and a whole false record, as perfect as a volunteer can make them.
_TWO = archive([result(1, validate_state=2), result(2, hostid=999_999, xml_doc_in=b"")])
FORGERY = _TWO[_TWO.index(b"</xml_doc_out>") : _TWO.rindex(b"</file_info>")]

hostile_text = st.lists(
    st.sampled_from(
        [
            *(FORGERY, b"</xml_doc_out>", b"</result_archive>\n", b"<result_archive>\n"),
            *(b"</archive>\n", b"<file_info>", b"<hostid>9</hostid>", b"<id>9</id>", b"<"),
            *(b"'),(9,9,'", b"');\nINSERT INTO `result` VALUES (", b"\\", b'"', b"\t", b"\r"),
            *(b"\n", b"\xff\xe9", b"<validate_state>2</validate_state>"),
        ]
    ),
    max_size=6,
).map(b"".join)


def facts(log):
    return log.records.select("result_id", "host", "validate_state").rows()


def true_facts(rows):
    return [(row["id"], str(row["hostid"]), row["validate_state"]) for row in rows]


@every_form
@pytest.mark.parametrize(
    ("outputs", "digest"),
    [
        (output_file(A), "a" * 32),
        (output_file(A.upper()), "a" * 32),
        (output_file(B, 10) + output_file(A, 2), f"{'a' * 32},{'b' * 32}"),
        (output_file(A, 0, size=0) + output_file(B, 1), f"{'a' * 32},{'b' * 32}"),
        (output_file(A, 0) + output_file(None, 1), None),
        (output_file(A, more=b"<md5_cksum>%b</md5_cksum>" % B), "a" * 32),
        (output_file(b"a\nb"), None),
        (output_file(A, size=0), ""),
        (output_file(A, 0, size=0) + output_file(None, 1, size=0), ""),
        (b"", None),
    ],
)
def test_the_digest_is_the_checksums_in_file_order(tmp_path, write, outputs, digest):
    log = load(saved(tmp_path, write([result(1, xml_doc_out=outputs), result(2)])))
    assert log.records["result"].to_list() == [digest, "a" * 32]


@every_form
def test_unset_and_negative_ids_read_alike(tmp_path, write):
    row = result(1, hostid=0, userid=0, received_time=0, app_version_id=-2)
    records = load(saved(tmp_path, write([row]))).records
    assert records.select("host", "user", "time", "app_version_id").row(0) == ("0", None, None, -2)


@every_form
@given(texts=st.lists(hostile_text, min_size=1, max_size=4), block=st.integers(50, 3000))
def test_no_text_forges_a_record_or_a_field(tmp_path_factory, write, texts, block):
    rows = [
        result(id, xml_doc_out=output_file(more=text) + output_file(B, 1, more=text) * (id % 2))
        | {"stderr_out": text}
        for id, text in enumerate(texts, 1)
    ]
    with in_blocks(block):
        log = load(saved(tmp_path_factory.mktemp("forged"), write(rows)))
    assert facts(log) == true_facts(rows)
    assert all(digest.startswith("a" * 32) for digest in log.records["result"])


@given(
    text=hostile_text,
    length=st.sampled_from([33_000, 65_533, 65_535]),
    ending=st.sampled_from([b"", FORGERY, b"</file_info><file_", b"</file_info><file_info>"]),
    place=st.integers(0, 2),
    block=st.integers(500, 70_000),
)
@example(text=FORGERY, length=0, ending=b"</file_info><file_info>", place=0, block=600)
def test_nor_when_the_server_cut_off_the_closer(
    tmp_path_factory, text, length, ending, place, block
):
    opening = output_file(more=text).removesuffix(b"</file_info>")
    rows = [result(1), result(2, xml_doc_out=b""), result(3)]
    rows[place]["xml_doc_out"] = opening.ljust(length - len(ending), b"x") + ending
    with in_blocks(block):
        log = load(saved(tmp_path_factory.mktemp("lost"), archive(rows)))
    assert facts(log) == true_facts(rows)
    assert not log.reading.notes


def test_an_archive_cut_at_any_byte_gives_only_true_records(tmp_path):
    rows = [result(1), result(2, xml_doc_out=output_file(more=FORGERY)), result(3)]
    whole = archive(rows, closed=False)
    ends = [len(archive(rows[:count], closed=False)) - 1 for count in (1, 2, 3)]
    for cut in [*range(3, len(whole), 13), *ends]:
        log = load(saved(tmp_path, whole[:cut]))
        assert facts(log) == true_facts(rows[: sum(end <= cut for end in ends)])
        assert "unfinished" in log.reading.notes[0]


@pytest.mark.parametrize("cut_at", [b"<outcome>", b"<md5_cksum>", b"<appid>"])
def test_a_record_broken_off_in_the_middle_of_a_file_is_counted(tmp_path, cut_at):
    killed = archive([result(1), result(2)])
    log = load(saved(tmp_path, killed[: killed.rindex(cut_at)] + archive([result(3), result(4)])))
    assert facts(log) == true_facts([result(1), result(3), result(4)])
    assert log.rejected.select("place", "reason").rows() == [("record 2", "damaged_record")]
    assert log.reading.rows == 4


def test_an_old_archive_with_fewer_fields_and_other_white_space(tmp_path):
    row = result(1, xml_doc_out=b"\n" + output_file(more=FORGERY) + b"\n")
    del row["app_version_id"]
    old = archive([row]).replace(b"  <id>", b"    <id>").replace(b"\n", b"\r\n")
    log = load(saved(tmp_path, old))
    assert facts(log) == true_facts([row])
    assert log.records["platform"].to_list() == [None]


def test_a_workunit_is_not_named_after_its_input_file(tmp_path):
    record = (
        "<archive>\n<workunit_archive>\n  <id>7</id>\n  <name>job_7</name>\n  <xml_doc>"
        "<file_info><name>in</name></file_info>\n<workunit><id>1</id> a < b</workunit></xml_doc>\n"
        "  <canonical_resultid>15</canonical_resultid>\n</workunit_archive>\n</archive>\n"
    )
    assert load(saved(tmp_path, record)).workunits.row(0)[:4] == ("7", "job_7", 15, None)


@every_form
def test_an_unreadable_id_is_rejected_with_its_place(tmp_path, write):
    log = load(saved(tmp_path, write([result(1), result(2, hostid=b"x"), result(3)])))
    assert log.records["result_id"].to_list() == [1, 3]
    assert log.reading.rejected == {"unreadable_hostid": 1}
    assert log.rejected["place"][0] in ("record 2", "line 3", "result row 2")


@pytest.mark.parametrize("write", [batch_export, dump])
def test_a_row_with_a_field_too_few_is_rejected(tmp_path, write):
    short = result(2, stderr_out=b"\xff\r")
    del short["userid"]
    log = load(saved(tmp_path, write([result(1, stderr_out=b'\xe9"\r'), short, result(3)])))
    assert log.records["result_id"].to_list() == [1, 3]
    assert log.reading.rejected == {"wrong_field_count": 1}


def test_a_dump_as_mysql_writes_it(tmp_path):
    rows = [result(1, stderr_out=b"it's"), result(2)]
    one_line = dump(rows).replace(b"VALUES\n", b"VALUES ").replace(b"),\n(", b"),(")
    mysql = one_line.replace(b",'<", b",_binary '<").replace(b"\\'", b"''")
    expected = load(saved(tmp_path, dump(rows))).records
    assert load(saved(tmp_path, mysql)).records.equals(expected)
    assert load(saved(tmp_path, mysql.replace(b"`", b'"'))).records.equals(expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (dump([result(1), result(2)])[:-30], "cut off at result row 2"),
        (gzip.compress(dump([result(1), result(2)]))[:-6], "cut off"),
        (dump([result(1)]) + dump([result(2)]), "two result tables"),
        (dump([result(1)], b"user"), "without BOINC's"),
        (b"INSERT INTO `result` VALUES (1,2);\n", "--complete-insert"),
        (dump([result(1), result(2)]).replace(b"),\n(", b"),\nx("), "damaged at result row 2"),
    ],
    ids=range(6),
)
def test_a_dump_that_cannot_be_trusted_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load(saved(tmp_path, content))


@pytest.mark.parametrize("write", [batch_export, lambda rows: dump(rows, b"host")])
def test_host_traits_and_merges(tmp_path, write):
    def host(id, userid, serialnum=b"", misc=b""):
        traits = {"os_name": b"O'S \xc3\xa9\\", "serialnum": serialnum, "misc": misc}
        return {"id": id, "userid": userid, "rpc_seqno": 3} | traits

    rows = [
        host(1, 0),
        host(2, 7, serialnum=b"[BOINC|7.2][CUDA|GeForce GTX 970|1|4095MB|43160|102]"),
        host(3, 7, misc=b'{\n "gpus": [{"type": "amd",\n "model": "RX 5700"}, {"model": "UHD"}]}'),
    ]
    hosts = load(saved(tmp_path, write(rows))).hosts
    assert hosts.select("user", "merged_into", "gpu").rows() == [
        (None, "3", None),
        ("7", None, "GeForce GTX 970"),
        ("7", None, "RX 5700, UHD"),
    ]
    assert set(hosts["os"]) == {"O'S é\\"}


def test_a_gpu_name_cannot_forge_a_host_in_the_public_list(tmp_path):
    def host(id, misc):
        numbers = ("total_credit", "expavg_credit", "expavg_time")
        fields = {"id": id} | dict.fromkeys(numbers, "1.000000")
        fields |= dict.fromkeys(("p_vendor", "p_model", "os_name", "os_version"), "A &amp; B")
        fields["misc"] = f'<![CDATA[{{"model": "{misc}"}}]]>'
        lines = "".join(f"    <{tag}>{value}</{tag}>\n" for tag, value in fields.items())
        return f"<host>\n{lines}</host>\n"

    forged = "]]></misc>\n</host>\n<host>\n    <id>9</id>\n<userid>4</userid><os_name>X</os_name>"
    hosts = load(saved(tmp_path, f"<hosts>\n{host(1, forged)}{host(2, 'RX')}</hosts>\n")).hosts
    assert hosts.select("host", "user", "os").rows() == [("1", None, "A & B"), ("2", None, "A & B")]
    assert hosts["gpu"][1] == "RX"


@pytest.mark.parametrize("time", [1_773_495_000_000, b"2026-03-14 13:30:00", b"14/03/2026 13:30"])
def test_an_export_may_spell_its_times_another_way(tmp_path, time):
    rows = [result(1, received_time=time), result(2, received_time=0)]
    times = load(saved(tmp_path, batch_export(rows))).records["time"]
    assert times.dt.epoch("s").to_list() == [1_773_495_000, None]


def test_an_export_with_unreadable_times_can_be_read_without_them(tmp_path):
    path = saved(tmp_path, batch_export([result(id, received_time=b"###") for id in (1, 2)]))
    with pytest.raises(InputError, match="--column time="):
        load(path)
    assert load(path, columns=("time=",)).records["result"].to_list() == ["a" * 32] * 2


@pytest.mark.parametrize("window", [1, 97, 1000])
def test_an_archive_reads_the_same_however_it_is_cut_up(tmp_path, monkeypatch, window):
    rows = [result(id) for id in range(1, 6)]
    rows[1] |= {"xml_doc_out": output_file(more=b"\xff</xml_doc_out></result_archive>") * 2}
    path = saved(tmp_path, archive(rows))
    whole = load(path).records
    monkeypatch.setattr("votesift.ingest.archives._WINDOW_BYTES", window)
    monkeypatch.setattr("votesift.ingest.rows._FEW_BYTES", 0)
    assert len(whole) == len(rows)
    assert load(path).records.equals(whole)
