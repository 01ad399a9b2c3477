"""Writing files whole or not at all, and never over a file that votesift did not write.

A hidden ledger in each output folder holds the checksums of what was written there. A file that
is not in it, or that has been edited since, is the user's.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from votesift.errors import OutputError, VotesiftError

_STAGING = ".votesift-staging-"

Ledger = dict[str, list[str]]  # a path within the folder -> the checksums that it may have


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def flush(path: Path) -> None:
    """Make a file's content, or a folder's list of names, outlast a power cut."""
    if os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def explaining_failures(place: Path, kind: type[VotesiftError]) -> Iterator[None]:
    """Turn a full disk or a lack of permission into an error that names the place."""
    try:
        yield
    except VotesiftError:
        raise
    except Exception as error:
        # polars reports a failed write as an error of its own, with the system's words in it.
        if not isinstance(error, OSError) and "(os error " not in str(error):
            raise
        raise kind(
            f"Cannot write to {place}: {error}. Check its free space and its permissions."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which then takes the place of whatever is at `path`."""
    with _staging(path.parent) as staging:
        yield staging / path.name
        flush(staging / path.name)
        (staging / path.name).replace(path)
        flush(path.parent)


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Give a path to write to, which then becomes `path`, unless that is a file of the user's."""
    refuse_foreign(path.parent, "files", [path.name])
    with explaining_failures(path, OutputError), _staging(path.parent) as staging:
        yield staging / path.name
        _publish(staging, path.parent, "files", remove_stale=False)


@contextmanager
def output_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Give an empty folder to fill, whose files then appear in `folder`.

    They replace all that was last written there as the same `kind`, such as "report".
    """
    refuse_foreign(folder, kind, [])
    folder = folder.resolve()
    beside = folder if folder.exists() else folder.parent
    with explaining_failures(folder, OutputError), _staging(beside) as staging:
        yield staging
        _publish(staging, folder, kind, remove_stale=True)


def written_files(folder: Path, kind: str) -> set[Path]:
    """The files in a folder that votesift wrote as `kind`, edited since or not."""
    return {folder / name for name in _read_ledger(folder, kind)}


def refuse_foreign(folder: Path, kind: str, names: Iterable[str]) -> None:
    """Raise unless the named files can be written without destroying anything of the user's."""
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file, and a folder is needed. Choose another place.")
    ledger = _read_ledger(folder, kind)
    for name in names:
        if os.path.lexists(folder / name) and not _is_ours(folder, name, ledger):
            why = "has been edited" if name in ledger else "was not written by this command"
            raise OutputError(
                f"{folder / name} {why}, so votesift will not replace it. "
                "Move it away, or write somewhere else."
            )


def _is_ours(folder: Path, name: str, ledger: Ledger) -> bool:
    path = folder / name
    return name in ledger and path.is_file() and checksum(path) in ledger[name]


def _ledger_path(folder: Path, kind: str) -> Path:
    return folder / f".votesift-{kind}"


def _read_ledger(folder: Path, kind: str) -> Ledger:
    try:
        return msgspec.json.decode(_ledger_path(folder, kind).read_bytes(), type=Ledger)
    except FileNotFoundError, msgspec.DecodeError:
        return {}


def _write_ledger(folder: Path, kind: str, ledger: Ledger) -> None:
    with replacing(_ledger_path(folder, kind)) as draft:
        draft.write_bytes(msgspec.json.encode(ledger))


def _publish(staging: Path, folder: Path, kind: str, *, remove_stale: bool) -> None:
    paths = sorted(path for path in staging.rglob("*") if path.is_file())
    new = {path.relative_to(staging).as_posix(): [checksum(path)] for path in paths}
    for path in paths:
        flush(path)
    if not folder.exists():
        _write_ledger(staging, kind, new)
        staging.rename(folder)
        return

    refuse_foreign(folder, kind, new)
    old = _read_ledger(folder, kind)
    outgoing = [name for name in old if remove_stale and _is_ours(folder, name, old)]
    # Killed halfway, this leaves only files that the ledger knows, and never two runs' files mixed.
    _write_ledger(folder, kind, {name: old.get(name, []) + new.get(name, []) for name in old | new})
    for number, name in enumerate(reversed(outgoing)):
        (folder / name).rename(staging.parent / str(number))
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    _write_ledger(folder, kind, new if remove_stale else old | new)


@contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    """An empty folder on the file system of `parent`. Its lock shows that its owner is alive."""
    parent.mkdir(parents=True, exist_ok=True)
    for leftover in parent.glob(f"{_STAGING}*"):
        with suppress(OSError), FileLock(leftover / "lock", blocking=False):
            shutil.rmtree(leftover)
    with (
        tempfile.TemporaryDirectory(prefix=_STAGING, dir=parent) as name,
        FileLock(Path(name, "lock")),
    ):
        staging = Path(name, "new")
        staging.mkdir()
        yield staging
