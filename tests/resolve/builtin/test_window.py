import pytest

from querylift.resolve.builtin.outline import LAST, find_ordinals, outline
from querylift.resolve.builtin.window import build_window
from querylift.types import Turn


def shown(window, turn):
    return [slot.unit.key for slot in window.slots if slot.turn == turn and slot.segment]


def test_codes_and_numbers_are_never_cut(splitter):
    text = "ERR-4012 costs 1,000.50 or 3.5% at Bob's"
    assert [text[unit.start : unit.end] for unit in splitter.split(text)] == [
        *("ERR-4012", "costs", "1,000.50", "or", "3.5%", "at", "Bob", "'s")
    ]


@pytest.mark.parametrize(
    ("query", "places"),
    [("第二个多少钱", {2}), ("the last one", {LAST}), ("前者和后者", {1, LAST}), ("option 3?", {3}), ("price", set())],
)
def test_ordinals(query, places):
    assert find_ordinals(query) == places


@pytest.mark.parametrize(
    "answer",
    [
        "Plans:\n1. Basic [1]\n2. **Plus**\n3. Max",
        "- Basic\n- Plus\n- Max",
        "| Plan |\n|---|\n| Basic |\n| Plus |\n| Max |",
        "Plans: Basic, Plus and Max.",
        "有 Basic、Plus 和 Max。",
    ],
)
def test_list_items_are_counted_in_any_layout(splitter, answer):
    placed = {item.unit.key: item for clause in outline(answer, splitter.split(answer)) for item in clause}
    assert [placed[name].item for name in ("basic", "plus", "max")] == [1, 2, 3]
    assert [placed[name].last_item for name in ("plus", "max")] == [False, True]


def test_a_long_answer_keeps_its_list_heads(splitter):
    filler = "which many people have found to be of use in one way or another over the years, " * 2
    answer = "\n".join(f"{number}. {name}: {filler}" for number, name in enumerate(["Alder", "Birch", "Cedar"] * 2, 1))
    window = build_window(splitter, "the last one?", [Turn("user", "which plans exist"), Turn("assistant", answer)])
    assert [key for key in shown(window, 1) if key in ("alder", "birch", "cedar")] == ["alder", "birch", "cedar"] * 2


def test_the_window_is_bounded_and_holds_the_newest_turns(splitter):
    history = [Turn(("user", "assistant")[index % 2], f"turn{index} " + "很长的内容\n" * 900) for index in range(200)]
    window = build_window(splitter, "它呢", history)
    assert len(window.inputs()["pieces"]) < 400
    assert (shown(window, 198)[0], shown(window, 199)[0]) == ("turn198", "turn199")


@pytest.mark.parametrize(("query", "writable"), [("它呢", True), ("？？", False), ("word " * 200, False)])
def test_only_a_query_that_is_seen_whole_can_be_rewritten(splitter, query, writable):
    assert build_window(splitter, query, [Turn("user", "年假几天")]).writable is writable
