import json
from pathlib import Path

import pytest

from querylift.errors import InputError
from querylift.train.workspace import Workspace

JOB = {"the data": ["a"], "steps": 5}


def drafted(folder, weights, job=JOB, fresh=False):
    workspace = Workspace(folder)
    workspace.begin(job, fresh=fresh)
    (workspace.draft / "weights").write_text(weights)
    return workspace


def test_a_model_appears_whole_and_replaces_only_the_last_one(tmp_path):
    folder = tmp_path / "model"
    first = drafted(folder, "old")
    assert not folder.exists()
    first.publish({"kind": "builtin"})
    second = drafted(folder, "new")
    assert (folder / "weights").read_text() == "old"
    second.publish({})
    assert (folder / "weights").read_text() == "new" and list(tmp_path.iterdir()) == [folder]
    assert json.loads((folder / "training.json").read_text())["format"] == 1


def test_a_kill_between_the_two_moves_loses_nothing(tmp_path, monkeypatch):
    folder, rename = tmp_path / "model", Path.rename
    drafted(folder, "old").publish({})
    workspace = drafted(folder, "new")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "rename", lambda path, target: 1 / 0 if target == folder else rename(path, target))
        workspace.publish({})
    Workspace(folder).begin(JOB, fresh=False)
    assert (folder / "weights").read_text() == "old"


def test_a_checkpoint_serves_only_its_own_job(tmp_path):
    drafted(tmp_path / "model", "").checkpoint.write_text("state")
    assert drafted(tmp_path / "model", "").checkpoint.exists()
    other = {**JOB, "the data": ["b"]}
    with pytest.raises(InputError, match=r"differs from this one in: the data\. .*--fresh"):
        drafted(tmp_path / "model", "", other)
    assert not drafted(tmp_path / "model", "", other, fresh=True).checkpoint.exists()


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("model", "", "is a file"),
        ("model/notes.txt", "", "did not write, such as notes.txt"),
        ("model/training.json", '{"epochs": 3}', "did not write"),
        ("model/training.json", '{"format": 2, "files": []}', "newer querylift"),
        ("model.unfinished/notes.txt", "", "holds other files"),
    ],
)
def test_what_is_not_ours_is_never_replaced(tmp_path, path, text, message):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(text)
    with pytest.raises(InputError, match=message):
        Workspace(tmp_path / "model")


def test_a_file_added_to_the_folder_during_training_survives(tmp_path):
    drafted(tmp_path / "model", "old").publish({})
    workspace = drafted(tmp_path / "model", "new")
    (tmp_path / "model/notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        workspace.publish({})
    assert (tmp_path / "model/notes.txt").exists()
