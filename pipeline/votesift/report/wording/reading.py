"""What is said of the log that was read."""

from votesift.aggregate import REASONS
from votesift.report.phrases import chance, counted, share, short
from votesift.report.summary import Summary

_RECURRING = (
    "The same answers recur across workunits, so wrong answers match by chance. Agreement was "
    "weighed against that."
)


def what_was_read(summary: Summary) -> str:
    ingest = summary.ingest
    return (
        f"{counted(ingest.votes, 'vote')} by {counted(ingest.hosts, 'host')} "
        f"on {counted(ingest.workunits, 'workunit')}"
    )


def notes(summary: Summary) -> list[str]:
    """The remarks of the run, and those on its sources that it does not repeat."""
    said = "\n".join(summary.notes)
    of_sources = [
        note if source.name in note else f"{source.name}: {note}"
        for source in summary.sources
        for note in source.reading.notes
        if note not in said
    ]
    return [*summary.notes, *([_RECURRING] if summary.answers_recur else []), *of_sources]


def outcome(accepted_by: str | None, p_wrong: float | None) -> str:
    """How a workunit ended."""
    if accepted_by is None:
        return "No result was accepted."
    doubt = "is not in doubt" if p_wrong is None else f"is {chance(p_wrong)} likely to be wrong"
    return f"The {accepted_by}'s choice {doubt}."


def settings(summary: Summary) -> dict[str, str]:
    """The settings that have a value, by name."""
    chosen = summary.settings | {"method": summary.method, "threshold": summary.threshold}
    return {
        name.replace("_", " "): short(str(value), 200)
        for name, value in chosen.items()
        if value not in (None, [])
    }


def set_aside(reason: str) -> str:
    """Why rows are not votes."""
    words = short(reason, 200).replace("_", " ")
    return f"{words} ({REASONS[reason]})" if reason in REASONS else words


def selection(summary: Summary) -> str | None:
    """Which part of the log was audited, if not all of it."""
    ingest = summary.ingest
    if ingest.is_whole:
        return None
    parts = [
        ingest.app and f'of app "{short(ingest.app)}"',
        ingest.since and f"from {ingest.since:%Y-%m-%d %H:%M}",
        ingest.until and f"before {ingest.until:%Y-%m-%d %H:%M}",
    ]
    which = " ".join(str(it) for it in parts if it) or "that were selected"
    return f"Only the votes {which} were audited, {share(ingest.votes, ingest.rows)} of the rows."
