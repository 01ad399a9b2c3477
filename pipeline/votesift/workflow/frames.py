"""Auditing a data frame in memory."""

from collections import Counter
from dataclasses import dataclass

import polars as pl
lazy import pandas as pd

from votesift.aggregate import Selection, derive_votes
from votesift.ingest import ReadOptions, read_frame
from votesift.tables.findings import Assessment, DetectSettings
from votesift.tables.records import Records
from votesift.tables.votes import IngestCounts
lazy from votesift.detect import detect

_READ, _SELECT, _DETECT = ReadOptions(), Selection(), DetectSettings()
_GROUP_COLUMNS = {
    "ring": pl.String,
    "kind": pl.String,
    "cause": pl.String,
    "size": pl.UInt32,
    "wrong_results": pl.UInt32,
    "evidence": pl.Float64,
}


@dataclass(frozen=True)
class FrameFindings:
    """Findings as polars frames. Every id is text, whatever its type was."""

    hosts: pl.DataFrame  # every host: host, verdict, ring, p_colluding...
    workunits: pl.DataFrame  # accepted results in doubt, worst first: workunit, p_wrong, reason...
    groups: pl.DataFrame  # rings, suspect groups and shared faults: ring, kind, cause, size...
    counts: IngestCounts
    assessment: Assessment
    answers: pl.DataFrame | None  # where there are few possible: workunit, result, p_right


def audit_frame(
    frame: pl.DataFrame | pd.DataFrame,
    *,
    read_options: ReadOptions = _READ,
    selection: Selection = _SELECT,
    detection: DetectSettings = _DETECT,
) -> FrameFindings:
    """Audit votes with the columns `workunit, host, result`, or `task, worker, label`.

    Nothing is written to disk. Raises InputError if a column is missing or there is no vote.
    """
    batch = read_frame(frame, read_options)
    records = Records.create_empty() if batch.records is None else batch.records
    rejected = Counter(() if batch.rejected is None else batch.rejected["reason"])
    workunits, hosts = (None if it is None else it.lazy() for it in (batch.workunits, batch.hosts))
    log = derive_votes(records.lazy(), workunits, hosts, rejected=rejected, selection=selection)
    findings = detect(log, detection)
    groups = [
        (group.id, group.kind, group.cause, group.size, group.wrong_results, group.evidence)
        for group in findings.assessment.groups
    ]
    return FrameFindings(
        hosts=findings.hosts.drop("host_ix"),
        workunits=findings.workunits.drop("workunit_ix"),
        groups=pl.DataFrame(groups, _GROUP_COLUMNS, orient="row"),
        counts=log.counts,
        assessment=findings.assessment,
        answers=None if findings.answers is None else findings.answers.drop("workunit_ix"),
    )
