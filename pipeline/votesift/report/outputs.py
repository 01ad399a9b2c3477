"""Everything that a run leaves in its output folder."""

from pathlib import Path

import msgspec
import polars as pl

from votesift.aggregate import count_pairs
from votesift.aggregate.result_column import result_flaw
from votesift.report.actions import decide_bans, write_scripts
from votesift.report.ballots import among
from votesift.report.evidence import EVIDENCE_COLUMNS, group_wrongs, telling_votes
from votesift.report.exports import write_graph, write_pairs
from votesift.report.options import ReportOptions
from votesift.report.page import Tables, render_page
from votesift.report.pseudonyms import pseudonymise
from votesift.report.rows import PROBABLY_WRONG, answer_rows, host_rows, workunit_rows
from votesift.report.spreadsheet import write_csv
from votesift.report.summary import Summary, summarise
from votesift.report.vocabulary import audience_of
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
    to_resubmit: pl.DataFrame | None = None,
) -> Summary:
    """Write a run's outputs into an empty folder, and return what summary.json holds.

    `to_resubmit` has a store's open repairs. By default they are this run's wrong results.
    """
    flaw, audience = result_flaw(log), audience_of(run, findings.assessment)  # lost to pseudonyms
    if options.pseudonymise:
        log, findings, run = pseudonymise(log, findings, run, options.pseudonymise_key)
    bans = decide_bans(findings, run.bans, block_all=options.block_all)
    hosts, doubted = host_rows(log, findings, bans), workunit_rows(log, findings)
    write_csv(hosts, folder / "hosts.csv")
    write_csv(doubted, folder / "workunits.csv")
    wrongs = group_wrongs(log, findings)
    named = findings.hosts.remove(pl.col("verdict").is_in(["honest", "unknown"]))
    evidence = telling_votes(log, findings, wrongs, named["host_ix"])
    against_accused = evidence.filter(among("host", named.filter(verdict="colluding")["host"]))
    write_csv(against_accused.select(*EVIDENCE_COLUMNS), folder / "evidence.csv")
    if findings.answers is not None:
        write_csv(answer_rows(findings.answers), folder / "answers.csv")
    if not options.pseudonymise:
        if audience == "boinc":
            write_scripts(bans, run.bans.released, folder)
        due = doubted.filter(PROBABLY_WRONG) if to_resubmit is None else to_resubmit
        if len(due) and flaw is None:
            write_csv(due.select("workunit", "name", "p_wrong", "ring"), folder / "resubmit.csv")
    if options.pairs or options.graph:
        pairs = count_pairs(log)
        if options.pairs:
            write_pairs(log, pairs, folder / "pairs.parquet")
        if options.graph:
            write_graph(findings, pairs, folder / "graph.graphml")

    files = sorted(["report.html", *(path.name for path in folder.iterdir())])
    summary = summarise(
        log,
        findings,
        run,
        flaw,
        files=files,
        pseudonymised=options.pseudonymise,
        audience=audience,
        bans=bans,
    )
    (folder / "summary.json").write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    project_url = None if options.pseudonymise else options.project_url
    repaired = pl.lit(False)
    if (
        to_resubmit is not None
        and run.repairs
        and run.repairs.repaired
        and not options.pseudonymise
    ):
        repaired = PROBABLY_WRONG & ~among("workunit", to_resubmit["workunit"])
    doubted = doubted.with_columns(repaired=repaired)
    page = render_page(
        log, findings, summary, Tables(hosts, doubted, wrongs, evidence), project_url
    )
    (folder / "report.html").write_text(page, "utf-8")
    return summary
