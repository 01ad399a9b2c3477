"""The reader's own words. Sentences are written in BOINC's, and a requester gets them in theirs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from string.templatelib import Template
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

_MACHINE = re.compile("host|computer|node|machine|client", re.IGNORECASE)
_PERSON = re.compile("worker|annotator|rater|performer|label+er|coder|user.?name", re.IGNORECASE)


def audience_of(run: RunInfo, assessment: Assessment) -> Audience:
    """Who reads: told by the log's own name for its voters, or else by its few possible answers."""
    readings = [source.reading for source in run.sources]
    voters = " ".join(reading.columns.get("host", "") for reading in readings)
    if _MACHINE.search(voters) or any("BOINC" in reading.format for reading in readings):
        return "boinc"
    return "crowd" if _PERSON.search(voters) or assessment.answers_recur else "boinc"


@dataclass(frozen=True)
class Voice:
    """Puts a sentence into the audience's words, and leaves text from the log as it is.

    Such text is what is quoted, one of the `names`, or interpolated into a t-string.
    """

    audience: Audience = "boinc"
    names: tuple[str, ...] = ()

    @property
    def crowd(self) -> bool:
        return self.audience == "crowd"

    def __call__(self, sentence: str | Template) -> str:
        if isinstance(sentence, Template):
            return "".join(
                self(part) if isinstance(part, str) else format(part.value, part.format_spec)
                for part in sentence
            )
        if not self.crowd:
            return sentence
        for name in self.names:
            if name in sentence:
                return name.join(map(self, sentence.split(name)))
        return _TERM.sub(_in_requesters_words, sentence)

    def each(self, sentences: Iterable[str | Template | None]) -> list[str]:
        """Those that are there."""
        return [self(sentence) for sentence in sentences if sentence]


def _in_requesters_words(match: re.Match[str]) -> str:
    if (term := match[1]) is None or term.isupper():
        return match[0]
    word = REQUESTERS_WORDS[term.lower()]
    return word.capitalize() if term[0].isupper() else word
