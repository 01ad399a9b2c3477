"""The short answer for a terminal: what was read, what was found, what to do next."""

from pathlib import Path

from votesift.report import wording
from votesift.report.advice import next_steps
from votesift.report.layout import Lines, bullets, document, labelled, paragraph, paragraphs
from votesift.report.phrases import counted, sentence, short, some_of
from votesift.report.summary import GroupSummary, Summary

_MOST_GROUPS = 5
_MOST_NOTES = 12


def plain_answer(summary: Summary, out: Path) -> str:
    """The outcome of a run whose outputs are in `out`, as plain text."""
    notes = wording.notes(summary)
    return document(
        _what_was_read(summary),
        paragraph(wording.headline(summary)) + labelled(wording.overview(summary)),
        bullets("Concerns", map(sentence, summary.concerns)),
        *map(describe_group, summary.groups[:_MOST_GROUPS]),
        _left_out(len(summary.groups) - _MOST_GROUPS, "more group"),
        bullets("Since the last run", _news(summary)),
        bullets("Notes", notes[:_MOST_NOTES] + _left_out(len(notes) - _MOST_NOTES, "more note")),
        bullets("What this log could not have shown", wording.blind_spots(summary)),
        _next(summary),
        [f"Report: {out / 'report.html'}"],
    )


def describe_group(group: GroupSummary) -> Lines:
    """Who is in a group, and what it did."""
    title = f"{short(group.id)} ({wording.KIND_NAMES[group.kind]}): {wording.membership(group)}"
    hosts = {"Hosts": some_of(group.members)} if group.members else {}
    return paragraph(title) + labelled(hosts | wording.facts(group))


def _what_was_read(summary: Summary) -> Lines:
    ingest = summary.ingest
    lines = [f"Read {counted(ingest.rows, 'row')}: {wording.what_was_read(summary)}."]
    if set_aside := sorted(ingest.set_aside.items(), key=lambda item: -item[1]):
        reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in set_aside)
        lines.append(f"Set aside {counted(ingest.rows - ingest.votes, 'row')}: {reasons}.")
    if undecided := ingest.workunits_without_accepted_result:
        lines.append(f"{counted(undecided, 'workunit')} had no accepted result.")
    return paragraphs(lines)


def _news(summary: Summary) -> list[str]:
    if summary.changes is None:
        return []
    news = [change for change in summary.changes if change.status != "unchanged"]
    if not news:
        return ["No group has appeared, changed or gone."]
    lines = [f"{change.ring}: {wording.change_since(change)}" for change in news[:_MOST_GROUPS]]
    return lines + _left_out(len(news) - _MOST_GROUPS, "more change")


def _next(summary: Summary) -> Lines:
    """A command has a line to itself, so that it can be copied."""
    lines = ["Next:"]
    for step in next_steps(summary):
        lines += paragraph(step.text, "  - ") + paragraphs([step.command], " " * 6)
    return lines


def _left_out(number: int, noun: str) -> list[str]:
    return [f"The report has {counted(number, noun)}."] if number > 0 else []
