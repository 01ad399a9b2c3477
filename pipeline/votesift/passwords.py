"""Keeping a password out of a message that quotes what the user typed."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq

# People paste passwords unescaped, and URLs without their scheme or with a slash too few.
_SCHEME = r"[^@/]*://|(?i:mysql|mariadb)[\w+]*:/"
_IN_ACCOUNT = re.compile(rf"^(?:{_SCHEME})?+[^:]*?(\w*+:)(.+)@", re.DOTALL)
_IN_SETTING = re.compile(r"(passw(?:or)?d=)(.+)", re.DOTALL | re.IGNORECASE)


def masked(message: str, typed: Iterable[str]) -> str:
    """The message, with dots for any password that is in one of the `typed` texts."""
    for lead, password in _passwords(typed):
        start, *rests = message.split(lead)
        message = lead.join([start, *(_mask_start(rest, password) for rest in rests)])
    return message


def _passwords(typed: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each password, after the text that leads up to it."""
    for text in typed:
        for pattern in (_IN_ACCOUNT, _IN_SETTING):
            if found := pattern.search(text):
                yield found[1], found[2]


def _mask_start(text: str, password: str) -> str:
    """A message may show only a password's start, or show it tidied as a path, or escaped."""
    plain = (password, re.sub(r"/(\.?/)+", "/", password))
    escaped = (repr(it + quote)[1 : -1 - len(quote)] for it in plain for quote in ("", '"'))
    shown = max(
        sum(takewhile(bool, map(eq, text, spelling, strict=False)))
        for spelling in (*plain, *escaped)
    )
    return "..." + text[shown:] if shown else text
