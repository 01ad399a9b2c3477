"""Records kept from night to night: Parquet files that never change, and a list of them."""

from votesift.store.filing import forget_names
from votesift.store.intake import Intake, add_sources
from votesift.store.manifest import Manifest, StoredSource, read_manifest
from votesift.store.store import Store
from votesift.store.transaction import commit, open_store, read_store, temporary_store, view_store

__all__ = [
    "Intake",
    "Manifest",
    "Store",
    "StoredSource",
    "add_sources",
    "commit",
    "forget_names",
    "open_store",
    "read_manifest",
    "read_store",
    "temporary_store",
    "view_store",
]
