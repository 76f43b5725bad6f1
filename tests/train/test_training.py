import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")
pytest.importorskip("onnx", reason="needs the train extra")

from querylift.resolve.builtin import BuiltinModel  # noqa: E402
from querylift.train.calibrate import calibrate  # noqa: E402
from querylift.train.dialogues import Example  # noqa: E402
from querylift.train.export import export, load_folder  # noqa: E402
from querylift.train.lessons import Material  # noqa: E402
from querylift.train.loop import Schedule, fit  # noqa: E402
from querylift.types import Turn  # noqa: E402

pytestmark = pytest.mark.integration

HISTORY = (Turn("user", "How do I renew a parking permit?"), Turn("assistant", "Use the Civic portal."))


def test_the_shipped_weights_load_back_into_torch_and_export_again(tmp_path):
    export(load_folder(), tmp_path)
    shipped, again = (BuiltinModel(folder).read("how much is it?", HISTORY) for folder in (None, tmp_path))
    assert again.gate_logit == pytest.approx(shipped.gate_logit, abs=0.1)
    assert again.candidates()[0][0].text == shipped.candidates()[0][0].text


def test_a_killed_run_resumes_and_learns_what_it_is_taught(tmp_path):
    # No sensible model writes this unless it is taught to.
    odd = Example("how much is it?", HISTORY, "Civic how much renew?")
    material, checkpoint = Material(examples=[odd]), tmp_path / "checkpoint.safetensors"
    fit(load_folder, material, Schedule(steps=2), checkpoint, print)

    reports = []
    model = fit(lambda: pytest.fail("started afresh"), material, Schedule(steps=8), checkpoint, reports.append)
    export(model, tmp_path)
    assert reports[0].startswith("step 8/8")
    assert BuiltinModel(tmp_path).read(odd.query, HISTORY).readings()[0].text == odd.rewrite

    calibrate(tmp_path, [odd, Example("Who won the 1998 World Cup?", HISTORY, "Who won the 1998 World Cup?")])
    manifest = BuiltinModel(tmp_path).manifest
    assert manifest.confidence["probability"] > 0
    assert manifest.glance["logit"] > 0
