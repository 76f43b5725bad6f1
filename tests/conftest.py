import os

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
