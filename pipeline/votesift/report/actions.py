"""Proposed bans. They are written down for the operator, and never applied."""

import re
from collections.abc import Collection
from pathlib import Path

import polars as pl

from votesift.report.templating import render
from votesift.tables.findings import Findings
from votesift.tables.runs import Bans

BOINC_ID = r"[1-9][0-9]{0,17}"
MOST_INNOCENTS = 0.1  # expected among the hosts of block.sql

_IDS_A_LINE = 10


def is_boinc_id(text: str) -> bool:
    """Whether BOINC would spell an id like this. SQL would take `007` and `7abc` for host 7."""
    return re.fullmatch(BOINC_ID, text) is not None


def decide_bans(findings: Findings, known: Bans, *, block_all: bool) -> pl.DataFrame:
    """Each accused `host`, with one of BAN_STATES as its `ban`. The surest are proposed first."""
    withheld = [it.id for it in findings.assessment.groups if it.ban_withheld and not block_all]
    accused = findings.hosts.filter(verdict="colluding").select("host", "p_colluding", "ring")
    outside = pl.DataFrame(
        list(known.outside.items()), {"host": pl.String, "p_colluding": pl.Float64}, orient="row"
    )
    spared = pl.col("host").replace_strict(known.spared, default=None, return_dtype=pl.String)
    risk = pl.when(pl.col("ban").is_null()).then(1 - pl.col("p_colluding")).cum_sum()
    affordable = pl.when(pl.lit(block_all) | (risk < MOST_INNOCENTS)).then(pl.lit("proposed"))
    return (
        pl.concat([accused, outside], how="diagonal")
        .sort("p_colluding", "host", descending=[True, False])
        .with_columns(
            ban=pl.coalesce(
                spared, pl.when(pl.col("ring").is_in(withheld)).then(pl.lit("withheld"))
            )
        )
        .select("host", ban=pl.coalesce("ban", affordable, pl.lit("too_doubtful")))
    )


def write_scripts(bans: pl.DataFrame, released: Collection[str], folder: Path) -> None:
    """`bans` is the table of `decide_bans`."""
    proposed = bans.filter(ban="proposed")["host"].to_list()
    for name, hosts in (
        ("block.sql", proposed),
        ("unblock.sql", proposed),
        ("release.sql", released),
    ):
        write_script(folder / name, name, hosts)


def write_script(path: Path, template: str, hosts: Collection[str]) -> None:
    """Nothing is written unless a host has one of BOINC's ids."""
    ids = sorted(int(host) for host in hosts if is_boinc_id(host))
    if not ids:
        return
    # Nothing but integers reaches the scripts, not even in a comment.
    id_lines = ",\n    ".join(
        ", ".join(map(str, ids[first : first + _IDS_A_LINE]))
        for first in range(0, len(ids), _IDS_A_LINE)
    )
    left_out = len(hosts) - len(ids)
    script = render(f"sql/{template}", id_lines=id_lines, hosts=len(ids), left_out=left_out)
    path.write_text(f"{script}\n", "utf-8")
