import pytest

from aggregate.logs import day, derive, named_votes, record


def voters(*hosts):
    return [record("w", host, "a") for host in hosts]


def test_hosts_are_in_natural_order_and_exact():
    ids = ["007", "7", "9", "10", "123456789012345678901234567890", "pc2", "pc10", "é"]
    assert derive(voters(*reversed(ids))).hosts["host"].to_list() == ids


@pytest.mark.parametrize(
    ("merges", "survivor"),
    [
        ({"1": "2", "2": "3"}, "3"),
        ({"2": "3", "1": "2", "3": "9"}, "9"),
        ({"1": "2", "2": "3", "3": "2"}, "2"),
    ],
)
def test_merged_hosts_are_one_host(merges, survivor):
    hosts = [{"host": old, "merged_into": new} for old, new in merges.items()]
    log = derive(voters("1", "2", "3"), hosts=hosts)
    assert log.hosts["host"].to_list() == [survivor]
    assert log.counts.set_aside == {"duplicate_vote": 2}


def test_each_trait_is_as_last_stated():
    hosts = [
        {"host": "2", "os": "new", "max_results_day": -1, "changed": day(2)},
        {"host": "2", "os": "old", "cpu": "kept", "max_results_day": 50, "changed": day(1)},
        {"host": "1", "os": "merged", "gpu": "inherited", "merged_into": "2", "changed": day(3)},
        {"host": "never in a record", "os": "any"},
    ]
    traits = derive(voters("1"), hosts=hosts).hosts.select(
        "host", "os", "cpu", "gpu", "max_results_day"
    )
    assert traits.rows() == [("2", "new", "kept", "inherited", -1)]


def test_the_owner_comes_from_the_host_table_or_else_the_newest_record():
    records = [
        record(workunit, host, "a", user=user, team=team, time=day(number))
        for number, (workunit, user, team) in enumerate([("v", "zoe", "red"), ("w", "amy", None)])
        for host in "12"
    ]
    hosts = derive(records, hosts=[{"host": "2", "user": "bob"}]).hosts
    assert hosts.select("user", "team").rows() == [("amy", "red"), ("bob", "red")]


@pytest.mark.parametrize("own", [None, "arm"])
def test_a_host_table_fills_in_the_software_that_a_record_leaves_out(own):
    records = [record("w", "1", "a", platform=own), *voters("2", "3")]
    hosts = [{"host": host, "platform": "x86", "app_version": "8"} for host in "12"]
    votes = named_votes(derive(records, hosts=hosts))
    assert votes.select("platform", "app_version").rows() == [
        (own or "x86", "8"),
        ("x86", "8"),
        (None, None),
    ]
