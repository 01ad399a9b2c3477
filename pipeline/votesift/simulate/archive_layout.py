"""BOINC's rows as text. Archives are field for field as sched/db_purge.cpp of 8.3 prints them."""

import string
from collections.abc import Iterator

import polars as pl

_RESULT = """\
<result_archive>
  <id>{id}</id>
  <create_time>{created}</create_time>
  <workunitid>{workunit}</workunitid>
  <server_state>5</server_state>
  <outcome>{outcome}</outcome>
  <client_state>{client_state}</client_state>
  <hostid>{host}</hostid>
  <userid>{user}</userid>
  <report_deadline>{deadline}</report_deadline>
  <sent_time>{sent}</sent_time>
  <received_time>{received}</received_time>
  <name>{name}</name>
  <cpu_time>{cpu_time}</cpu_time>
  <xml_doc_in><file_info>
        <name>{name}_r{random}_0</name>
        <generated_locally/>
        <upload_when_present/>
        <max_nbytes>5000000</max_nbytes>
        <url>http://boinc.example.org/sim_cgi/file_upload_handler</url>
    </file_info>
    <result>
        <file_ref>
            <file_name>{name}_r{random}_0</file_name>
            <open_name>out</open_name>
        </file_ref>
    </result></xml_doc_in>
  <xml_doc_out>{upload}</xml_doc_out>
  <stderr_out>{stderr}</stderr_out>
  <batch>0</batch>
  <file_delete_state>2</file_delete_state>
  <validate_state>{validate_state}</validate_state>
  <claimed_credit>0.000000000000000e+00</claimed_credit>
  <granted_credit>{credit}</granted_credit>
  <opaque>0.000000</opaque>
  <random>{random}</random>
  <app_version_num>{app_version_num}</app_version_num>
  <app_version_id>{app_version_id}</app_version_id>
  <appid>{appid}</appid>
  <exit_status>{exit_status}</exit_status>
  <teamid>0</teamid>
  <priority>0</priority>
  <mod_time>{mod_time}</mod_time>
</result_archive>
"""

_UPLOAD = """\
<file_info><name>{name}_r{random}_0</name>
    <nbytes>4096.000000</nbytes>
    <max_nbytes>5000000.000000</max_nbytes>
    <md5_cksum>{md5}</md5_cksum>
    <upload_url>http://boinc.example.org/sim_cgi/file_upload_handler</upload_url></file_info>"""

_WORKUNIT = """\
<workunit_archive>
  <id>{id}</id>
  <create_time>{created}</create_time>
  <appid>{appid}</appid>
  <name>{name}</name>
  <xml_doc><workunit>
<command_line>
--part {id}
</command_line>
</workunit></xml_doc>
  <batch>0</batch>
  <rsc_fpops_est>{estimated_work}</rsc_fpops_est>
  <rsc_fpops_bound>1.000000000000000e+15</rsc_fpops_bound>
  <rsc_memory_bound>5.000000000000000e+08</rsc_memory_bound>
  <rsc_disk_bound>1.000000000000000e+09</rsc_disk_bound>
  <need_validate>0</need_validate>
  <canonical_resultid>{canonical}</canonical_resultid>
  <canonical_credit>{credit}</canonical_credit>
  <transition_time>2147483647</transition_time>
  <delay_bound>{delay_bound}</delay_bound>
  <error_mask>{error_mask}</error_mask>
  <file_delete_state>2</file_delete_state>
  <assimilate_state>2</assimilate_state>
  <hr_class>{hr_class}</hr_class>
  <opaque>0.000000</opaque>
  <min_quorum>{quorum}</min_quorum>
  <target_nresults>{answers}</target_nresults>
  <max_error_results>3</max_error_results>
  <max_total_results>{most_results}</max_total_results>
  <max_success_results>{most_answers}</max_success_results>
  <result_template_file>templates/sim_out</result_template_file>
  <priority>0</priority>
  <mod_time>{mod_time}</mod_time>
</workunit_archive>
"""

