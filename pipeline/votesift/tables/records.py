"""What ingest reads and the store keeps: rows as the log gave them, not yet votes."""

from dataclasses import dataclass

import dataframely as dy


class Records(dy.Schema):
    """One answer, or one replica that gave none. The states are BOINC's codes.

    A null `result` is an unknown one: an empty cell, a table of verdicts alone, or a BOINC client
    that sent no checksum. The empty string is an answer known to be empty: a BOINC result whose
    files all have 0 bytes. That is no vote, whatever the validator made of it.

    BOINC's results give numbers, which AppRecords, AppVersionRecords and PlatformRecords name.
    """

    workunit = dy.String()
    host = dy.String()
    result = dy.String(nullable=True, description="The raw digest or answer.")
    time = dy.Datetime(nullable=True, time_unit="ms", time_zone="UTC")
    user = dy.String(nullable=True)
    team = dy.String(nullable=True)
    app = dy.String(nullable=True, description="A name, or BOINC's appid.")
    app_version = dy.String(nullable=True, description="The release; BOINC writes 1.05 as 105.")
    platform = dy.String(nullable=True, description="A name. BOINC's results give none.")
    result_id = dy.Int64(nullable=True, description="BOINC's result.id; null in plain tables.")
    server_state = dy.Int8(nullable=True)
    outcome = dy.Int8(nullable=True, description="Null where a table does not say: a success.")
    validate_state = dy.Int8(nullable=True, description="Null where no validator is known.")
    changed = dy.Datetime(nullable=True, time_unit="ms", description="In the database's zone.")
    app_version_id = dy.Int64(nullable=True, description="Negative for a volunteer's own build.")
    sent = dy.Datetime(nullable=True, time_unit="ms", time_zone="UTC")
    deadline = dy.Datetime(nullable=True, time_unit="ms", time_zone="UTC")
    cpu_time = dy.Float32(nullable=True, description="In seconds, as the host claims.")
    elapsed_time = dy.Float32(nullable=True, description="In seconds, as the host claims.")
    exit_status = dy.Int32(nullable=True)
    granted_credit = dy.Float64(nullable=True)


class WorkunitRecords(dy.Schema):
    """A row of BOINC's workunit table, or what a plain table says of a workunit.

    The columns from `xml_doc` on have BOINC's names, and are what create_work needs.
    """

    workunit = dy.String()
    name = dy.String(nullable=True)
    canonical_result_id = dy.Int64(nullable=True)
    changed = dy.Datetime(nullable=True, time_unit="ms", description="In the database's zone.")
    app = dy.String(nullable=True, description="A name, or BOINC's appid.")
    hr_class = dy.String(nullable=True, description="Null where any hosts may be partners.")
    quorum = dy.Int32(nullable=True, description="BOINC's min_quorum.")
    estimated_work = dy.Float64(nullable=True, description="BOINC's rsc_fpops_est.")
    xml_doc = dy.String(nullable=True, description="The command line and the input files.")
    result_template_file = dy.String(nullable=True)
    target_nresults = dy.Int32(nullable=True, description="Raised by every dispute.")
    max_error_results = dy.Int32(nullable=True)
    max_total_results = dy.Int32(nullable=True)
    max_success_results = dy.Int32(nullable=True)
    rsc_fpops_bound = dy.Float64(nullable=True)
    rsc_memory_bound = dy.Float64(nullable=True)
    rsc_disk_bound = dy.Float64(nullable=True)
    delay_bound = dy.Int32(nullable=True)
    priority = dy.Int32(nullable=True)
    batch = dy.Int32(nullable=True)


class HostRecords(dy.Schema):
    """What a host says about itself, and whose it is."""

    host = dy.String()
    user = dy.String(nullable=True)
    team = dy.String(nullable=True)
    os = dy.String(nullable=True)
    cpu = dy.String(nullable=True)
    gpu = dy.String(nullable=True)
    platform = dy.String(nullable=True)
    app_version = dy.String(nullable=True)
    merged_into = dy.String(nullable=True, description="The id that this host goes by now.")
    max_results_day = dy.Int64(nullable=True, description="BOINC's quota; -1 is a ban.")
    changed = dy.Datetime(nullable=True, time_unit="ms", time_zone="UTC")
    cpu_vendor = dy.String(nullable=True)
    gpu_driver = dy.String(nullable=True)


class AppRecords(dy.Schema):
    """A row of BOINC's app table."""

    app = dy.String(description="Its id, as in Records and WorkunitRecords.")
    name = dy.String(nullable=True, description="The short name, which create_work takes.")
    homogeneous_redundancy = dy.Int32(nullable=True)
    homogeneous_app_version = dy.Int32(nullable=True)
    target_nresults = dy.Int32(nullable=True, description="Above 1: adaptive replication.")


class AppVersionRecords(dy.Schema):
    """A row of BOINC's app_version table: one release, built for one platform."""

    app_version_id = dy.Int64()
    app = dy.String(nullable=True, description="An id in AppRecords.")
    app_version = dy.String(nullable=True, description="The release, as in Records.")
    platform_id = dy.Int64(nullable=True)
    plan_class = dy.String(nullable=True, description="The variant, such as cuda or avx2.")


class PlatformRecords(dy.Schema):
    """A row of BOINC's platform table."""

    platform_id = dy.Int64()
    name = dy.String(nullable=True, description="Such as x86_64-pc-linux-gnu.")


class RejectedRows(dy.Schema):
    """A row that could not become a record. It still counts as read."""

    place = dy.String(description="Where it stands in its source, such as 'line 12'.")
    reason = dy.String()
    text = dy.String(nullable=True, description="The start of the row.")


@dataclass(frozen=True)
class Batch:
    """A bounded piece of one source."""

    records: dy.DataFrame[Records] | None = None
    workunits: dy.DataFrame[WorkunitRecords] | None = None
    hosts: dy.DataFrame[HostRecords] | None = None
    apps: dy.DataFrame[AppRecords] | None = None
    app_versions: dy.DataFrame[AppVersionRecords] | None = None
    platforms: dy.DataFrame[PlatformRecords] | None = None
    rejected: dy.DataFrame[RejectedRows] | None = None
    bytes_read: int = 0  # of the source as stored, since the batch before
