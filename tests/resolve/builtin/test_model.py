import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from querylift.errors import ConfigError
from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.builtin.folder import DECODER, MANIFEST, SHIPPED
from querylift.types import Turn

HISTORY = [Turn("user", "How do I renew a parking permit?"), Turn("assistant", "Use the city portal.")]
TEXTS = st.lists(
    st.sampled_from(["它", "年假", "呢", "it", "VPN", "3.5", "**", "\n1. ", "|", " ", "？"]) | st.text(max_size=4),
    max_size=12,
).map("".join)


def test_the_model_fits_in_45_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 45_000_000


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(TEXTS, st.lists(st.builds(Turn, st.sampled_from(["user", "assistant"]), TEXTS), max_size=4))
def test_readings_only_copy_and_their_sources_are_exact(model, query, history):
    analysis = model.read(query, history)
    assert 0 <= analysis.dependence <= 1
    known = set(query + "".join(turn.content for turn in history) + "".join(model.manifest.words) + " ，I")
    for reading in analysis.readings():
        assert set(reading.text) <= known
        assert reading.sources
        for source in reading.sources:
            assert reading.text[source.start : source.end] == source.text
            assert history[source.turn].content[source.turn_start : source.turn_end] == source.text


def test_keywords_are_the_content_words_of_the_history_that_the_query_lacks(model):
    keywords = model.read("how long does it take to renew?", HISTORY).keywords()
    assert {"parking", "permit"} <= set(keywords)
    assert not {"renew", "a", "the"} & set(keywords)


def test_threads_get_the_same_readings(model):
    queries = ["how much is it?", "and a library card?"] * 4
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda query: model.read(query, HISTORY).readings(), queries))
    assert together == [model.read(query, HISTORY).readings() for query in queries[:2]] * 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (MANIFEST, json.dumps({"format": 99}), "needs a newer querylift"),
        (MANIFEST, "{", "damaged"),
        (DECODER, "cut short", "damaged"),
    ],
)
def test_a_broken_folder_names_its_fault(tmp_path, name, content, message):
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text(content)
    with pytest.raises(ConfigError, match=message):
        BuiltinModel(tmp_path)


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="not a querylift model folder"):
        BuiltinModel(tmp_path)
