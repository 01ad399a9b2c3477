"""Whole audits of several kinds of log: what the browser shows is what the files hold."""

import json
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest

from report.audits import read_csv
from votesift import run
from votesift.report import plain_answer
from votesift.simulate import FaultyHosts, Labels, Quirk, Ring, Scenario, Skippers, Timing, simulate

PROJECT = Scenario(hosts=150, workunits=9_000, faulty=FaultyHosts(0.05, 0.2, 0.5))
SCENARIOS = {
    "camouflage": replace(PROJECT, rings=(Ring(12, "unconditional", pb=0.5),) * 2),
    "late ring": replace(PROJECT, rings=(Ring(20, start=0.6),)),
    "fault": replace(PROJECT, platforms=2, quirks=(Quirk("platform", 0.15, 0.3),)),
    "skippers": replace(PROJECT, timing=Timing(), skippers=(Skippers(3),), nothing_found=0.9),
    "crowd": Scenario(
        60,
        1_500,
        replicas=7,
        labels=Labels(3),
        rings=(Ring(7, "unconditional", sheet_accuracy=0.5),),
    ),
}
TABLE = """listing => {
    const headings = [...listing.querySelectorAll("th")].map((it) => it.textContent);
    return [...listing.querySelectorAll("tbody tr")].map((row) =>
        Object.fromEntries([...row.cells].map((it, at) => [headings[at], it.textContent.trim()])));
}"""


