import random
from itertools import combinations

import pytest

from aggregate.logs import derive, record
from votesift.detect.search.coincidence import paper_clusters


def cliques(*sizes):
    """Groups of hosts that meet only among themselves, and always agree."""
    return [
        record(f"{clique} {pair}", f"{clique}-{host}", "a")
        for clique, size in enumerate(sizes)
        for pair in combinations(range(size), 2)
        for host in pair
    ]


def test_an_unconditional_ring_is_the_smaller_cluster():
    draw = random.Random(1)
    records = [
        record(str(workunit), str(host), "fake" if host < 8 else "right")
        for workunit in range(3000)
        for host in draw.sample(range(30), 3)
    ]
    found = paper_clusters(derive([*records, record("alone", "30", "a")]))
    assert found.labels.tolist() == ["malicious"] * 8 + ["honest"] * 22 + [None]
    assert found.case == "two_clusters"
    assert "of 8 and 22" in found.sentence


@pytest.mark.parametrize(
    ("records", "case"),
    [
        (cliques(5), "one_cluster"),
        (cliques(4, 4), "equal_halves"),
        (cliques(3, 4, 5), "many_clusters"),
        ([record("w", "1", "a")], "no_pairs"),
    ],
)
def test_the_other_cases_label_nobody(records, case):
    log = derive(records)
    found = paper_clusters(log)
    assert found.case == case
    assert found.labels.tolist() == [None] * len(log.hosts)


def test_an_arbitrary_split_is_the_same_in_any_row_order():
    circle = [
        record(str(link), str((link + step) % 7), "a") for link in range(7) for step in (0, 1)
    ]
    draw = random.Random(2)
    outcomes = {
        (found.sentence, *found.labels)
        for found in (paper_clusters(derive(draw.sample(circle, len(circle)))) for _ in range(6))
    }
    assert len(outcomes) == 1
