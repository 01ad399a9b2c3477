"""What the page's search knows: groups, the hosts that a finding names, and workunits in doubt."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import msgspec
import polars as pl
from markupsafe import Markup

from votesift.report.evidence import how_it_fared
from votesift.report.phrases import chance, counted, sentence, short, some_of
from votesift.report.vocabulary import spoken

_MOST_BYTES = 3_000_000
_MOST_WORKUNITS = 2_000
_LONGEST_ID = 200

type _Entry = tuple[str, int, list[int | str], list[tuple[str, int]], str]


@dataclass(frozen=True)
class Lookup:
    json: Markup  # as script.js reads it
    entries: int
    left_out: int


def make_lookup(hosts: pl.DataFrame, doubted: pl.DataFrame, evidence: pl.DataFrame) -> Lookup:
    """From the rows of hosts.csv, of workunits.csv and of `telling_votes`, the gravest first."""
    named = hosts.filter(~pl.col("verdict").is_in(["honest", "unknown"]) | (pl.col("outvoted") > 0))
    by_group = named.drop_nulls("ring").group_by("ring", maintain_order=True).agg("host")
    groups: dict[str, list[str]] = dict(by_group.rows())
    phrases: list[str] = []

    @cache
    def phrase(text: str) -> int:
        phrases.append(spoken(text))
        return len(phrases) - 1

    def entries() -> Iterator[_Entry]:
        columns = ("workunit", "outcome", "agreed", "differed", "p_wrong")
        against = evidence.select("host", *columns).rows_by_key("host")
        fared = cache(lambda *vote: phrase(how_it_fared(*vote)))
        for ring, members in groups.items():
            listing = f"Its {counted(len(members), 'host')} can each be looked up:"
            yield ring, phrase("Group"), [phrase(listing), some_of(members)], [], ""
        for host in named.iter_rows(named=True):
            group = f" in {host['ring']}" if host["ring"] else ""
            facts: list[int | str] = [
                phrase(
                    f"Verdict: {host['verdict'].replace('_', ' ')}{group}. "
                    f"{sentence(host['reason'])}"
                ),
                phrase(f"Chance of colluding: {chance(host['p_colluding'])}."),
                f"{counted(host['votes'], 'vote')}, {host['lost']:,} lost"
                + (f", {host['outvoted']:,} of them probably right." if host["outvoted"] else "."),
            ]
            if host["ban"]:
                facts.append(phrase(f"Ban: {host['ban'].replace('_', ' ')}."))
            votes = [
                (short(it, _LONGEST_ID), fared(*rest))
                for it, *rest in against.get(host["host"], ())
            ]
            yield short(host["host"], _LONGEST_ID), phrase("Host"), facts, votes, ""
        for it in doubted.head(_MOST_WORKUNITS).iter_rows(named=True):
            group = f" ({it['ring']})" if it["ring"] else ""
            doubt = f"Its accepted result is {chance(it['p_wrong'])} likely to be wrong."
            facts = [phrase(doubt), phrase(sentence(it["reason"] + group))]
            facts += [phrase("It has been repaired.")] * it["repaired"]
            name = short(it["name"] or "", _LONGEST_ID)
            yield short(it["workunit"], _LONGEST_ID), phrase("Workunit"), facts, [], name

    kept, room = [], _MOST_BYTES
    for entry in map(msgspec.json.encode, entries()):
        if (room := room - len(entry) - 5 * entry.count(b"<")) < 0:
            break
        kept.append(msgspec.Raw(entry))
    text = msgspec.json.encode({"phrases": phrases, "entries": kept}).decode()
    # With no < in it, no text can end the element.
    return Lookup(
        Markup(text.replace("<", r"\u003c")),
        len(kept),
        len(groups) + len(named) + len(doubted) - len(kept),
    )
