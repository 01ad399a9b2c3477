"""Everything that a run leaves in its output folder."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from votesift.aggregate import count_pairs
from votesift.aggregate.result_column import result_flaw
from votesift.report.actions import write_resubmissions, write_scripts
from votesift.report.evidence import EVIDENCE_COLUMNS, group_wrongs, telling_votes
from votesift.report.exports import write_graph, write_pairs
from votesift.report.options import ReportOptions
from votesift.report.page import render_page
from votesift.report.pseudonyms import pseudonymise
from votesift.report.rows import answer_rows, host_rows, workunit_rows
from votesift.report.spreadsheet import write_csv
from votesift.report.summary import Summary, summarise
from votesift.tables.findings import Findings
from votesift.tables.runs import RunInfo
from votesift.tables.votes import VoteLog

MAIN_OUTPUTS = ("hosts.csv", "workunits.csv", "evidence.csv", "summary.json", "report.html")
OTHER_OUTPUTS = (
    *("block.sql", "unblock.sql", "release.sql", "resubmit.csv"),
    *("answers.csv", "pairs.parquet", "graph.graphml"),
)

_DEFAULTS = ReportOptions()


def write_outputs(
    log: VoteLog,
    findings: Findings,
    run: RunInfo,
    folder: Path,
    options: ReportOptions = _DEFAULTS,
    accused_before: Collection[str] = (),
) -> Summary:
    """Write a run's outputs into an empty folder, and return what summary.json holds."""
    flaw = result_flaw(log)  # pseudonyms drop the digests
    if options.pseudonymise:
        log, findings, run = pseudonymise(log, findings, run, options.pseudonymise_key)
    hosts, doubted = host_rows(log, findings), workunit_rows(log, findings)
    write_csv(hosts, folder / "hosts.csv")
    write_csv(doubted, folder / "workunits.csv")
    accused = findings.hosts.filter(verdict="colluding")["host_ix"]
    evidence = telling_votes(log, findings, group_wrongs(log, findings), accused)
    write_csv(evidence.select(*EVIDENCE_COLUMNS), folder / "evidence.csv")
    if findings.answers is not None:
        write_csv(answer_rows(findings.answers), folder / "answers.csv")
    if not options.pseudonymise:
        write_scripts(findings, accused_before, folder)
        if flaw is None:
            write_resubmissions(doubted, folder)
    if options.pairs or options.graph:
        pairs = count_pairs(log)
        if options.pairs:
            write_pairs(log, pairs, folder / "pairs.parquet")
        if options.graph:
            write_graph(findings, pairs, folder / "graph.graphml")

    files = sorted(["report.html", *(path.name for path in folder.iterdir())])
    summary = summarise(log, findings, run, flaw, files=files, pseudonymised=options.pseudonymise)
    (folder / "summary.json").write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    project_url = None if options.pseudonymise else options.project_url
    page = render_page(log, findings, summary, hosts, doubted, project_url)
    (folder / "report.html").write_text(page, "utf-8")
    return summary
