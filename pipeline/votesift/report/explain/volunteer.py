"""Evidence that can be sent to a host's owner. It names no other host, user or team."""

import polars as pl

from votesift.report.evidence import group_wrongs, how_it_fared, telling_votes
from votesift.report.explain.hosts import host_times
from votesift.report.explain.parts import MOST_ROWS, Explanation, times_table
from votesift.report.layout import bullets, document, paragraph
from votesift.report.phrases import chance, counted, short
from votesift.tables.findings import Findings
from votesift.tables.votes import VoteLog

_FOUND = {
    "colluding": "It often returned the same results as certain other hosts, and those are "
    "probably wrong. Independent mistakes hardly ever match. It is {} likely to be one of them.",
    "suspect": "Some of its results look unusual. That is not enough to conclude anything, and it "
    "is not accused.",
    "shared_fault": "It returned wrong results in the same way as other hosts, which points to a "
    "fault that they share. It is not accused.",
    "faulty": "Its results were often wrong or unfinished, on its own. It is not accused.",
    "honest": "The check found nothing against it.",
    "unknown": "Too few of its results were compared to say anything, and it is not accused.",
}
_HASTY = (
    "Many of its results came back sooner than they could have been computed, going by our "
    "server's clock and by how long the others took."
)
_CLOSING = (
    "This describes results, and cannot show why they came about. If you know of a cause, such as "
    "modified software, or if someone else has access, please tell us. We can recompute these "
    "workunits."
)


def explain_to_volunteer(log: VoteLog, findings: Findings, host_ix: int) -> Explanation:
    host = findings.hosts.row(host_ix, named=True)
    doubted = host["verdict"] not in ("honest", "unknown")
    votes = telling_votes(
        log, findings, group_wrongs(log, findings), [host_ix] * doubted, MOST_ROWS
    )
    lines = []
    for vote in votes.to_dicts():
        about = (
            vote["name"] and short(vote["name"], 200),
            vote["time"] and f"{vote['time']:%Y-%m-%d}",
        )
        where = f" ({', '.join(filter(None, about))})" if any(about) else ""
        fared = how_it_fared(vote["outcome"], vote["agreed"], vote["differed"], vote["p_wrong"])
        lines.append(f"{short(vote['workunit'], 200)}{where}: {fared}.")
    timed = any(it.times for it in findings.assessment.groups if it.id == host["ring"])
    found = _FOUND[host["verdict"]].format(chance(host["p_colluding"]))
    text = document(
        paragraph(f'About your host "{short(host["host"], 200)}"'),
        paragraph(
            "We send workunits to several hosts, and compare their results. Yours returned "
            f"{counted(host['votes'], 'result')}, and {host['lost']:,} of them differed from the "
            f"accepted one. {f'{_HASTY} ' * timed}{found}"
        ),
        bullets("The workunits that say the most", lines),
        times_table(host_times(log, host_ix) if timed else None),
        paragraph(_CLOSING) * doubted,
    )
    return Explanation(text, pl.Series(dtype=pl.UInt32))
