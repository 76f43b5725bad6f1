import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.errors import InputError
from querylift.search import fuse_by_rank, fuse_by_score
from querylift.search.safeguards import keep_places
from querylift.types import Hit

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
both = pytest.mark.parametrize("fuse", [fuse_by_rank, fuse_by_score])
letters = st.text("abcdefghij", max_size=9)
weighted_lists = st.lists(st.tuples(letters, st.integers(1, 4)), min_size=1, max_size=4)


def ranking(ids):
    return [Hit(id, 1 / rank) for rank, id in enumerate(ids, 1)]


def ids(hits):
    return "".join(hit.id for hit in hits)


def scores(fuse, lists):
    return {hit.id: hit.score for hit in fuse([ranking(one) for one, _ in lists], [weight for _, weight in lists])}


@both
def test_weights_decide(fuse):
    assert ids(fuse([ranking("a"), ranking("b")], [1, 3])) == "ba"
    assert ids(fuse([ranking("a"), ranking("b")], [3, 1])) == "ab"


@both
def test_a_list_counts_an_id_once(fuse):
    assert ids(fuse([ranking("abbb"), ranking("a")])) == "ab"


def test_agreement_beats_one_first_place():
    first = fuse_by_rank([ranking("pqz"), ranking("rsz")])[0]
    assert (first.id, first.score) == ("z", pytest.approx(2 / 63))


@both
def test_hits_are_the_same_by_id_not_by_text(fuse):
    assert ids(fuse([[Hit("a", 1, "same")], [Hit("b", 1, "same")]])) == "ab"
    lists = [[Hit("x", 2), Hit("a", 1, "worse")], [Hit("a", 1, "better")]]
    for order in (lists, lists[::-1]):
        assert [hit.text for hit in fuse(order) if hit.id == "a"] == ["better"]


@both
def test_ids_merge_as_text_and_metadata_stays_whole(fuse):
    metadata = {"acl": {"teams": ["hr"]}}
    (hit,) = fuse([[Hit(7, 1, "t", metadata, ("one",))], [Hit("7", 1, "t", metadata, ("two",))]])
    assert (hit.id, hit.metadata, hit.found_by) == ("7", metadata, ("one", "two"))


def test_score_fusion_ignores_each_lists_scale():
    small, large = [Hit("a", 0.9), Hit("b", 0.8), Hit("c", 0.1)], [Hit("c", 90), Hit("b", 80), Hit("a", 10)]
    assert fuse_by_score([small, large])[0].id == "b"


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, float("nan")]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weights"):
        fuse_by_rank([ranking("a"), ranking("b")], weights)


@quick
@given(weighted_lists)
def test_rank_fusion_follows_its_formula(lists):
    expected = {}
    for one, weight in lists:
        for rank, id in enumerate(dict.fromkeys(one), 1):
            expected[id] = expected.get(id, 0) + weight / (60 + rank)
    assert scores(fuse_by_rank, lists) == pytest.approx(expected)


@both
@quick
@given(weighted_lists)
def test_fusion_is_sorted_complete_and_blind_to_the_order_of_lists(fuse, lists):
    fused = scores(fuse, lists)
    assert set(fused) == {id for one, _ in lists for id in one}
    assert list(fused.values()) == sorted(fused.values(), reverse=True)
    assert fused == scores(fuse, lists[::-1]) == scores(fuse, [*lists, ("xyz", 0)])


@quick
@given(letters, st.text("abcxy", min_size=1, max_size=2), st.integers(3, 8))
def test_kept_hits_get_a_place_and_nothing_is_lost(fused, kept, k):
    before = ranking(dict.fromkeys(fused))
    after, _ = keep_places(before, ranking(kept), k)
    assert set(kept) <= set(ids(after[:k]))
    assert sorted(ids(after)) == sorted(set(fused + kept))
    assert ids(after).startswith(fused[:1])
    assert [hit.score for hit in after] == sorted((hit.score for hit in after), reverse=True)
