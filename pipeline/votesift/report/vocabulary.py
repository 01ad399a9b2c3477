"""The reader's own words. Sentences are written in BOINC's, and a requester gets them in theirs."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from votesift.tables.findings import Assessment
from votesift.tables.runs import RunInfo

Audience = Literal["boinc", "crowd"]

REQUESTERS_WORDS = {
    "host": "worker",
    "hosts": "workers",
    "workunit": "task",
    "workunits": "tasks",
    "a result": "an answer",
    "result": "answer",
    "results": "answers",
    "output": "answer",
    "outputs": "answers",
    "a checksum": "an answer",
    "checksums": "answers",
    "a replica": "an assignment",
    "replica": "assignment",
    "replicas": "assignments",
    "recompute": "relabel",
    "recomputed": "relabelled",
    "recomputing": "relabelling",
    "returned": "gave",
    "return": "give",
    "returns": "gives",
    "returned by": "given by",
    "a validator": "a reviewer",
    "validator": "reviewer",
    "volunteer": "worker",
    "volunteers": "workers",
}

# A quotation may hold another. A word inside a path, an option or a column's name is no word.
_QUOTED = r""""(?:[^"]|(?<=\s)"[^"]*")*"|(?<!\w)'.*?'(?!\w)"""
_WORDS = "|".join(sorted(REQUESTERS_WORDS, key=len, reverse=True))
_TERM = re.compile(rf"{_QUOTED}|(?<![\w/=.-])({_WORDS})(?![\w/=-]|\.\w)", re.IGNORECASE)
_PROSE = re.compile(r"(?s)<(bdi|code|script|style|tspan)\b.*?</\1>|<[^>]*>|([^<]+)")
_terms = ContextVar[re.Pattern[str] | None]("terms", default=None)

_MACHINE = re.compile("host|computer|node|machine|client", re.IGNORECASE)
_PERSON = re.compile("worker|annotator|rater|performer|label+er|coder|user.?name", re.IGNORECASE)


def audience_of(run: RunInfo, assessment: Assessment) -> Audience:
    """Who reads: told by the log's own name for its voters, or else by its few possible answers."""
    readings = [source.reading for source in run.sources]
    voters = " ".join(reading.columns.get("host", "") for reading in readings)
    if _MACHINE.search(voters) or any(reading.is_boinc for reading in readings):
        return "boinc"
    return "crowd" if _PERSON.search(voters) or assessment.answers_recur else "boinc"


@contextmanager
def speaking_to(audience: Audience, names: Iterable[str] = ()) -> Iterator[None]:
    """Within this, `spoken` uses the audience's words. It leaves `names` and quotations alone."""
    kept = [re.escape(it) for it in names if _TERM.search(it)] if audience == "crowd" else []
    pattern = "|".join([*sorted(kept, key=len, reverse=True), _TERM.pattern])
    with _terms.set(re.compile(pattern, re.IGNORECASE) if audience == "crowd" else None):
        yield


def spoken(sentence: str) -> str:
    terms = _terms.get()
    return terms.sub(_in_requesters_words, sentence) if terms else sentence


def spoken_page(page: str) -> str:
    """Only the prose of a page changes. Text from the log is within `bdi`, `code` or a script."""

    def prose(found: re.Match[str]) -> str:
        return html.escape(spoken(html.unescape(found[2])), quote=False) if found[2] else found[0]

    return _PROSE.sub(prose, page) if _terms.get() else page


def _in_requesters_words(match: re.Match[str]) -> str:
    if (term := match[1]) is None or term.isupper():
        return match[0]
    word = REQUESTERS_WORDS[term.lower()]
    return word.capitalize() if term[0].isupper() else word
