"""What is said of a group from night to night, and of the way to all repaired."""

from votesift.report.phrases import counted, listed, period, short, some_of
from votesift.report.summary import Summary
from votesift.tables.runs import Change, Concern, Repairs, Standing

_STATUSES = {
    "outside": "outside this selection",
    "active_again": "active again since it was acknowledged",
    "reclassified": "now of another kind",
}


def standing_of(standing: Standing) -> str:
    if standing.noted is None:
        return f"New since {standing.first_reported:%Y-%m-%d}, and not acknowledged."
    note = f'on {standing.noted:%Y-%m-%d}: "{short(standing.note or "", 600)}"'
    if standing.state == "acknowledged":
        return f"Acknowledged {note}"
    since = {
        "grown": f"Grown by {counted(len(standing.joined), 'host')} ({some_of(standing.joined)})",
        "active_again": "Has returned wrong results again",
        "reclassified": f"Has changed its kind, from {listed(standing.formerly)},",
    }
    return f"{since[standing.state]} since it was acknowledged {note}"


def developments(summary: Summary) -> dict[str, str]:
    """By group: what has overtaken the operator's note."""
    overtaken = (it for it in summary.standings if it.state not in ("new", "acknowledged"))
    return {it.ring: standing_of(it) for it in overtaken}


def outside(summary: Summary) -> str | None:
    """The groups that the store knows from other votes."""

    def named(it: Standing) -> str:
        known = (
            counted(len(it.hosts), "host") if it.hosts else None,
            period(it.active_from, it.active_until),
            "acknowledged" if it.state == "acknowledged" else "not acknowledged",
        )
        return f"{it.ring} ({', '.join(filter(None, known))})"

    groups = [named(it) for it in summary.standings if it.outside]
    return (
        f"The store also knows {listed(groups)}, from other votes or settings." if groups else None
    )


def concern(it: Concern) -> str:
    held = "" if it.acknowledged is None else f' Acknowledged: "{short(it.acknowledged, 600)}"'
    return f"{it.id}: {short(it.text, 1000)}{held}"


def change_since(change: Change) -> str:
    """How a group differs from the run before."""
    status = _STATUSES.get(change.status, change.status)
    moves = [
        f"{counted(len(hosts), 'host')} {verb} ({some_of(hosts)})"
        for verb, hosts in (("joined", change.joined), ("left", change.left))
        if hosts
    ]
    if change.status in ("new", "gone") or not moves:
        return status
    return f"{status}: {listed(moves)}"


def changes(summary: Summary) -> list[str]:
    """A line for each group that differs from the run before."""
    if summary.changes is None:
        return []
    differing = (it for it in summary.changes if it.status not in ("unchanged", "outside"))
    if lines := [f"{it.ring}: {change_since(it)}" for it in differing]:
        return lines
    if waiting := [
        it.ring for it in summary.standings if it.kind != "suspect" and it.state != "acknowledged"
    ]:
        return [f"Nothing further. Still not acknowledged: {some_of(waiting)}."]
    return ["No group has appeared, changed or gone."]


def repairs(progress: Repairs) -> str:
    waiting = f"; {progress.waiting:,} wait for their copies" if progress.waiting else ""
    return f"{progress.repaired:,} of {progress.due:,} repaired{waiting}."
