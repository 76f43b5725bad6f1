"""Format 1 differs from today's in its manifest, so the first release's manifest is put beside the shipped graphs."""

import shutil
from pathlib import Path

import pytest

from querylift import Rewriter, Turn
from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.builtin.folder import MANIFEST, SHIPPED

HISTORY = [Turn("user", "What is Slack?"), Turn("assistant", "A chat app for teams.")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(SHIPPED, tmp_path_factory.mktemp("model"), dirs_exist_ok=True)
    shutil.copy(Path(__file__).with_name("files") / MANIFEST, folder)
    return folder


def test_a_folder_of_format_1_resolves(folder):
    assert Rewriter(model=folder).rewrite("How much does it cost?", HISTORY).text == "How much does Slack cost?"


def test_it_is_never_given_the_glance_that_it_was_not_taught(folder, monkeypatch):
    model, seen = BuiltinModel(folder), []
    encode = model._encode
    monkeypatch.setattr(model, "_encode", lambda window: seen.append(window) or encode(window))
    assert model.read("How much does it cost?", HISTORY).readings()
    assert [list(window.history) for window in seen] == [HISTORY]
