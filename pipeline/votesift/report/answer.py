"""The short answer for a terminal: what was read, what was found, what to do next."""

from collections.abc import Iterable
from pathlib import Path

from votesift.report import wording
from votesift.report.advice import next_steps
from votesift.report.layout import Lines, bullets, document, labelled, paragraph, paragraphs
from votesift.report.phrases import counted, short, some_of
from votesift.report.summary import GroupSummary, Summary
from votesift.report.vocabulary import speaking_to
from votesift.tables.runs import Standing

_MOST_GROUPS = 5
_MOST_NOTES = 12


def plain_answer(summary: Summary, out: Path) -> str:
    """The outcome of a run whose outputs are in `out`, as plain text."""
    with speaking_to(summary.audience, summary.names):
        return document(
            _what_was_read(summary),
            paragraph(wording.headline(summary)) + labelled(wording.overview(summary)),
            bullets(
                "Concerns", _first(map(wording.concern, summary.concerns), _MOST_NOTES, "concern")
            ),
            bullets("Since the last run", _first(wording.changes(summary), _MOST_GROUPS, "change")),
            *(describe_group(it, summary.standing(it.id)) for it in summary.groups[:_MOST_GROUPS]),
            _left_out(len(summary.groups) - _MOST_GROUPS, "group"),
            bullets("Notes", _first(wording.notes(summary), _MOST_NOTES, "note")),
            bullets("What this log could not have shown", wording.blind_spots(summary)),
            bullets("Prevention", map(wording.prevention, summary.prevention)),
            _next(summary),
            [f"Report: {out / 'report.html'}"],
        )


def describe_group(group: GroupSummary, standing: Standing | None = None) -> Lines:
    """Who is in a group, and what it did."""
    title = f"{short(group.id)} ({wording.KIND_NAMES[group.kind]}): {wording.membership(group)}"
    hosts = {"Hosts": some_of(group.members)} if group.members else {}
    return paragraph(title) + labelled(hosts | wording.facts(group, standing))


def _what_was_read(summary: Summary) -> Lines:
    ingest = summary.ingest
    lines = [f"Read {counted(ingest.rows, 'row')}: {wording.what_was_read(summary)}."]
    if set_aside := sorted(ingest.set_aside.items(), key=lambda item: -item[1]):
        reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in set_aside)
        lines.append(f"Set aside {counted(ingest.rows - ingest.votes, 'row')}: {reasons}.")
    if undecided := ingest.workunits_without_accepted_result:
        lines.append(f"{counted(undecided, 'workunit')} had no accepted result.")
    return paragraphs(lines)


def _next(summary: Summary) -> Lines:
    """A command has a line to itself, so that it can be copied."""
    lines = []
    for step in next_steps(summary):
        lines += paragraph(step.text, "  - ") + [f"      {step.command}"] * bool(step.command)
    return ["Next:", *lines] if lines else []


def _first(lines: Iterable[str], most: int, noun: str) -> list[str]:
    lines = list(lines)
    return lines[:most] + _left_out(len(lines) - most, noun)


def _left_out(number: int, noun: str) -> list[str]:
    return [f"The report has {counted(number, f'more {noun}')}."] if number > 0 else []
