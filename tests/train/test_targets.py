from pathlib import Path

import pytest
from tokenizers import Tokenizer

from querylift.errors import InputError
from querylift.resolve.builtin.folder import SHIPPED, TOKENIZER, read_manifest
from querylift.resolve.builtin.programme import render
from querylift.resolve.builtin.units import Splitter
from querylift.resolve.builtin.window import build_window
from querylift.train.dialogues import read_dialogues
from querylift.train.targets import find_programme
from querylift.types import Turn

SPLITTER = Splitter(Tokenizer.from_file(str(SHIPPED / TOKENIZER)))
WORDS = read_manifest(SHIPPED).words


@pytest.mark.parametrize(
    ("earlier", "query", "rewrite", "steps"),
    [
        ("高铁票怎么退", "那飞机票呢？", "飞机票怎么退？", 2),
        ("what is Cloud Sync", "is it free?", "is Cloud Sync free?", 2),
        ("what is Cloud Sync", "price?", "price of Cloud Sync?", 3),
    ],
)
def test_the_shortest_programme_spells_the_rewrite(earlier, query, rewrite, steps):
    window = build_window(SPLITTER, query, [Turn("user", earlier)])
    programme = [equal[0] for equal in find_programme(window, rewrite, WORDS)]
    assert (render(window, programme, WORDS)[0], len(programme)) == (rewrite, steps)


def test_a_rewrite_with_new_content_has_no_programme():
    window = build_window(SPLITTER, "is it free?", [Turn("user", "what is Cloud Sync")])
    assert find_programme(window, "is Dropbox free?", WORDS) is None


def test_dialogue_labels(tmp_path):
    (path := tmp_path / "talk.txt").write_text("U: tea?\nA: a\\nb\nU: price => tea price\nU: hi => ~\n\nU: next\n")
    first, second = read_dialogues(path)
    assert (first.rewrite, first.history[1].content, second.dependent) == ("tea price", "a\nb", False)
    assert second.resolved_history[2].content == "tea price"


def test_a_missing_label_is_reported_by_line(tmp_path):
    (path := tmp_path / "talk.txt").write_text("U: tea?\nU: price\n")
    with pytest.raises(InputError, match="line 2"):
        list(read_dialogues(path))


def test_the_projects_dialogues_are_well_formed_and_split_three_ways():
    examples = list(read_dialogues(Path(__file__).parents[2] / "training" / "dialogues"))
    assert {example.split for example in examples} == {"train", "calibration", "test"}
