"""The groups and concerns that the operator has dealt with."""

from datetime import UTC, datetime
from pathlib import Path

import dataframely as dy
import msgspec

from votesift.errors import InputError, SettingsError
from votesift.store import Store, open_store
from votesift.workflow.kept import keep, load, time_column
from votesift.workflow.told import told_under

_TABLE = "acknowledged"


class Acknowledged(dy.Schema):
    """The groups and concerns that raise no alarm."""

    ring = dy.String(primary_key=True)
    note = dy.String()
    time = time_column()
    hosts = dy.List(dy.String(), description="Its members at that time.")


class Acknowledgement(msgspec.Struct, frozen=True):
    """It holds until a host outside `hosts` joins the group, or a ring cheats after `time`."""

    ring: str
    note: str
    time: datetime
    hosts: list[str]


def acknowledge(store: str | Path, ring: str, note: str) -> Acknowledgement:
    """Stop a reported group or concern from raising alarms, until there is more to it."""
    require_note(note)
    ring = ring.upper()
    with open_store(Path(store)) as opened:
        told, _ = told_under(opened, None, {})
        members = {key: hosts for key, hosts in (told or {}).items() if key.isalnum()}
        if ring not in members:
            known = f"It has reported {', '.join(members)}." if members else "It has reported none."
            raise InputError(f"The store {store} has reported no group {ring}. {known}")
        added = Acknowledgement(ring, note, datetime.now(UTC), sorted(members[ring]))
        keep(opened, _TABLE, Acknowledged, (acknowledgements(opened) | {ring: added}).values())
    return added


def withdraw_acknowledgement(store: str | Path, ring: str) -> None:
    """Let a group raise alarms again."""
    with open_store(Path(store)) as opened:
        held = acknowledgements(opened)
        if held.pop(ring.upper(), None) is None:
            raise InputError(f"{ring} is not acknowledged. 'votesift status' lists those that are.")
        keep(opened, _TABLE, Acknowledged, held.values())


def acknowledgements(store: Store) -> dict[str, Acknowledgement]:
    return {it.ring: it for it in load(store, _TABLE, Acknowledgement)}


def require_note(note: str) -> None:
    if not note.strip():
        raise SettingsError("The note is empty. Say what was done, for whoever reads the report.")
