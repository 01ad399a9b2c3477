"""From what the user typed to the sources to read."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from votesift.errors import InputError, listed
from votesift.files import written_files
from votesift.ingest.address import is_url, parse_config, parse_url
from votesift.ingest.formats import NotALogError, identify
from votesift.ingest.layouts import HeaderError
from votesift.ingest.options import DEFAULTS, ReadOptions
from votesift.ingest.source import STANDARD_INPUT, Source
from votesift.ingest.streams import ContainerError, open_stream
from votesift.passwords import masked

_ARCHIVE = re.compile(r"(result|wu)_archive_\d+\.xml")
_INDEX = re.compile(r"(result|wu)_index_\d+\.xml")
_TABLE = re.compile(r"\.(csv|tsv|jsonl|ndjson|parquet|sql)\b", re.IGNORECASE)
_PROSE = re.compile(r"\.(md|rst|html?|py|sh|toml|ya?ml)\b|^readme", re.IGNORECASE)
_SAVED = re.compile(r"\.(txt|tab|dat|xlsx?|ods)\b", re.IGNORECASE)
_TRUTH = re.compile(r"truth|gold|wrong|plan|check", re.IGNORECASE)  # tables kept beside logs


class _MayBeALog(InputError):
    """A file that cannot be read, and need not stop the run."""


class NoLogsError(InputError):
    """A folder with nothing to read in it, which need not stop an audit of earlier logs."""

    def __init__(self, message: str, skipped: dict[str, str]) -> None:
        super().__init__(message)
        self.skipped = skipped


@dataclass(frozen=True)
class Discovery:
    sources: list[Source]
    notes: tuple[str, ...] = ()  # whole sentences for the operator
    skipped: dict[str, str] = field(default_factory=dict)  # a file that may be a log -> its fault
    config: Path | None = None  # the project's config.xml, where one is at hand


@dataclass
class _Remarks:
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


def discover(inputs: Sequence[str], options: ReadOptions = DEFAULTS) -> Discovery:
    """The sources in files, folders, project folders, database URLs and `-`, each once.

    A file that is named is always a source. In a folder, one that is no log is passed over with a
    note, but one that looks like a log and cannot be read raises InputError.
    """
    sources: dict[str, Source] = {}
    remarks = _Remarks()
    for given in map(str, inputs):
        for source in _sources_of(given, options, remarks):
            sources.setdefault(source.name, source)
    places = (Path(str(it)) for it in inputs if not is_url(str(it)))
    configs = (folder / "config.xml" for place in places for folder in _project_folders(place))
    config = next((it for it in configs if it.is_file()), None)
    return Discovery(list(sources.values()), tuple(remarks.notes), remarks.skipped, config)


def _project_folders(place: Path) -> list[Path]:
    place = place.resolve()
    return [place, *[place.parent] * (place.name in ("archives", "config.xml"))]


def _sources_of(given: str, options: ReadOptions, remarks: _Remarks) -> list[Source]:
    if given == "-":
        return [STANDARD_INPUT]
    if is_url(given):
        address = parse_url(given)
        return [Source(str(address), database=address)]
    path = Path(given)
    if not given or not path.exists():
        shown = masked(given, [given])  # a URL without its scheme may still hold a password
        raise InputError(
            f"{shown or 'An empty name'} does not exist. Give a file, a folder or a URL."
        )
    config = path / "config.xml" if path.is_dir() else path
    if config.name == "config.xml" and config.is_file() and (project := parse_config(config)):
        archives = config.parent / "archives"
        purged = _sources_in(archives, options, remarks) if archives.is_dir() else []
        return [Source(str(project), database=project), *purged]
    if _INDEX.match(path.name):  # as from archives/*
        return []
    if not path.is_dir():
        return [_file(path.resolve()) if path.is_file() else Source(given, pipe=path)]

    found = _sources_in(path, options, remarks)
    if not any(source.size for source in found):
        empty = listed([source.name for source in found])
        raise NoLogsError(
            f"{path} holds no vote log. "
            + (
                f"These archives are empty, as while db_purge buffers them: {empty}."
                if found
                else ""
            )
            + " ".join([*remarks.notes, *map(": ".join, remarks.skipped.items())]),
            remarks.skipped,
        )
    return found


def _sources_in(folder: Path, options: ReadOptions, remarks: _Remarks) -> list[Source]:
    root = folder.resolve()
    sources: list[Source] = []
    passed_over: list[Path] = []
    for path in _walk(root, passed_over, set()):
        if _INDEX.match(path.name):  # db_purge writes two beside every archive
            continue
        source = _file(path)
        try:
            if _ARCHIVE.match(path.name) or _is_log(source, path, options):
                sources.append(source)
            else:
                passed_over.append(path)
        except _MayBeALog as doubt:
            remarks.skipped[source.name] = str(doubt)
    if passed_over:
        # Tables come first: if one was meant as a log, its name must not drown in the rest.
        passed_over.sort(key=lambda path: not _TABLE.search(path.name))
        names = listed([_printable(os.path.relpath(path, root)) for path in passed_over])
        remarks.notes.append(f"Passed over in {_printable(folder)}, as no vote logs: {names}.")
    return sources


def _walk(folder: Path, passed_over: list[Path], visited: set[Path]) -> Iterator[Path]:
    """The files below a folder, through links, but not hidden ones and not votesift's own."""
    visited.add(folder)
    if _is_store(folder):
        passed_over.append(folder)
        return
    outputs = {
        path.name for kind in ("report", "files", "repair") for path in written_files(folder, kind)
    }
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith((".", "~$")):
            continue
        path = Path(entry.path).resolve() if entry.is_symlink() else Path(entry.path)
        if entry.is_file() and entry.name not in outputs:
            yield path
        elif entry.is_dir():
            yield from () if path in visited else _walk(path, passed_over, visited)
        elif not path.exists() and (_ARCHIVE.match(entry.name) or _TABLE.search(entry.name)):
            raise InputError(f"{entry.path} is a link to {path}, which does not exist.")
        else:
            passed_over.append(Path(entry.path))


def _is_store(folder: Path) -> bool:
    manifest = folder / "manifest.json"
    if not manifest.is_file():
        return False
    with manifest.open("rb") as file:
        return b'"votesift_store"' in file.read(100)


def _is_log(source: Source, path: Path, options: ReadOptions) -> bool:
    named_as_table = _TABLE.search(path.name) is not None
    if _PROSE.search(path.name) and not named_as_table:
        return False
    try:
        with open_stream(source) as stream:
            identify(stream, path, options)
            return named_as_table or bool(stream.head.strip())
    except HeaderError as error:
        if not error.log_like:
            if error.is_table and not _TRUTH.search(path.name):
                raise _MayBeALog(error) from None
            return False
        problem: InputError = error
    except (NotALogError, ContainerError) as error:
        if not named_as_table:
            if isinstance(error, ContainerError) or _SAVED.search(path.name):
                raise _MayBeALog(error) from None
            return False
        problem = error
    except InputError as error:
        problem = error
    raise InputError(f"{source.name}: {problem} If it is no log, move it out of the folder.")


def _file(path: Path) -> Source:
    return Source(_printable(path), path, path.stat().st_size)


def _printable(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