@pytest.fixture(scope="module", params=SCENARIOS)
def shown(request, browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    simulate(SCENARIOS[request.param], 3).votes.write_csv(folder / "votes.csv")
    summary = run([folder / "votes.csv"], folder / "out").summary
    page = browser.new_page(offline=True)
    page.goto((folder / "out/report.html").as_uri())
    assert summary.groups
    yield page, folder / "out", summary
    page.close()


def numbers(text):
    return [
        int(it.replace(",", "")) for it in re.findall(r"(?<![\w.])\d[\d,]*(?![\w.%]\d|%)", text)
    ]


def is_percentage_of(text, value):
    digits = re.search(r"[\d.]+", text)[0]
    return abs(float(digits) - 100 * float(value)) <= (0.1 if "." in digits else 0.5) + 1e-9


def tables(page, *labels):
    for label in labels:
        for listing in page.locator(f'[data-label="{label}"]').all():
            yield listing.evaluate(TABLE)


def test_the_answer_is_the_printed_one_and_counts_the_rows_of_the_files(shown):
    page, out, summary = shown
    printed = " ".join(plain_answer(summary, out).split())
    for said in page.locator(
        "h1, #answer .facts dd, .group .facts dd, #blind-spots li, #prevention li"
    ).all_inner_texts():
        assert " ".join(said.split()) in printed

    verdicts = Counter(it["verdict"].replace("_", " ") for it in read_csv(out / "hosts.csv"))
    for tile in page.locator(".verdicts div").all():
        assert numbers(tile.locator("dd").inner_text()) == [
            verdicts[tile.locator("dt").inner_text()]
        ]
    doubts = [float(it["p_wrong"]) for it in read_csv(out / "workunits.csv")]
    wrong = sum(it >= 0.5 for it in doubts)
    damage = numbers(page.locator("#answer .facts div", has_text="Damage").inner_text())
    expected = [it for it in (wrong, len(doubts) - wrong) if it]
    assert damage[: len(expected)] == expected
    ingest = json.loads((out / "summary.json").read_text())["ingest"]
    assert numbers(page.locator(".ledger").inner_text()) == [
        ingest["votes"],
        *sorted(ingest["set_aside"].values())[::-1],
        ingest["rows"],
    ]


def test_each_row_of_a_table_is_a_row_of_a_file(shown):
    page, out, _ = shown
    hosts = {it["host"]: it for it in read_csv(out / "hosts.csv")}
    counts = {"Votes": "votes", "Lost": "lost", "Lost in all": "lost", "Outvoted": "outvoted"}
    chances = {"Colluding": "p_colluding", "Failure rate": "failure_rate"}
    rows = [
        it
        for table in tables(page, "members", "faulty hosts", "suspect hosts", "outvoted hosts")
        for it in table
    ]
    assert rows
    for row in rows:
        host = hosts[row.get("Host") or row["Worker"]]
        for heading in row.keys() & counts:
            assert numbers(row[heading]) == [int(host[counts[heading]])]
        for heading in row.keys() & chances:
            assert is_percentage_of(row[heading], host[chances[heading]])
    for table in tables(page, "workunits"):
        for row, doubt in zip(table, read_csv(out / "workunits.csv"), strict=False):
            assert (row.get("Workunit") or row["Task"]) == doubt["workunit"]
            assert is_percentage_of(row["Wrong"], doubt["p_wrong"])
            assert float(doubt["p_wrong"]) >= 0.5 or not row.get("Probably right")


def test_each_timeline_adds_up_to_the_damage_of_its_group(shown):
    page, out, summary = shown
    wrong = Counter(
        it["ring"] for it in read_csv(out / "workunits.csv") if float(it["p_wrong"]) >= 0.5
    )
    for number, group in enumerate(summary.groups, 1):
        bars = page.locator(f"#group-{number} .timeline g > title").all_text_contents()
        won = sum(numbers(it.partition(": ")[2])[0] for it in bars)
        assert won == wrong[group.id] == group.wrong_results


def test_pairs_and_their_lines_count_every_meeting_while_the_group_was_active(shown):
    page, out, summary = shown
    group, ballots = summary.groups[0], {}
    for vote in read_csv(out.parent / "votes.csv"):
        ballots.setdefault(vote["workunit"], []).append(vote)
    start, end = (f"{it:%Y-%m-%dT%H:%M:%S}" for it in (group.active_from, group.active_until))
    met, equal = Counter(), Counter()
    for ballot in ballots.values():
        active = (vote for vote in ballot if start <= vote["time"][:19] <= end)
        for a, b in combinations(active, 2):
            met[frozenset((a["host"], b["host"]))] += 1
            equal[frozenset((a["host"], b["host"]))] += a["result"] == b["result"]
    names = page.locator("#group-1 .graph tspan").all_text_contents()
    for ends, kind in page.locator("#group-1 .graph path").evaluate_all(
        "all => all.map(it => [it.dataset.ends, it.className.baseVal])"
    ):
        pair = frozenset(names[int(seat)] for seat in ends.split())
        assert (kind == "differed") == (2 * equal[pair] < met[pair])
    rows = next(tables(page, "pairs"))
    assert rows
    for row in rows:
        pair = frozenset(it for heading, it in row.items() if re.search("(?i)host|worker", heading))
        assert (int(row["Met"]), int(row.get("Same result") or row["Same answer"])) == (
            met[pair],
            equal[pair],
        )


def test_every_accused_host_is_found_with_its_workunits(shown):
    page, out, summary = shown
    evidence = read_csv(out / "evidence.csv")
    accused = {host for ring in summary.rings for host in ring.members}
    assert {it["host"] for it in evidence} == accused
    for host in sorted(accused)[::4]:
        page.get_by_role("searchbox").fill(host)
        listed = page.locator("#matches article").first.locator("bdi").all_inner_texts()
        assert listed == [host, *(it["workunit"] for it in evidence if it["host"] == host)]


def test_a_requester_reads_no_word_of_boincs(shown):
    page, _, summary = shown
    text = page.locator("body").inner_text()
    boincs = re.search(r"(?i)(?<![=-])\b(host|workunit|replica|recompute)s?\b(?![.=])", text)
    assert (boincs is None) == (summary.audience == "crowd"), (
        boincs and text[boincs.start() - 40 :][:80]
    )
