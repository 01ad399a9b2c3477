import csv
import io
import json
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.logs import in_blocks, load, saved
from votesift.errors import InputError, SettingsError
from votesift.ingest import ReadOptions, read_frame, read_table

CLEAN = "workunit,host,result\n1,007,1e5\n1,7,100000\n2,NA,é\n"
VOTES = [("1", "007", "1e5"), ("1", "7", "100000"), ("2", "NA", "é")]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padded": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "quoted after a space": CLEAN.replace(",007", ', "007"'),
    "title": "Result of each host by workunit\nExported,today\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n1,7", "\n\n  \n,,\n1,7") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": CLEAN.replace("5\n", "5,\n"),
    "crowd-kit": CLEAN.replace("workunit,host,result", "task,worker,label"),
    "letter case": CLEAN.replace("workunit,host,result", "WU ID ,Host_ID,Result"),
    "markdown": "|workunit|host|result|\n|---|---|---|\n|1|007|1e5|\n|1|7|100000|\n|2|NA|é|\n",
    "json lines": '{"task":1,"host":"007","result":1e5}\n\n{"host":7,"task":1,"result":100000}\n'
    '{"task":"2","host":"NA","result":"\\u00e9","more":[]}',
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it(tmp_path, content):
    log = load(saved(tmp_path, content))
    assert log.votes == VOTES
    assert (log.reading.rows, log.reading.notes) == (3, ())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_its_option(tmp_path, encoding):
    path = saved(tmp_path, CLEAN.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        load(path)
    assert load(path, encoding=encoding).votes == VOTES


cell = st.text('ab,"\n;é ', max_size=5).map(lambda text: text.strip() or "c")


@given(
    rows=st.lists(st.lists(cell, min_size=3, max_size=3), min_size=8, max_size=20),
    ragged=st.lists(
        st.lists(cell, min_size=1, max_size=2) | st.lists(cell, min_size=4, max_size=5), max_size=3
    ),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.integers(5, 300),
    random=st.randoms(),
)
def test_what_the_csv_module_wrote_comes_back(
    tmp_path_factory, rows, ragged, quoting, block, random
):
    rows += ragged
    random.shuffle(rows)
    text, places = io.StringIO(), []
    writer = csv.writer(text, quoting=quoting)
    writer.writerow(["workunit", "host", "result"])
    for row in rows:
        if len(row) != 3:
            places.append(f"line {text.getvalue().count(chr(10)) + 1}")
        writer.writerow(row)
    with in_blocks(block):
        log = load(saved(tmp_path_factory.mktemp("csv"), text.getvalue()))
    assert log.votes == [tuple(row) for row in rows if len(row) == 3]
    assert log.rejected["place"].to_list() == places
    assert log.reading.rows == len(rows)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("3,5", "wrong_field_count"),
        ("3,5,a,b", "wrong_field_count"),
        ('3,5,"open', "misplaced_quote"),
        (",5,a", "missing_workunit"),
        ("3,#N/A,a", "missing_host"),
        ("workunit,host,result", "repeated_header"),
    ],
)
@pytest.mark.parametrize("rows_before", [1, 90_000])
def test_a_bad_row_is_counted_and_costs_no_other(tmp_path, row, reason, rows_before):
    log = load(saved(tmp_path, CLEAN + "9,9,result\n" * rows_before + f'{row}\n4,5,\n4,6,5" x\n'))
    assert log.votes[-2:] == [("4", "5", None), ("4", "6", '5" x')]
    assert log.rejected.select("place", "reason").rows() == [(f"line {rows_before + 5}", reason)]
    assert (log.reading.rows, log.reading.rejected) == (rows_before + 6, {reason: 1})


def test_too_many_bad_rows_fail_the_source(tmp_path):
    with pytest.raises(InputError, match=r"20 of 103 rows cannot be read, the first at line 5"):
        load(saved(tmp_path, CLEAN + "1,2\n" * 20 + "1,2,3\n" * 80))


