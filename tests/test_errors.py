import re
import tomllib
from importlib import metadata
from pathlib import Path

from querylift.errors import MissingExtraError

ROOT = Path(__file__).parents[1]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]


def test_a_missing_extra_names_its_own_packages_and_never_querylift():
    for extra in EXTRAS.keys() - {"test", "integration", "lint"}:
        command = re.search(r"Run: pip install (.+)  \(", str(MissingExtraError("This", extra)))[1]
        wanted = {re.match(r"[\w-]+", one)[0] for one in EXTRAS[extra] + EXTRAS["train"] * (extra == "sft")}
        assert set(re.findall(r'"([a-z][\w-]+)', command)) == wanted - {"querylift"}


def test_a_source_tree_that_was_never_installed_points_to_the_checkout(monkeypatch):
    monkeypatch.setattr(metadata.Distribution, "discover", lambda **names: iter(()))
    assert str(MissingExtraError("This", "pdf")).endswith('checkout, run: pip install ".[pdf]"')
