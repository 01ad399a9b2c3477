"""One workunit."""

import polars as pl

from votesift.report import wording
from votesift.report.ballots import answer_notes, every_vote
from votesift.report.explain.parts import Explanation
from votesift.report.layout import document, labelled, paragraph, paragraphs, table
from votesift.report.phrases import sentence, short
from votesift.tables.findings import Findings
from votesift.tables.votes import VoteLog


def explain_workunit(log: VoteLog, findings: Findings, workunit_ix: int) -> Explanation:
    """Every vote of a workunit, and what is thought of its accepted result."""
    only_this = pl.Series([workunit_ix], dtype=pl.UInt32)
    votes = every_vote(log, findings, only_this)
    first = votes.row(0, named=True)
    facts = {"Outcome": wording.outcome(first["accepted_by"], first["p_wrong"])}
    if votes.height == 1:
        facts["Witness"] = "None: its only vote was compared with nothing."
    for doubt in findings.workunits.filter(pl.col("workunit_ix") == workunit_ix).to_dicts():
        facts["Why"] = sentence(doubt["reason"])
        if doubt["ring"] is not None:
            facts["Group"] = doubt["ring"]
        if doubt["likely_host"] is not None:
            quoted = f'"{short(doubt["likely_result"])}". ' if doubt["likely_result"] else ""
            facts["Probably right"] = f"{quoted}The result of host {short(doubt['likely_host'])}."
    name = f" ({short(first['name'], 200)})" if first["name"] else ""
    rows = votes.select(
        "host",
        pl.col("verdict").cast(pl.String).str.replace("_", " "),
        "ring",
        "answer",
        pl.when("accepted").then(pl.lit("yes")).otherwise(pl.lit("no")),
        pl.col("time").dt.to_string("%Y-%m-%d %H:%M"),
        "result",
    ).fill_null("")
    text = document(
        paragraph(f"Workunit {short(first['workunit'], 200)}{name}") + labelled(facts),
        table(
            "Every vote; equal results share a letter",
            ("host", "verdict", "group", "side", "accepted", "time (UTC)", "result"),
            rows.rows(),
        ),
        paragraphs(answer_notes(votes)),
    )
    return Explanation(text, only_this)
