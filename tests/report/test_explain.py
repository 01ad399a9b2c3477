import re
from collections import Counter
from itertools import combinations

import polars as pl
import pytest
from scipy.stats import beta

from report.audits import DOUBTFUL_MEMBER, HOSTS, RING, audit, hostile, read_csv
from votesift.errors import InputError, SettingsError
from votesift.report.ballots import answer_notes, write_votes
from votesift.report.explain import explain
from votesift.report.phrases import share

MEMBERS = {str(host) for host in (*RING, DOUBTFUL_MEMBER)}


def explained(*ids, kind=None, made=None):
    made = made or audit()
    return explain(made.log, made.findings, made.run, ids, kind)


def row(text, label):
    """The cells that follow a label in one of the tables."""
    return re.search(rf"^ +{label}  +(.*)$", text, re.MULTILINE)[1].replace(",", "").split()


def posterior(count, trials):
    chance = beta(count + 1, trials - count + 1)
    low, high = chance.interval(0.95)
    return f"{count} {trials} {share(chance.mean())} {share(low)} to {share(high)}".split()


def exported(explanation, folder):
    write_votes(audit().log, audit().findings, explanation.workunit_ix, folder / "evidence.csv")
    return sorted(
        (it["workunit"], it["host"], it["result"]) for it in read_csv(folder / "evidence.csv")
    )


def rows_where(holds):
    return sorted(row for row in audit().rows if holds(audit().ballots()[row[0]]))


def test_the_counts_for_a_host_can_be_checked_against_the_log(tmp_path):
    explanation = explained("2")
    same = {True: [], False: []}
    active = list(audit().ballots().values())[: 40 * 24 * 60 // 97 + 1]
    for ballot in active:
        for host in ballot.keys() - {"2"} if "2" in ballot else ():
            same[host in MEMBERS].append(ballot[host] == ballot["2"])
    for whom, seen in ("fellow members", same[True]), ("outsiders", same[False]):
        label = f"votes of {whom} equal to its own"
        assert row(explanation.text, label) == posterior(sum(seen), len(seen))
    beside_fellows = [
        ballot[host] == ballot["2"]
        for ballot in active
        if "2" in ballot and len(ballot.keys() & set(MEMBERS)) > 1
        for host in ballot.keys() - set(MEMBERS)
    ]
    assert row(explanation.text, "where a fellow member voted too") == posterior(
        sum(beside_fellows), len(beside_fellows)
    )
    assert "Host 2: colluding" in explanation.text
    assert exported(explanation, tmp_path) == rows_where(lambda ballot: "2" in ballot)


def test_the_workunits_that_are_cited_are_as_the_log_has_them():
    line = r"- (\d+): (\d+) \[R1\], (\d+) \[R1\] \(accepted\) against (\d+)"
    cited = re.findall(line, explained("R1").text)
    assert len(cited) == 10
    for workunit, first, second, loser in cited:
        ballot = audit().ballots()[workunit]
        assert ballot[first] == ballot[second] != ballot[loser]
        assert {first, second} <= MEMBERS


def test_a_pair_is_shown_beside_all_pairs(tmp_path):
    coincided = Counter()
    for ballot in audit().ballots().values():
        (result, support), *_ = Counter(ballot.values()).most_common()
        majority = {host: support > 1 and ballot[host] == result for host in ballot}
        for a, b in combinations(sorted(ballot), 2):
            coincided.update([(a, b, majority[a] == majority[b]), majority[a] == majority[b]])
    explanation = explained("30", "2")
    together, apart = coincided["2", "30", True], coincided["2", "30", False]
    assert row(explanation.text, "coincided") == posterior(together, together + apart)
    assert row(explanation.text, "for comparison, any two hosts coincided") == posterior(
        coincided[True], 1800
    )
    assert exported(explanation, tmp_path) == rows_where(lambda it: {"2", "30"} <= it.keys())


def test_two_hosts_that_never_met():
    made = audit(workunits=10)
    strangers = next(
        pair
        for pair in combinations(made.log.hosts["host"], 2)
        if not any({*pair} <= ballot.keys() for ballot in made.ballots().values())
    )
    assert "never voted on the same workunit" in explained(*strangers, made=made).text


def test_a_ring_shows_its_evidence_and_exports_its_workunits(tmp_path):
    explanation = explained("R1")
    assert row(explanation.text, ".*against an outsider") == ["41", "44", "0.02"]
    assert row(explanation.text, ".*several replicas but no majority") == ["unknown"]
    assert exported(explanation, tmp_path) == rows_where(lambda it: len(MEMBERS & it.keys()) > 1)


def test_a_workunit_is_found_by_id_or_by_name():
    doubt = audit().findings.workunits.row(0, named=True)
    text = explained(doubt["workunit"], kind="workunit").text
    assert text == explained(f"job_{doubt['workunit']}").text
    assert "99% likely to be wrong" in text
    assert f"The result of host {doubt['likely_host']}." in text
    for host, result in audit().ballots()[doubt["workunit"]].items():
        assert row(text, host)[-1] == result


def test_an_id_of_both_a_host_and_a_workunit_is_the_host_unless_told_otherwise():
    assert explained("7").text.startswith("7 also names a workunit. For that, add --as workunit.")
    assert explained("7", kind="host").text.startswith("Host 7")
    assert explained("7", kind="workunit").text.startswith("Workunit 7")


@pytest.mark.parametrize(
    ("ids", "error", "message"),
    [
        (["007"], InputError, "no host or ring or workunit called '007'.*R1, F1"),
        (["2", "599"], InputError, "no host called '599'"),
        (["2", "2"], SettingsError, "two different hosts"),
        (["2", "3", "5"], SettingsError, "two different hosts"),
    ],
)
def test_what_cannot_be_explained_is_refused(ids, error, message):
    with pytest.raises(error, match=message):
        explained(*ids)


def test_every_host_can_be_explained_even_with_no_vote_or_a_hostile_name():
    made = audit(hostile, timed=False, workunits=12, crashed=HOSTS)
    assert made.findings.hosts["votes"].min() == 0
    for name in [*made.log.hosts["host"], *list(made.ballots())[:5]]:
        text = explained(name, made=made).text
        assert text.startswith(("Host ", "Workunit "))
        assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("votes", "said"),
    [
        ([("a", 0, "A"), ("a", 0, "A"), ("b", 1, "B")], []),
        ([("a", 0, "A"), (None, 1, "?")], ["? marks"]),
        ([("a", 0, "A"), ("a", 1, "B")], ["Equal checksums"]),
        ([("a", 0, "A"), ("b", 0, "A")], ["Different checksums"]),
    ],
)
def test_letters_that_do_not_follow_the_checksums_are_explained(votes, said):
    notes = answer_notes(pl.DataFrame(votes, ["result", "group", "answer"], orient="row"))
    assert [" ".join(note.split()[:2]) for note in notes] == said


def test_a_chance_that_the_log_cannot_show_is_explained():
    made = audit()
    text = explain(made.log, made.findings, made.run, ["R1"]).text
    assert "A chance is unknown where the log cannot show it" in text


def test_a_volunteer_sees_their_own_workunits_and_nobody_elses_id():
    made = audit(lambda kind, value: f"{kind}-{value}")
    text = explain(made.log, made.findings, made.run, ["host-2"], for_volunteer=True).text
    assert set(re.findall(r"(?:host|user|team)-\d+", text)) == {"host-2"}
    shown = re.findall(r"workunit-\d+", text)
    assert len(shown) >= 3
    assert all(made.ballots()[it]["host-2"].startswith("result-R1") for it in shown)