@pytest.mark.parametrize(
    ("header", "remedy"),
    [
        ("workunit,who,result", "--column host=NAME"),
        ("workunit,host,user", "--column result=NAME"),
        ("task,worker,label,answer", "'label' and 'answer' could each be the result"),
        ("workunit,host,host,result", "two columns"),
        ("1,2,3", "--column ROLE=NAME"),
    ],
)
def test_an_unclear_header_names_the_remedy(tmp_path, header, remedy):
    with pytest.raises(InputError, match=remedy):
        load(saved(tmp_path, f"Votes\n{header}\n1,2,3\n"))


def test_options_name_columns(tmp_path):
    path = saved(tmp_path, "Job No:user:verdict:b:time\n1:2:guilty:x|y:never\n")
    columns = ("workunit=job no", "host=user", "result=verdict", "result=b", "time=")
    log = load(path, columns=columns, separator=":")
    assert log.votes == [("1", "2", "guilty|x\\|y")]
    assert log.reading.columns == {"workunit": "Job No", "host": "user", "result": "verdict + b"}
    with pytest.raises(InputError, match="no column 'c'"):
        load(path, columns=(*columns, "app=c"), separator=":")


@pytest.mark.parametrize("wrong", [{"columns": ("x=y",)}, {"encoding": "x"}, {"separator": "::"}])
def test_senseless_options_are_refused(wrong):
    with pytest.raises(SettingsError):
        ReadOptions(**wrong)


@pytest.mark.parametrize(
    ("column", "cells", "states"),
    [
        ("verdict", ["Valid", "invalid", "pending"], [1, 2, 0]),
        ("valid", ["1", "0", ""], [1, 2, 0]),
        ("is_valid", ["TRUE", "false", "yes"], [1, 2, 1]),
        ("validate_state", ["valid", "invalid", "init"], [1, 2, 0]),
        ("status", ["valid", "invalid", "expired"], [1, 2, 0]),
        ("result", ["valid", "invalid", "invalid"], [1, 2, 2]),
    ],
)
def test_a_table_of_verdicts_alone(tmp_path, column, cells, states):
    content = f"workunit,host,{column}\n" + "".join(f"1,h{at},{c}\n" for at, c in enumerate(cells))
    records = load(saved(tmp_path, content)).records
    assert records["validate_state"].to_list() == states
    assert records["result"].count() == 0


def times_of(tmp_path, cells, **options):
    content = "task,host,result,time\n" + "".join(f'1,2,3,"{cell}"\n' for cell in cells)
    log = load(saved(tmp_path, content), **options)
    return log.records["time"].to_list(), log.reading.notes


@pytest.mark.parametrize(
    "cell",
    [
        *("1773495000", "1773495000.0", "1773495000000", "1773495000000000", "1.773495e9"),
        *("2026-03-14 13:30:00", "2026-03-14T13:30:00.000Z", "2026-03-14T15:30+02:00"),
        *("2026-03-14 13:30:00 UTC", "2026/03/14 13:30", "14/03/2026 13:30", "14.03.26 13:30"),
        *("3/14/2026 1:30 PM", "14 Mar 2026 13:30:00", "March 14, 2026, 1:30 pm"),
        *("Sat Mar 14 06:30:00 PDT 2026", "Sat, 14 Mar 2026 08:30:00 -0500"),
        *("46095.5625", "46095,5625", "20260314133000"),
    ],
)
def test_spellings_of_one_moment(tmp_path, cell):
    assert times_of(tmp_path, [cell, ""]) == ([datetime(2026, 3, 14, 13, 30, tzinfo=UTC), None], ())


def test_day_or_month_first_is_never_guessed(tmp_path):
    with pytest.raises(InputError, match=r"01/02/2026.*--date-format"):
        times_of(tmp_path, ["01/02/2026 10:00"])
    first_of_february = datetime(2026, 2, 1, 10, tzinfo=UTC)
    assert times_of(tmp_path, ["01/02/2026 10:00", "13/02/2026"])[0][0] == first_of_february
    assert times_of(tmp_path, ["02/01/2026 10:00", "02/13/2026"])[0][0] == first_of_february
    assert times_of(tmp_path, ["01/02/2026 10:00"], date_format="%d/%m/%Y")[0] == [
        first_of_february
    ]


