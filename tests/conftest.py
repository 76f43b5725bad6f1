import io
import os
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def throwaway_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("QUERYLIFT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def real_llm():
    spec, url = os.environ.get("QUERYLIFT_TEST_LLM"), os.environ.get("QUERYLIFT_TEST_LLM_URL")
    if not (spec and url):
        pytest.skip("needs an LLM server: run scripts/local-llm, and set QUERYLIFT_TEST_LLM and QUERYLIFT_TEST_LLM_URL")
    return spec, url


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the real command in this process and in an empty folder: `cli("rewrite", "hi").out`, `.err` or `.code`."""
    from querylift.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["querylift", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit.value.code, out=out, err=err)

    return run
