"""Finding files, unpacking them, and standing up to bad ones."""

import bz2
import gzip
import io
import lzma
import os
import random
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.logs import FORMS, archive, load, result, saved
from votesift import files, ingest
from votesift.errors import InputError
from votesift.ingest import limits

TABLE = b"workunit,host,result\n1,2,a\n1,3,a\n"


def zipped(*members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as zip_file:
        for number, member in enumerate(members):
            zip_file.writestr(f"member{number}", member)
    return packed.getvalue()


def in_two_gzips(data):
    return gzip.compress(data[:999]) + gzip.compress(data[999:]) + b"\0" * 9


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, in_two_gzips, bz2.compress, lzma.compress, zipped]
)
def test_compression_is_seen_from_the_content_and_progress_adds_up(tmp_path, pack):
    path = saved(tmp_path, pack(archive([result(id) for id in range(1, 1201)])))
    batches = []
    ingest.read(ingest.discover([str(path)]).sources[0], ingest.ReadOptions(), batches.append)
    assert sum(len(batch.records) for batch in batches if batch.records is not None) == 1200
    assert sum(batch.bytes_read for batch in batches) == path.stat().st_size


def test_a_zip_that_is_still_being_written(tmp_path):
    packed = zipped(archive([result(id) for id in range(1, 500)]))
    log = load(saved(tmp_path, packed[: len(packed) // 2]))
    assert 100 < len(log.records) < 400
    assert "unfinished" in log.reading.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(TABLE)[:-9], "cut off"),
        (gzip.compress(TABLE)[:-8] + b"12345678", "damaged"),
        (zipped(TABLE, TABLE), "Unpack it"),
        (b"7z\xbc\xaf....", "7-Zip"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"<html></html>", "XML or HTML"),
        (bytes(range(256)), "binary data"),
        (b"2026-03-02 04:58:30.0020 UTC  Starting validator\n", "log of a BOINC daemon"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"votes.csv: .*{cause}"):
        load(saved(tmp_path, content, "votes.csv"))
    with pytest.raises(InputError, match=f"votes.csv: .*{cause}"):
        load(tmp_path)


@pytest.mark.parametrize("write", [*FORMS.values(), lambda rows: TABLE + rows[0]["stderr_out"]])
def test_an_overlong_record_is_refused(tmp_path, write):
    rows = [result(1, stderr_out=b"x" * (limits.RECORD_BYTES + 1)), result(2)]
    with pytest.raises(InputError, match="limit of 4 MiB"):
        load(saved(tmp_path, write(rows)))


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_decompression_bomb_is_refused(tmp_path, pack):
    with pytest.raises(InputError, match="limit of 300 times"):
        load(saved(tmp_path, pack(TABLE + b"\n" * (limits.EXPANSION_FREE_BYTES + limits.MIB))))


def test_a_folder_gives_its_logs_and_a_note_on_the_rest(tmp_path):
    (tmp_path / "day").mkdir()
    (tmp_path / "store").mkdir()
    logs = [saved(tmp_path, TABLE, "day/b"), saved(tmp_path, b"", "wu_archive_1.xml.gz")]
    saved(tmp_path, "1 2 name\n", "result_index_1.xml")
    saved(tmp_path, "workunit,result\n1,a\n", "truth.csv")
    saved(tmp_path, b"Our logs look like this:\n" + TABLE, "README")
    saved(tmp_path, '{"votesift_store": 1}', "store/manifest.json")
    saved(tmp_path, TABLE, "store/part")
    (tmp_path / "day/loop").symlink_to(tmp_path)
    with files.output_file(tmp_path / "set_aside.csv") as draft:
        draft.write_bytes(TABLE)

    found = ingest.discover([str(tmp_path), str(logs[0]), str(tmp_path / "result_index_1.xml")])
    assert [source.path for source in found.sources] == logs
    assert found.notes[0].endswith(": set_aside.csv, truth.csv, README, store.")


@pytest.mark.parametrize(
    "content",
    [b"job_ref,host,result,user\n", b"workunit,who,result\n", TABLE.decode().encode("utf-16")],
)
def test_what_looks_like_a_log_is_never_passed_over(tmp_path, content):
    saved(tmp_path, TABLE, "good.csv")
    saved(tmp_path, content, "odd.csv")
    with pytest.raises(InputError, match=r"odd\.csv"):
        ingest.discover([str(tmp_path)])


def test_nothing_to_read(tmp_path):
    with pytest.raises(ingest.NoLogsError):
        ingest.discover([str(tmp_path)])
    with pytest.raises(InputError, match="absent does not exist"):
        ingest.discover([str(tmp_path / "absent")])


def test_a_pipe_is_read_once():
    reading_end, writing_end = os.pipe()
    os.write(writing_end, gzip.compress(TABLE))
    os.close(writing_end)
    assert len(load(f"/dev/fd/{reading_end}").records) == 2
    os.close(reading_end)


_ROWS = [result(id) for id in range(1, 9)]
SEEDS = {name: write(_ROWS) for name, write in FORMS.items()} | {
    "csv": b"task,host,result,valid,time\n" + b'1,2,"a\nb",yes,14/03/2026 10:00\n' * 9,
    "json": b'{"task": 1, "host": "2", "result": [1.5], "time": 1780000000}\n' * 9,
    "hosts": b"<hosts>\n" + b"<host><id>1</id><os_name>A</os_name></host>\n" * 9 + b"</hosts>",
    "zip": zipped(TABLE),
}


def mutated(data, seed):
    chance, data = random.Random(seed), bytearray(data)
    for _ in range(chance.randint(1, 6)):
        at, origin = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        noise = bytes(chance.choices(b"\0\t\n\r \"'(),;<>\\/09e-\xff", k=chance.randint(0, 3)))
        removed = chance.choice([0, 1, 5, 50, 500])
        data[at : at + removed] = chance.choice([noise, data[origin : origin + 40]])
    return bytes(data)


@pytest.mark.parametrize("form", SEEDS)
@given(seed=st.integers(0, 2**32))
def test_a_damaged_file_is_refused_or_has_every_row_counted(tmp_path_factory, form, seed):
    path = saved(tmp_path_factory.mktemp("fuzz"), mutated(SEEDS[form], seed))
    with suppress(InputError):
        log = load(path)
        assert log.reading.rows == len(log.records) + len(log.rejected)
        assert sum(log.reading.rejected.values()) == len(log.rejected)
        assert not log.records["host"].has_nulls()
