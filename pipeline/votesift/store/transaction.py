"""Opening a store, and changing it in one step or not at all.

Files never change once written. A commit gives the new ones their names, replaces the manifest,
and only then deletes the old ones. Whatever a crash leaves beside the manifest is swept away.
"""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from votesift import files
from votesift.errors import StoreError
from votesift.store.manifest import FORMAT, Manifest, read_manifest, write_manifest
from votesift.store.migration import migrate
from votesift.store.parts import SCHEMAS, Disk
from votesift.store.store import Store

_LOCK = ".votesift-lock"
_OUR_NAME = re.compile(r"(.+-)?[0-9a-f]{32}(\.parquet(\.pending)?)?")


def view_store(root: Path) -> Store:
    """The store as last committed, to read only."""
    return Store(Disk(root.resolve(), durable=True), read_manifest(root))


def read_store[Answer](root: Path, read: Callable[[Store], Answer]) -> Answer:
    """Read without the lock, and again if a commit took files away in the meantime."""
    while True:
        view = view_store(root)
        try:
            return read(view)
        except StoreError, FileNotFoundError:
            if read_manifest(root) == view.manifest:
                raise


@contextmanager
def open_store(root: Path, *, create: bool = False) -> Iterator[Store]:
    """Lock a store, and commit the changes made to it if the block ends without an error."""
    if create and _is_vacant(root):
        root.mkdir(parents=True, exist_ok=True)
    else:
        read_manifest(root)  # before a lock file is left in a folder that is not ours
    with _locked(root):
        if _is_vacant(root):
            write_manifest(root, Manifest())
        store = view_store(root)
        store.disk.verify(list(store.manifest.files()), thorough=False)
        # A reader may still be using these, so they outlive the commit that replaces them.
        spared = {cached.folder for cached in store.manifest.caches.values()}
        _sweep(root, store.manifest, spared)
        try:
            if store.manifest.votesift_store < FORMAT:
                migrate(store)
            yield store
            commit(store)
        finally:
            _sweep(root, read_manifest(root), spared)


@contextmanager
def temporary_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory(prefix="votesift-") as folder:
        yield Store(Disk(Path(folder).resolve(), durable=False), Manifest())


def _is_vacant(root: Path) -> bool:
    if not root.is_dir():
        return not root.exists()
    names = (path.name for path in root.iterdir())
    return all(name.startswith(".votesift-") or name == "lost+found" for name in names)


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    lock = FileLock(root / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise StoreError(
            f"The store {root} is in use: another votesift run has locked it. "
            "Try again when that run has finished."
        ) from None
    try:
        yield
    finally:
        lock.release()


def commit(store: Store) -> None:
    """Make the changes so far last, whatever becomes of the rest."""
    disk = store.disk
    with disk.writing():
        for file in store.manifest.files():
            if (path := disk.locate(file)) != disk.root / file.path:
                path.rename(disk.root / file.path)
        for folder in _folders(disk.root):
            files.flush(folder)
        write_manifest(disk.root, store.manifest)


def _sweep(root: Path, manifest: Manifest, spared: set[str]) -> None:
    wanted = {file.path for file in manifest.files()}
    wanted |= spared | {cached.folder for cached in manifest.caches.values()}
    for folder in _folders(root):
        for path in folder.iterdir():
            if f"{folder.name}/{path.name}" in wanted or not _OUR_NAME.fullmatch(path.name):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _folders(root: Path) -> list[Path]:
    return [root / name for name in (*SCHEMAS, "tables", "cache") if (root / name).is_dir()]