_STDERR = (
    "&#10;&lt;core_client_version>8.2.4&lt;/core_client_version>&#10;&lt;![CDATA[&#10;"
    "&lt;stderr_txt>&#10;{}&#10;&#10;&lt;/stderr_txt>&#10;]]&gt;&#10;"
)
_ZERO = "0.000000000000000e+00"
_BY_OUTCOME = pl.DataFrame(
    [
        (1, 5, 0, _STDERR.format("called boinc_finish(0)")),
        (3, 3, 193, _STDERR.format("SIGSEGV: segmentation violation")),
        (4, 0, 0, ""),
    ],
    schema=["outcome", "client_state", "exit_status", "stderr"],
    orient="row",
)
_ROWS_AT_ONCE = 5_000
_MOD_TIME = pl.from_epoch("changed").dt.to_string("%Y-%m-%d %H:%M:%S")


def result_archive(results: pl.DataFrame) -> Iterator[bytes]:
    fields = _result_fields(results).with_columns(_scientific(results["cpu_time"]))
    return _archive(fields, _RESULT)


def result_export(results: pl.DataFrame) -> pl.DataFrame:
    return _result_fields(results).select(
        *("id", "appid", "app_version_num", "app_version_id", "outcome", "exit_status"),
        *("validate_state", "cpu_time", "elapsed_time"),
        workunitid="workunit",
        hostid="host",
        userid="user",
        server_state=5,
        sent_time="sent",
        received_time="received",
        report_deadline="deadline",
        granted_credit=pl.col("credit").cast(pl.Float64),
        xml_doc_out=pl.col("upload").str.replace_all("\n", r"\n"),
    )


def workunit_export(workunits: pl.DataFrame) -> pl.DataFrame:
    return workunits.select(
        *("id", "appid", "name", "hr_class", "delay_bound", "error_mask"),
        canonical_resultid="canonical",
        min_quorum="quorum",
        rsc_fpops_est="estimated_work",
    )


def workunit_archive(workunits: pl.DataFrame) -> Iterator[bytes]:
    fields = workunits.with_columns(
        _scientific(workunits["estimated_work"]),
        credit=_credit(pl.col("canonical") > 0),
        most_results=pl.col("most_answers") + 6,
        mod_time=_MOD_TIME,
    )
    return _archive(fields, _WORKUNIT)


def index(rows: pl.DataFrame, purged: int) -> Iterator[bytes]:
    return _text(rows.with_columns(purged=purged), "{id}     {purged}    {name}\n")


def _result_fields(results: pl.DataFrame) -> pl.DataFrame:
    return results.join(_BY_OUTCOME, on="outcome", maintain_order="left").with_columns(
        upload=_fill(_UPLOAD).fill_null(""),
        credit=_credit(pl.col("validate_state") == 1),
        app_version_num=pl.when(pl.col("received") > 0).then("app_version").otherwise(pl.lit("0")),
        mod_time=_MOD_TIME,
    )


def _scientific(numbers: pl.Series) -> pl.Series:
    distinct = numbers.unique()
    return numbers.replace_strict(distinct, [f"{number:.15e}" for number in distinct])


def _credit(granted: pl.Expr) -> pl.Expr:
    return pl.when(granted).then(pl.lit("2.314814814814815e+01")).otherwise(pl.lit(_ZERO))


def _archive(rows: pl.DataFrame, template: str) -> Iterator[bytes]:
    yield b"<archive>\n"
    yield from _text(rows, template)
    yield b"</archive>\n"


def _text(rows: pl.DataFrame, template: str) -> Iterator[bytes]:
    text = _fill(template).str.join().cast(pl.Binary)
    for piece in rows.iter_slices(_ROWS_AT_ONCE):
        yield piece.select(text).item()


def _fill(template: str) -> pl.Expr:
    """The template with each {name} replaced by that column."""
    parts = []
    for literal, column, _, _ in string.Formatter().parse(template):
        parts += [pl.lit(literal), pl.col(column)] if column else [pl.lit(literal)]
    return pl.concat_str(parts)