def test_a_bad_time_keeps_its_vote_and_is_reported(tmp_path):
    times, notes = times_of(tmp_path, ["1773495000", "soon", "2026-03-14"])
    assert [time is None for time in times] == [False, True, False]
    assert "'soon' at line 3" in notes[0]
    with pytest.raises(InputError, match="--column time="):
        times_of(tmp_path, ["soon", "later", "2026-03-14"])


def test_a_toloka_export(tmp_path):
    content = (
        "INPUT:a\tINPUT:b\tOUTPUT:x\tGOLDEN:x\tASSIGNMENT:worker_id\tASSIGNMENT:status\t"
        "ASSIGNMENT:started\n"
        "p\tq\tcat\t\tw1\tAPPROVED\t2021-05-01T10:00:00.123\n\t\t\t\t\t\t\n"
        "p\tq\t\t\tw2\tEXPIRED\t2021-05-01T10:00:00\np\tq\tdog\t\t0\tREJECTED\t\n"
    )
    log = load(saved(tmp_path, content))
    assert log.votes == [("p|q", "w1", "cat"), ("p|q", "w2", None), ("p|q", "0", "dog")]
    assert log.records["outcome"].to_list() == [None, 4, None]
    assert log.records["validate_state"].count() == 0
    assert log.records["time"].count() == 2


@pytest.mark.parametrize("last_row", ["", '"h1", "w4","Approved","","a","b"\n'])
def test_a_mechanical_turk_batch(tmp_path, last_row):
    content = (
        '"HITId","WorkerId","AssignmentStatus","SubmitTime","Answer.a","Answer.b","Approve"\n'
        '"h1","w1","Submitted","Wed Mar 04 10:00:00 PST 2020","x","y"\n'
        '"h1","w2","Rejected","","x"\n"h1","w3","Approved","","",""\n'
    )
    log = load(saved(tmp_path, content + last_row))
    assert log.votes[:4] == [
        ("h1/a", "w1", "x"),
        ("h1/b", "w1", "y"),
        ("h1/a", "w2", "x"),
        ("h1/a", "w3", None),
    ]
    assert log.records["time"][0] == datetime(2020, 3, 4, 18, tzinfo=UTC)
    assert not log.reading.rejected


def test_traits_come_from_any_table_keyed_by_host(tmp_path):
    traits = load(saved(tmp_path, "Host ID;GPU;Owner;colour\n7;RX 5700;ann;red\n"))
    assert traits.hosts.select("host", "gpu", "user").rows() == [("7", "RX 5700", "ann")]
    assert traits.reading.rows == 0
    votes = load(saved(tmp_path, "task,host,result,os\n1,7,a,BSD\n2,7,a,BSD\n"))
    assert votes.hosts.select("host", "os").rows() == [("7", "BSD")]


def test_json_lines_are_exact_and_bad_ones_are_counted(tmp_path):
    rows = [{"task": " a", "host": 2**70, "label": label} for label in (True, {"b": 1, "a": 2}, "")]
    log = load(saved(tmp_path, "\n".join([*map(json.dumps, rows), '{"task": 1', "[]"])))
    assert log.votes == [(" a", str(2**70), label) for label in ("true", '{"a":2,"b":1}', None)]
    assert log.rejected["place"].to_list() == ["line 4", "line 5"]


def test_typed_columns_become_text(tmp_path):
    moment = datetime(2026, 3, 14, 13, 30, tzinfo=UTC)
    frame = pl.DataFrame(
        {"task": [1, 2, 3], "worker": [7.0, 8.5, None], "label": [b"\xff", None, b"a"]}
    ).with_columns(time=pl.lit(moment).dt.convert_time_zone("Asia/Tokyo"))
    frame.write_parquet(tmp_path / "votes[1]")
    log = load(tmp_path / "votes[1]")
    assert log.votes == [("1", "7", "ff"), ("2", "8.5", None)]
    assert log.records["time"].to_list() == [moment] * 2
    assert log.rejected.select("place", "reason").rows() == [("row 3", "missing_host")]
    assert read_frame(frame).records.equals(log.records)


