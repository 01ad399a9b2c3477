"""Hashes of votesift's own code, so that no cache outlives the code that filled it."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^\s*(?:lazy )?from votesift([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def of_package() -> str:
    return _digest(_PACKAGE.rglob("*.py"))


@cache
def of_module(path: Path) -> str:
    """Covers a source file and all of votesift that it imports, by any route."""
    reached = [path]
    for file in reached:
        reached += sorted(_imports(file).difference(reached))
    return _digest(reached)


@cache
def _imports(file: Path) -> set[Path]:
    found = set()
    for module, names in _IMPORT.findall(file.read_text("utf-8")):
        place = _PACKAGE.joinpath(*module.split("."))
        for name in re.findall(r"(\w+)(?: as \w+)?", names):
            homes = (place / f"{name}.py", place / "__init__.py", place.with_suffix(".py"))
            found.update([home for home in homes if home.is_file()][:1])
    return found


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]
