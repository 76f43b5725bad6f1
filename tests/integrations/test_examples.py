import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = {"langchain": "langchain_core", "llama_index": "llama_index.core", "haystack": "haystack"}


@pytest.mark.integration
@pytest.mark.parametrize("adapter", PACKAGES)
def test_the_example_is_short_and_finds_the_answer_and_the_manual_goes_on_from_it(adapter, capsys):
    pytest.importorskip(PACKAGES[adapter], reason="needs the framework's extra")
    example = ROOT / "examples" / f"{adapter}_history.py"
    assert len(example.read_text(encoding="utf-8").splitlines()) < 20
    names = runpy.run_path(str(example))
    assert capsys.readouterr().out == "Harbor Drive costs $8. {'topic': 'Drive'}\n"
    manual = (ROOT / "docs" / "integrations.md").read_text(encoding="utf-8")
    [code] = [code for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if f".{adapter} import" in code]
    exec(code, names)
    assert "Harbor Drive" in capsys.readouterr().out
