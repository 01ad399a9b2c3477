"""A run's outcome in Prometheus's text format, for node_exporter's textfile collector."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

from votesift import files
from votesift.workflow.stages import Outcome


def write_metrics(outcome: Outcome, path: Path) -> None:
    """Replace the file in one step, so that the collector never reads half of it."""
    with files.output_file(path) as draft:
        draft.write_bytes("".join(_gauges(outcome)).encode())


def _gauges(outcome: Outcome) -> Iterator[str]:
    summary = outcome.summary
    now = datetime.now(UTC)
    groups = {
        "ring": len(summary.rings),
        "shared_fault": len(summary.shared_faults),
        "suspect": len(summary.suspect_groups),
    }
    yield _gauge("last_success_timestamp_seconds", "When the run finished.", int(now.timestamp()))
    duration = round((now - summary.started).total_seconds(), 3)
    yield _gauge("run_duration_seconds", "How long the run took.", duration)
    if outcome.last_arrival:
        arrival = int(outcome.last_arrival.timestamp())
        yield _gauge("last_new_votes_timestamp_seconds", "When new votes last arrived.", arrival)
    yield _gauge("rows_read", "Rows that the run read.", outcome.intake.rows_read)
    yield _gauge("votes", "Votes audited.", summary.ingest.votes)
    yield _gauges_by(
        "reason", "rows_set_aside", "Rows that are no votes.", summary.ingest.set_aside
    )
    yield _gauges_by("verdict", "hosts", "Hosts audited.", summary.verdicts)
    yield _gauges_by("kind", "groups", "Groups of hosts that go wrong together.", groups)
    yield _gauge(
        "unacknowledged_groups",
        "Rings, shared faults and concerns that nobody has acknowledged.",
        len(outcome.unacknowledged),
    )
    yield _gauge(
        "results_probably_wrong",
        "Accepted results that are probably wrong.",
        summary.results_in_doubt.probably_wrong,
    )


def _gauge(name: str, meaning: str, value: float) -> str:
    return f"{_heading(name, meaning)}votesift_{name} {value}\n"


def _gauges_by(label: str, name: str, meaning: str, values: Mapping[str, int]) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    return _heading(name, meaning) + "".join(
        f'votesift_{name}{{{label}="{key.translate(escapes)}"}} {value}\n'
        for key, value in values.items()
    )


def _heading(name: str, meaning: str) -> str:
    return f"# HELP votesift_{name} {meaning}\n# TYPE votesift_{name} gauge\n"
