import pytest

from querylift.resolve.builtin.window import build_glance
from querylift.types import Turn

HISTORY = [Turn("user", "Where do I update my bank details?"), Turn("assistant", "Open the Payroll tab. " * 40)]


@pytest.fixture
def encoded(model, monkeypatch):
    """The size of each window that the encoder is given."""
    sizes, encode = [], model._encode
    monkeypatch.setattr(model, "_encode", lambda window: sizes.append(len(window.slots)) or encode(window))
    return sizes


def test_a_glance_stays_small_however_long_the_conversation(splitter):
    window = build_glance(splitter, "and my address?", HISTORY * 500)
    assert len(window.inputs()["pieces"]) < 48
    assert {"address", "bank"} <= {slot.unit.key for slot in window.slots}


def test_a_plainly_standalone_turn_pays_for_the_glance_alone(model, encoded):
    assert model.read("What is the capital of Australia?", HISTORY).dependence < 0.2
    assert len(encoded) == 1
    assert encoded[0] < 48


def test_a_turn_settled_at_a_glance_still_gives_readings_when_asked(model):
    assert model.read("What is the capital of Australia?", HISTORY).readings()


def test_each_window_is_encoded_once(model, encoded):
    analysis = model.read("how long does it take?", HISTORY)
    assert analysis.dependence > 0.5
    assert analysis.readings()
    glance, whole = encoded
    assert glance < whole


def test_a_glance_sees_the_question_that_a_turn_replies_to(splitter):
    asked = Turn("assistant", "Open the Payroll tab. " * 20 + "Which account do you mean?")
    window = build_glance(splitter, "the joint one", [HISTORY[0], asked])
    assert "account" in {slot.unit.key for slot in window.slots}
