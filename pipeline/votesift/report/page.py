"""report.html: one file that needs no network. It shows the start of each table, never all."""

import base64
import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from votesift.report import group_charts
from votesift.report.actions import is_boinc_id
from votesift.report.advice import next_steps, store_option
from votesift.report.ballots import answer_notes
from votesift.report.lookup import make_lookup
from votesift.report.periods import HOUR, WEEK
from votesift.report.portraits import Portrait, portray
from votesift.report.spot_checks import course_charts
from votesift.report.summary import GroupSummary, Summary, outvoted_hosts
from votesift.report.templating import render
from votesift.report.vocabulary import speaking_to, spoken_page
from votesift.tables.findings import Findings
from votesift.tables.votes import VoteLog

MOST_ROWS = 250  # of a table
MOST_GROUPS = 60  # with a section of their own
MOST_PORTRAITS = 12  # sections with pictures and examples

_MEMBER_ROWS = 1000  # shared among the groups
_PROJECT_PAGES = {
    "host": "show_host_detail.php?hostid=",
    "workunit": "workunit.php?wuid=",
    "user": "show_user.php?userid=",
    "team": "team_display.php?teamid=",
}


@dataclass(frozen=True)
class Listing:
    """The rows of a table that the page shows."""

    rows: list[dict[str, object]]
    total: int
    filled: frozenset[str]  # the columns with a value in any of those rows

    @classmethod
    def of(cls, frame: pl.DataFrame, most: int = MOST_ROWS) -> Listing:
        shown = frame.head(most)
        filled = frozenset(column.name for column in shown if column.count())
        return cls(shown.to_dicts(), frame.height, filled)


@dataclass(frozen=True)
class _GroupSection:
    group: GroupSummary
    members: Listing
    portrait: Portrait | None


class Tables(NamedTuple):
    """What the CSV files are written from."""

    hosts: pl.DataFrame
    doubted: pl.DataFrame  # with whether each is `repaired`
    wrongs: pl.DataFrame  # of `group_wrongs`
    evidence: pl.DataFrame  # of `telling_votes`


def render_page(
    log: VoteLog, findings: Findings, summary: Summary, tables: Tables, project_url: str | None
) -> str:
    with speaking_to(summary.audience, summary.names):
        return spoken_page(_render(log, findings, summary, tables, project_url))


def _render(
    log: VoteLog, findings: Findings, summary: Summary, tables: Tables, project_url: str | None
) -> str:
    hosts, doubted, wrongs, evidence = tables
    groups = summary.groups[:MOST_GROUPS]
    portraits = portray(
        log, findings, wrongs, [it.id for it in groups[:MOST_PORTRAITS] if it.members]
    )
    members_each = min(MOST_ROWS, _MEMBER_ROWS // max(len(groups), 1))
    sections = [_section(group, hosts, portraits.get(group.id), members_each) for group in groups]

    def address(kind: str, name: str) -> str | None:
        if project_url is None or kind not in _PROJECT_PAGES or not is_boinc_id(name):
            return None
        return f"{project_url.rstrip('/')}/{_PROJECT_PAGES[kind]}{name}"

    faulty = hosts.filter(pl.col("verdict") == "faulty").sort(
        "failure_rate", "lost", descending=True, nulls_last=True, maintain_order=True
    )
    lone_suspects = hosts.filter(pl.col("verdict") == "suspect", pl.col("ring").is_null())
    style, script = render("page/style.css"), render("page/script.js")
    return render(
        "page/page.html",
        summary=summary,
        steps=next_steps(summary),
        store_option=store_option(summary),
        lookup=make_lookup(hosts, doubted, evidence),
        sections=sections,
        anchors={group.id: f"group-{number}" for number, group in enumerate(groups, 1)},
        doubted=Listing.of(doubted.sort("repaired", maintain_order=True)),
        suspects=Listing.of(lone_suspects),
        faulty=Listing.of(faulty),
        outvoted=Listing.of(outvoted_hosts(findings)),
        most_rows=MOST_ROWS,
        charts=group_charts,
        course_charts=course_charts,
        time_span=group_charts.time_span(portraits.values()),
        shortest_period=WEEK if summary.pseudonymised else HOUR,
        address=address,
        answer_notes=answer_notes,
        style=style,
        script=script,
        policy=_security_policy(style, script),
    )


def _section(
    group: GroupSummary, hosts: pl.DataFrame, portrait: Portrait | None, most_members: int
) -> _GroupSection:
    members = hosts.filter(pl.col("ring") == group.id)
    if portrait and portrait.involved["involved"].sum():
        members = members.join(portrait.involved, on="host", how="left", maintain_order="left")
        members = members.sort(
            "verdict", "involved", descending=[False, True], nulls_last=True, maintain_order=True
        )
    return _GroupSection(group, Listing.of(members, most_members), portrait)


def _security_policy(style: Markup, script: Markup) -> str:
    """Allow the page's own style and script, and nothing else."""

    def only(source: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {only(style)}; script-src {only(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
