"""The one file that says what a store holds. Replacing it is what commits a change."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from votesift import files
from votesift.errors import StoreError
from votesift.tables.runs import RunRecord
from votesift.tables.sources import Reading

FORMAT = 2
MANIFEST = "manifest.json"

Table = Literal["records", "workunits", "hosts", "apps", "app_versions", "platforms", "rejected"]
Stamp = tuple[int, int, int, int]  # a file's inode, size, and times of writing and of any change


class StoredFile(msgspec.Struct, frozen=True):
    path: str  # within the store
    size: int
    checksum: str | None  # SHA-256; None in a temporary store


class Part(StoredFile, frozen=True):
    """Some rows of a table."""

    table: Table
    rows: int
    answers: int  # the records in which a host returned something
    sources: frozenset[int]
    span: tuple[int, int] | None = None  # of its records' Unix times; None if any answer has none
    workunits: tuple[str, str] | None = None  # its lowest and highest id, as `id_order` spells them


class SmallTable(StoredFile, frozen=True):
    evidence: bool  # whether findings depend on it


class Cached(msgspec.Struct, frozen=True):
    """A folder of derived files, good for as long as the same key is asked for."""

    key: str
    folder: str
    files: tuple[StoredFile, ...]


class Content(msgspec.Struct, frozen=True):
    """What a source held when it was read."""

    size: int
    opening: str  # a checksum of its first bytes, which finds relatives under other names
    checksum: str


class StoredSource(msgspec.Struct, frozen=True):
    """A file, a stream or a database. Its rows carry its id in their `source` column."""

    id: int
    name: str
    read_at: datetime
    options: dict[str, Any]  # the read options that were not at their defaults
    reading: Reading
    contents: tuple[Content, ...]  # the last is what was read; none for a database
    complete: bool = True  # False if the store lacks some of its rows or columns
    copies: tuple[str, ...] = ()  # the other names that brought just this content
    includes: tuple[int, ...] = ()  # the sources whose rows it has too, and does not store again

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.copies)

    def named(self, names: Iterable[str]) -> StoredSource:
        name, *copies = dict.fromkeys(names)
        return msgspec.structs.replace(self, name=name, copies=tuple(copies))

    @property
    def checksum(self) -> str | None:
        return self.contents[-1].checksum if self.contents else None


class SeenFile(msgspec.Struct, frozen=True, array_like=True):
    source: int
    stamp: Stamp


class Manifest(msgspec.Struct):
    votesift_store: int = FORMAT
    parts: list[Part] = []
    last_source: int = 0
    sources: dict[int, StoredSource] = {}
    seen: dict[str, SeenFile] = {}
    last_arrival: datetime | None = None  # when the store last gained an answer
    tables: dict[str, SmallTable] = {}
    caches: dict[str, Cached] = {}
    settings: dict[str, Any] = {}  # of the latest analysis
    runs: list[RunRecord] = []
    skipped: dict[str, str] = {}  # a file that may be a log -> why it could not be read
    project: dict[str, float] | None = None  # from the project's config.xml

    def rows(self) -> int:
        """The result rows of all sources, the rejected ones included."""
        return sum(source.reading.rows for source in self.sources.values())

    def files(self) -> Iterator[StoredFile]:
        """The files that cannot be derived again."""
        yield from self.parts
        yield from self.tables.values()


class _Header(msgspec.Struct):
    votesift_store: int


def is_store(folder: Path) -> bool:
    """Whether a folder has a store's manifest, of any format."""
    try:
        return b'"votesift_store"' in (folder / MANIFEST).read_bytes()
    except OSError:
        return False


def read_manifest(root: Path) -> Manifest:
    path = root / MANIFEST
    if not path.is_file():
        raise StoreError(
            f"There is no votesift store at {root}: it has no {MANIFEST}. "
            "To start one, run 'votesift ingest INPUT --store STORE' with a new or empty folder."
        )
    text = path.read_bytes()
    try:
        if (found := msgspec.json.decode(text, type=_Header).votesift_store) > FORMAT:
            raise StoreError(
                f"The store {root} has format {found}, from a newer votesift; this one reads "
                f"format {FORMAT}. Upgrade votesift."
            )
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StoreError(
            f"{path} is damaged, or is not votesift's ({error}). "
            "Restore the store from a backup, or choose another folder."
        ) from None


def write_manifest(root: Path, manifest: Manifest) -> None:
    with files.replacing(root / MANIFEST) as draft:
        draft.write_bytes(msgspec.json.encode(manifest))
