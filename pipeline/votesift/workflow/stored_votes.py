"""The votes of a store: from its cache, or derived from its records and cached."""

from concurrent.futures import Executor
from contextlib import nullcontext

from votesift import fingerprint
from votesift.aggregate import Names, Selection, derive_votes, load_votes
from votesift.aggregate.derive import ROWS_IN_MEMORY
from votesift.store import Store
from votesift.store.store import cache_key
from votesift.tables.votes import VoteLog
from votesift.workflow.progress import Progress


def votes_key(store: Store, selection: Selection) -> str:
    return cache_key(fingerprint.of_package(), store.records_key(), selection)


def selected_votes(
    store: Store, selection: Selection, cluster: Executor | None, progress: Progress
) -> VoteLog:
    """Raises StoreError if a file that the votes come from is damaged."""
    store.verify()
    key = votes_key(store, selection)
    if folder := store.cached("votes", key):
        return load_votes(folder)
    progress("Counting votes")
    fits = sum(part.rows for part in store.parts("records")) <= ROWS_IN_MEMORY
    in_memory = fits and not store.disk.durable
    with nullcontext() if in_memory else store.caching("votes", key) as folder:
        return derive_votes(
            store.scan("records"),
            store.scan("workunits"),
            store.scan("hosts"),
            names=Names(store.scan("apps"), store.scan("app_versions"), store.scan("platforms")),
            rejected=store.rejected(),
            sources=[source.name for source in store.manifest.sources.values()],
            selection=selection,
            folder=folder,
            executor=cluster,
            batches=None if store.disk.durable else store.drain("records"),
        )
