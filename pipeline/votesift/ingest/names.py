"""Finding columns by their names, however those are spelled."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache


def spelled(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def matches(header: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """The columns of these names; one spelled exactly so outranks its look-alikes."""
    index = _by_spelling(tuple(header))
    alike = ((name, index.get(spelled(name), [])) for name in names)
    found = (it for name, columns in alike for it in ([name] if name in columns else columns))
    return tuple(dict.fromkeys(found))


def starting(header: Sequence[str], prefix: str) -> tuple[str, ...]:
    """The columns whose names start so, in an order that does not depend on the file's."""
    pattern = re.compile(re.escape(prefix).replace("_", "[ _]?"), re.IGNORECASE)
    return tuple(sorted(filter(pattern.match, header)))


def listing(header: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in header[:20])
    return f"Its columns are {shown}{' and more' if len(header) > 20 else ''}."


@lru_cache(maxsize=16)
def _by_spelling(header: tuple[str, ...]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for name in header:
        index[spelled(name)].append(name)
    return index