def test_a_pandas_frame():
    frame = pd.DataFrame(
        {"task": pd.Categorical(["a", "b"]), "worker": [1, "w"], "label": [1, None], 0: [{}, {}]}
    )
    records = read_frame(frame).records
    assert records.select("workunit", "host", "result").rows() == [
        ("a", "1", "1"),
        ("b", "w", None),
    ]
    with pytest.raises(InputError, match="The frame: it has no result column"):
        read_frame(frame.drop(columns="label"))


def test_a_table_that_is_not_a_log(tmp_path):
    wanted = {"workunit": ("task",), "result": ("truth",), "right": ()}
    table = read_table(saved(tmp_path, "Checks\nTask;Truth;\n'=1;a;\n007;;\n"), wanted)
    assert table.to_dict(as_series=False) == {"workunit": ["=1", "007"], "result": ["a", None]}
    assert read_table(saved(tmp_path, "task\n1\n\n2\n"), wanted)["workunit"].to_list() == ["1", "2"]
    for content, cause in [("a,b\n", "no column 'workunit'"), ("task,truth\n1\n", "line 2")]:
        with pytest.raises(InputError, match=cause):
            read_table(saved(tmp_path, content), wanted)
    with pytest.raises(InputError, match="cannot be opened"):
        read_table(tmp_path / "absent", wanted)


@pytest.mark.parametrize("null", ["NULL", r"\N"])
def test_an_sql_null_is_no_answer_and_no_owner(tmp_path, null):
    content = f"workunit\thost\tresult\tuser\ttime\n1\tNULL\t{null}\t{null}\t{null}\n"
    log = load(saved(tmp_path, content))
    assert log.records.select("host", "result", "user", "time").rows() == [("NULL", *[None] * 3)]
    assert not log.reading.notes


def test_ids_that_a_spreadsheet_rounded_are_refused(tmp_path):
    assert load(saved(tmp_path, CLEAN + "3,1E+05,1.23457E+15\n")).reading.rows == 4
    with pytest.raises(InputError, match=r"line 5 has the id 1.23457E\+15.*as text"):
        load(saved(tmp_path, CLEAN + "3,1.23457E+15,a\n"))


def test_times_of_mixed_forms_in_one_column(tmp_path):
    cells = ["2026-03-14T13:30:00Z", "2026-03-14T13:30:00.0Z", "2026-03-14T14:30:00+01:00"]
    cells += ["2026-03-14 13:30:00", "1773495000"]
    for first in range(len(cells)):
        times, _ = times_of(tmp_path, cells[first:] + cells[:first])
        assert set(times) == {datetime(2026, 3, 14, 13, 30, tzinfo=UTC)}


@pytest.mark.parametrize(
    "content",
    [
        "workunitid\thostid\tvalidate_state\n1\t7\t1\n1\t0\t2\n",
        "id,workunitid,hostid,validate_state\n1,1,7,1\n2,1,8,2\n",
        "workunitid,hostid,validate_state,xml_doc_out\n1,7,1,\n1,8,2,\n",
        "wu,computer,md5,validate_state\n1,7,a,1\n1,8,,2\n",
        "wu,computer,state,validate_state\n1,7,5,1\n1,8,5,2\n",
    ],
)
def test_boincs_verdicts_are_refused_without_its_outcomes(tmp_path, content):
    with pytest.raises(InputError, match="Export it again with outcome"):
        load(saved(tmp_path, content))


def test_an_outcome_beside_boincs_verdicts_is_boincs_whatever_the_other_names(tmp_path):
    content = "wu,computer,outcome,validate_state\n1,7,1,1\n1,8,3,2\n"
    records = load(saved(tmp_path, content)).records
    assert records.select("outcome", "validate_state").rows() == [(1, 1), (3, 2)]
