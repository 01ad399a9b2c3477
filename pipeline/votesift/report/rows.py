"""The rows of hosts.csv and workunits.csv."""

from collections.abc import Iterable

import dataframely as dy
import polars as pl

from votesift.report.ballots import among
from votesift.report.traits import HOST_TRAITS
from votesift.tables.findings import BAN_STATES, Answers, Findings, HostFindings, WorkunitFindings
from votesift.tables.votes import Hosts, VoteLog, Workunits

PROBABLY = 0.5

_DECIMALS = 6

PROBABLY_WRONG = pl.col("p_wrong").round(_DECIMALS) >= PROBABLY


def _published(schema: type[dy.Schema], names: Iterable[str] | None = None) -> dict[str, dy.Column]:
    columns = schema.columns()
    return {name: columns[name] for name in names or columns if not name.endswith("_ix")}


HOST_COLUMNS = (
    _published(HostFindings)
    | _published(Hosts, HOST_TRAITS)
    | {
        "ban": dy.Enum(
            BAN_STATES,
            nullable=True,
            description="Of an accused host: whether block.sql has it, or why not.",
        )
    }
)
WORKUNIT_COLUMNS = _published(WorkunitFindings) | _published(Workunits, ["name"])
ANSWER_COLUMNS = _published(Answers)


def host_rows(log: VoteLog, findings: Findings, bans: pl.DataFrame) -> pl.DataFrame:
    """Every host with its traits and its row of `decide_bans`, the gravest verdict first."""
    return (
        findings.hosts.join(log.hosts.select("host_ix", *HOST_TRAITS), on="host_ix")
        .join(bans, "host", "left")
        .with_columns(pl.col("p_colluding", "failure_rate").round(_DECIMALS))
        .sort("verdict", "ring", -pl.col("p_colluding"), "host_ix", nulls_last=True)
        .select(*HOST_COLUMNS)
    )


def workunit_rows(log: VoteLog, findings: Findings) -> pl.DataFrame:
    """The accepted results in doubt, worst first, with the names that BOINC knows them by."""
    names = log.workunits.select("workunit_ix", "name").filter(
        pl.col("name").is_not_null(), among("workunit_ix", findings.workunits["workunit_ix"])
    )
    return (
        findings.workunits.join(
            names.collect(), on="workunit_ix", how="left", maintain_order="left"
        )
        .with_columns(pl.col("p_wrong").round(_DECIMALS))
        .select(*WORKUNIT_COLUMNS)
    )


def answer_rows(answers: pl.DataFrame) -> pl.DataFrame:
    """The best answer to every task."""
    return answers.with_columns(pl.col("p_right").round(_DECIMALS)).select(*ANSWER_COLUMNS)
