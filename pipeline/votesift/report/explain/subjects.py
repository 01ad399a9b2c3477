"""Finding what an id names. In BOINC, most host ids are workunit ids too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

import polars as pl

from votesift.aggregate.pages import questions_of
from votesift.errors import InputError, SettingsError
from votesift.report.explain.groups import explain_group
from votesift.report.explain.hosts import explain_host, explain_pair
from votesift.report.explain.parts import Explanation
from votesift.report.explain.volunteer import explain_to_volunteer
from votesift.report.explain.workunits import explain_workunit
from votesift.report.layout import document, paragraphs
from votesift.report.phrases import short, some_of
from votesift.report.scope import unusual_settings
from votesift.report.vocabulary import audience_of, speaking_to
from votesift.tables.findings import Findings
from votesift.tables.runs import RunInfo
from votesift.tables.votes import VoteLog

Kind = Literal["host", "ring", "workunit"]

_KINDS: tuple[Kind, ...] = get_args(Kind)


def explain(
    log: VoteLog,
    findings: Findings,
    run: RunInfo,
    ids: Sequence[str],
    kind: Kind | None = None,
    *,
    for_volunteer: bool = False,
) -> Explanation:
    """Explain two hosts, or one host, group or workunit.

    An id that names several things is taken for the first of those, unless `kind` says otherwise.
    """
    caveat = unusual_settings(run.settings, run.store)
    try:
        names = log.hosts.filter(pl.col("host").str.contains(" "))["host"]
        with speaking_to(audience_of(run, findings.assessment), [*ids, *names]):
            if for_volunteer:
                return explain_to_volunteer(
                    log, findings, _find(log, findings, ids[0], ["host"])["host"]
                )
            explanation = _explain(log, findings, run, ids, kind)
    except InputError as unknown:
        raise InputError(f"{unknown} {caveat or ''}".rstrip()) from None
    return replace(explanation, text=document(paragraphs([caveat]), [explanation.text]))


def _explain(
    log: VoteLog, findings: Findings, run: RunInfo, ids: Sequence[str], kind: Kind | None
) -> Explanation:
    if len(ids) != 1:
        if len(ids) != 2 or ids[0] == ids[1] or kind not in (None, "host"):
            raise SettingsError("Give one id, or the ids of two different hosts.")
        first, second = (_find(log, findings, name, ["host"])["host"] for name in ids)
        return explain_pair(log, findings, first, second)

    found = _find(log, findings, ids[0], _KINDS if kind is None else [kind])
    taken, *others = found
    match taken:
        case "host":
            explanation = explain_host(log, findings, found[taken])
        case "ring":
            explanation = explain_group(log, findings, run, ids[0])
        case "workunit":
            explanation = explain_workunit(log, findings, found[taken])
    also = (
        f"{short(ids[0])} also names a {other}. For that, add --as {other}." for other in others
    )
    return replace(explanation, text=document(paragraphs(also), [explanation.text]))


def _find(log: VoteLog, findings: Findings, name: str, kinds: Sequence[Kind]) -> dict[Kind, int]:
    """The row that the name has, for each of these kinds that knows it."""
    rings = [group.id for group in findings.assessment.groups]
    rows: dict[Kind, int | None] = {
        "host": log.hosts["host"].index_of(name),
        "ring": rings.index(name) if name in rings else None,
        "workunit": _find_workunit(log, name) if "workunit" in kinds else None,
    }
    found = {kind: row for kind in kinds if (row := rows[kind]) is not None}
    if found:
        return found
    if "workunit" in kinds and len(asked := questions_of(log, pl.Series([name]))):
        questions = some_of(asked["workunit"].sort().to_list())
        raise InputError(f"Each question is explained by itself. Give one of {questions}.")
    groups = f" The groups are {some_of(rings)}." if rings and "ring" in kinds else ""
    raise InputError(
        f"The last run knows no {' or '.join(kinds)} called '{short(name, 200)}'. Ids are text, "
        f"spelled as in the log (007 is not 7), and pseudonyms cannot be looked up.{groups}"
    )


def _find_workunit(log: VoteLog, name: str) -> int | None:
    """By its id or, failing that, by BOINC's name for it."""
    by_id = pl.col("workunit") == name
    matches = log.workunits.filter(by_id | (pl.col("name") == name)).collect()
    return matches.sort(~by_id, "workunit_ix")["workunit_ix"][0] if matches.height else None
