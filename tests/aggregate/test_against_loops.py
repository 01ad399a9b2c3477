from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aggregate import loops
from aggregate.logs import any_log, contents, derive, named_votes, table
from votesift.aggregate import (
    codebook,
    count_pairs,
    derive_votes,
    pairs,
    partitions,
    set_aside_records,
)
from votesift.aggregate import derive as deriving
from votesift.tables.pairs import Pairs
from votesift.tables.votes import Builds, Hosts, Votes, Workunits


def workunits_of(log):
    found = {}
    for (workunit, _), votes in named_votes(log).group_by("workunit", "group"):
        [(accepted_by, *flags)] = set(
            votes.select("accepted_by", "accepted", "majority", "comparable").rows()
        )
        found.setdefault(workunit, (accepted_by, set()))[1].add((frozenset(votes["host"]), *flags))
    return found


@settings(max_examples=150)
@given(any_log)
def test_votes_equal_a_plain_loop(records):
    log = derive(records)
    workunits, set_aside = loops.votes_of(records)
    assert workunits_of(log) == workunits
    assert log.counts.set_aside == set_aside
    assert log.counts.rows == len(records)
    undecided = [accepted_by for accepted_by, _ in workunits.values()].count(None)
    assert log.counts.workunits_without_accepted_result == undecided


@given(any_log, st.sampled_from([1, 4, 1000]), st.data())
def test_pair_counts_equal_a_plain_loop(records, block, data):
    log = derive(records)
    ids = log.hosts["host"].to_list()
    chosen = data.draw(st.none() | st.lists(st.sampled_from(range(len(ids)))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "BLOCK_PAIRS", block)
        patch.setattr(pairs, "INTERPRETED_STEPS", data.draw(st.sampled_from([0, 10**6])))
        found = Pairs.validate(count_pairs(log, chosen).collect())

    kept = set(ids) if chosen is None else {ids[ix] for ix in chosen}
    expected = loops.pairs_of(loops.votes_of(records)[0])
    assert {frozenset((ids[a], ids[b])): rest[:4] for a, b, *rest in found.rows()} == {
        pair: counts for pair, counts in expected.items() if pair <= kept
    }
    assert found.rows() == sorted(found.rows())
    assert (found["host_a_ix"] < found["host_b_ix"]).all()


@given(any_log)
def test_the_tables_keep_their_promises(records):
    log = derive(records)
    votes = Votes.validate(log.votes.collect())
    numbered = Workunits.validate(log.workunits.collect()), Hosts.validate(log.hosts)
    for frame in (*numbered, Builds.validate(log.builds)):
        assert frame.to_series(0).to_list() == list(range(len(frame)))
    assert votes.equals(votes.sort("workunit_ix", "host_ix"))
    assert votes["workunit_ix"].unique().to_list() == list(range(log.counts.workunits))
    assert (votes.filter("accepted")["group"] == 0).all()
    for _, workunit in votes.group_by("workunit_ix"):
        assert workunit["group"].max() + 1 == workunit["group"].n_unique()


@given(any_log, st.data())
def test_order_batches_and_partitions_change_nothing(tmp_path_factory, records, data):
    shuffled = data.draw(st.permutations(records))
    folder = data.draw(st.sampled_from([None, "votes"]))
    whole = contents(derive(records))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partitions, "LEAST_ROWS", 7)
        patch.setattr(partitions, "PIECE_ROWS", 0)
        patch.setattr(deriving, "ROWS_IN_MEMORY", 0)
        in_parts = derive_votes(table(shuffled), folder=folder and tmp_path_factory.mktemp(folder))
    assert contents(in_parts) == whole


@given(any_log)
def test_workunits_with_the_same_hash_stay_apart(records):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partitions, "sort_key", lambda ids: (ids.str.len_bytes() % 2).to_numpy())
        log = derive(records)
    assert workunits_of(log) == loops.votes_of(records)[0]


@settings(max_examples=20)
@given(any_log)
def test_reading_a_log_twice_changes_no_vote(records):
    assert contents(derive(records * 2))[0] == contents(derive(records))[0]


@settings(max_examples=20)
@given(any_log)
def test_the_set_aside_records_are_those_that_were_counted(records):
    aside = set_aside_records(table(records)).collect()
    assert Counter(aside["reason"]) == loops.votes_of(records)[1]
    assert not Counter(aside.drop("reason").rows()) - Counter(table(records).collect().rows())


_TEXT = st.none() | st.text("a0", max_size=2)


@given(st.lists(st.lists(st.tuples(_TEXT, _TEXT))), st.sampled_from([0, 16]))
def test_a_codebook_gives_each_row_back(batches, slots):
    book = codebook.Codebook(pl.Schema({"host": pl.String, "user": pl.String}))
    tables = [pl.DataFrame(batch, book.entries.schema, orient="row") for batch in batches]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(codebook, "_SLOTS_PER_ENTRY", slots)  # with 0, every row collides
        codes = [book.encode(table) for table in tables]
    assert [book.entries[batch].rows() for batch in codes] == batches
    assert book.entries.is_unique().all()
