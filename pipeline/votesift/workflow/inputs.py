"""From the inputs that a user names to the sources worth reading."""

from collections.abc import Sequence
from pathlib import Path

from votesift.ingest import Discovery, NoLogsError, ReadOptions, Source, discover, without_password
from votesift.store.manifest import MANIFEST

Inputs = str | Path | Sequence[str | Path]


def find_sources(inputs: Inputs, options: ReadOptions, store: str | Path | None) -> Discovery:
    """Once there is a store, a folder with no log in it is worth a note and no more."""
    sources: dict[str, Source] = {}
    notes: list[str] = []
    skipped: dict[str, str] = {}
    config = None
    for given in _each(inputs):
        try:
            found = discover([str(given)], options)
        except NoLogsError as error:
            if store is None or not Path(store, MANIFEST).is_file():
                raise
            found = Discovery([], (str(error).strip(),), error.skipped)
        sources |= {source.name: source for source in found.sources}
        notes += found.notes
        skipped, config = skipped | found.skipped, config or found.config
    return Discovery(list(sources.values()), tuple(notes), skipped, config)


def printable(inputs: Inputs) -> tuple[str, ...]:
    """The inputs with no password, and with any byte that is not UTF-8 spelled out."""
    safe = (without_password(str(given)) for given in _each(inputs))
    return tuple(text.encode(errors="backslashreplace").decode() for text in safe)


def _each(inputs: Inputs) -> Sequence[str | Path]:
    return [inputs] if isinstance(inputs, str | Path) else inputs
