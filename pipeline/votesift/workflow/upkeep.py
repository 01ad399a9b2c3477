"""Looking at a store, and taking out what should not have gone in."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from votesift.audit.repairs import count_repairs
from votesift.errors import InputError
from votesift.store import Store, StoredSource, forget_names, open_store, read_store
from votesift.tables.runs import Repairs, RunRecord
from votesift.workflow.acknowledgements import Acknowledgement, acknowledgements
from votesift.workflow.appeals import Appeal, appeals
from votesift.workflow.ledger import read_ledger


class Status(msgspec.Struct, frozen=True):
    """A store as last committed."""

    format: int
    rows: int
    files: int  # without the cache, like `bytes`
    bytes: int
    last_arrival: datetime | None
    sources: list[StoredSource]
    runs: list[RunRecord]
    acknowledged: list[Acknowledgement]
    cleared: list[Appeal]
    repairs: Repairs | None


def status(store: str | Path, *, verify: bool = False) -> Status:
    """Describe a store, also while a run has it locked. `verify` checks every file's checksum."""
    return read_store(Path(store), lambda view: _status_of(view, verify))


def _status_of(view: Store, verify: bool) -> Status:
    manifest = view.manifest
    stored = list(manifest.files())
    view.disk.verify(stored, thorough=verify)
    return Status(
        format=manifest.votesift_store,
        rows=manifest.rows(),
        files=len(stored),
        bytes=sum(file.size for file in stored),
        last_arrival=manifest.last_arrival,
        sources=list(manifest.sources.values()),
        runs=manifest.runs,
        acknowledged=list(acknowledgements(view).values()),
        cleared=list(appeals(view, {}).values()),
        repairs=count_repairs(read_ledger(view)),
    )


class Forgotten(list[StoredSource]):
    """The sources that were removed. Those `kept` stay, as another name brought them too."""

    kept: list[StoredSource]


def forget(store: str | Path, names: Sequence[str]) -> Forgotten:
    """Remove the rows that only these names have brought."""
    with open_store(Path(store)) as opened:
        manifest = opened.manifest
        known = {
            name for it in manifest.sources.values() for name in it.names
        } | manifest.seen.keys()
        chosen = set()
        for name in names:
            if not (spellings := known & {name, str(Path(name).resolve())}):
                raise InputError(
                    f"The store has no source {name}. 'votesift status --all' lists its sources."
                )
            chosen |= spellings
        removed, kept = forget_names(opened, chosen)
    forgotten = Forgotten(removed)
    forgotten.kept = kept
    return forgotten
