from collections import Counter
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from report.audits import DOUBTFUL_MEMBER, RING, audit
from votesift.report import portraits
from votesift.report.charts import LineChart, Series, line_chart, round_ticks
from votesift.report.evidence import group_wrongs

MEMBERS = {str(host) for host in (*RING, DOUBTFUL_MEMBER)}
SVG = "{http://www.w3.org/2000/svg}"


def portrait_of(made):
    return portraits.portray(
        made.log, made.findings, group_wrongs(made.log, made.findings), ["R1", "F1"]
    )["R1"]


def attacked():
    ballots = audit().ballots().values()
    return [ballot for ballot in ballots if any(it.startswith("R1") for it in ballot.values())]


def test_the_drawn_counts_equal_a_plain_loop():
    portrait = portrait_of(audit())
    hosts = portrait.hosts["host"].to_list()
    assert set(hosts[:6]) == MEMBERS
    assert set(portrait.hosts["verdict"][6:]) == {"honest"}
    pairs = portrait.pairs.rows_by_key(["a", "b"], named=True, unique=True)
    active = list(audit().ballots().values())[: 40 * 24 * 60 // 97 + 1]
    for (a, first), (b, second) in combinations(enumerate(hosts), 2):
        same = Counter(it[first] == it[second] for it in active if {first, second} <= it.keys())
        pair = pairs.get((a, b), {"met": 0, "equal": 0})
        assert (pair["met"], pair["equal"]) == (same.total(), same[True])


def test_the_timeline_counts_each_wrong_workunit_and_each_vote_once():
    hours = portrait_of(audit()).hours
    damage = [it for it in attacked() if not it.keys() <= MEMBERS and "right" in str(it)]
    assert (hours["won"].sum(), hours["lost"].sum()) == (len(damage), 0)
    assert hours["votes"].sum() == sum(host in MEMBERS for _, host, _ in audit().rows)


def test_examples_have_every_vote_and_show_members_against_an_outsider():
    examples = portrait_of(audit()).examples
    assert len(examples) == 4
    for votes in examples:
        assert dict(votes["host", "result"].rows()) == audit().ballots()[votes["workunit"][0]]
        assert votes["answer"].to_list() == ["A", "A", "B"]
        assert [host in MEMBERS for host in votes["host"]] == [True, True, False]


def test_the_members_drawn_of_a_large_group_have_met(monkeypatch):
    monkeypatch.setattr(portraits, "MEMBERS_DRAWN", 2)
    portrait = portrait_of(audit(workunits=120))
    assert portrait.hosts["member"].sum() == 2
    assert portrait.pairs.filter(a=0, b=1)["equal"].item() > 0


def test_a_group_with_no_wrong_result_is_drawn_from_where_its_members_met():
    found = audit().findings
    portrait = portrait_of(
        audit().finding(
            group_workunits=found.group_workunits.clear(), workunits=found.workunits.clear()
        )
    )
    assert portrait.hours["won"].sum() == 0
    assert [(votes["ring"] == "R1").sum() for votes in portrait.examples] == [2, 2, 2, 2]


def test_a_line_chart_is_a_whole_svg_document_with_its_points_in_place():
    lines = [Series("<up>", [0, 5, 10], [0, np.nan, 1]), Series("<up>", [0, 10], [0.5, 0.5])]
    chart = LineChart("Rise & fall", lines, "round", "chance", (0, 1))
    svg = ElementTree.fromstring(line_chart(chart, chart, columns=2, width=300, height=200))
    assert svg.get("width") == "600"
    drawn = [path.get("d") for path in svg.iter(f"{SVG}path") if path.get("class") == "line"]
    assert drawn[:2] == ["M62 154h0M280 40h0", "M62 97h0L280 97"]
    labels = [text.text for text in svg.iter(f"{SVG}text")]
    assert labels.count("<up>") == labels.count("Rise & fall") == 2


@given(st.integers(-(10**6), 10**6), st.integers(0, 10**7), st.sampled_from([1e-4, 0.1, 1]))
def test_ticks_are_few_and_hold_the_data(low, length, scale):
    ticks = round_ticks(low * scale, (low + length) * scale)
    assert 2 <= len(ticks) <= 8
    assert min(ticks[0], low * scale) == pytest.approx(ticks[0])
    assert max(ticks[-1], (low + length) * scale) == pytest.approx(ticks[-1])
