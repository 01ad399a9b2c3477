"""Appeals that the operator has upheld."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import dataframely as dy
import msgspec

from votesift import files
from votesift.aggregate import find_merges
from votesift.errors import InputError
from votesift.report.actions import is_boinc_id, write_script
from votesift.store import Store, open_store
from votesift.workflow.acknowledgements import require_note
from votesift.workflow.kept import keep, load, time_column

_TABLE = "appeals"


class Appeals(dy.Schema):
    """The hosts that stay out of block.sql."""

    host = dy.String(primary_key=True)
    note = dy.String()
    time = time_column()


class Appeal(msgspec.Struct, frozen=True):
    host: str
    note: str
    time: datetime


def clear_host(
    store: str | Path, host: str, note: str, out: str | Path | None = None
) -> Path | None:
    """Record an upheld appeal. Returns the SQL file that releases a host with a BOINC id."""
    require_note(note)
    with open_store(Path(store)) as opened:
        merges = find_merges(opened.host_records())
        accused = opened.table("accused")
        host = merges.get(host, host)
        if accused is None or host not in accused["host"].replace(merges):
            raise InputError(
                f"No run on this store has accused a host {host[:60]!r}. Check the id."
            )
        held = appeals(opened, merges) | {host: Appeal(host, note, datetime.now(UTC))}
        keep(opened, _TABLE, Appeals, held.values())
        if not is_boinc_id(host):
            return None
        script = Path(out or f"release-{host}.sql")
        with files.output_file(script) as draft:
            write_script(draft, "release.sql", [host])
    return script


def withdraw_clearance(store: str | Path, host: str) -> None:
    with open_store(Path(store)) as opened:
        merges = find_merges(opened.host_records())
        held = appeals(opened, merges)
        if held.pop(merges.get(host, host), None) is None:
            raise InputError(
                f"Host {host[:60]!r} is not cleared. 'votesift status' lists those that are."
            )
        keep(opened, _TABLE, Appeals, held.values())


def appeals(store: Store, merges: Mapping[str, str]) -> dict[str, Appeal]:
    """By the id that each host goes by now."""
    return {merges.get(it.host, it.host): it for it in load(store, _TABLE, Appeal)}
