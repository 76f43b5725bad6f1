import pytest

from querylift.cli.options import Setup, Store
from querylift.config import Settings

HYBRID = {"type": "hybrid", "corpus": "docs", "embedder": "mine", "weights": [1, 2]}
CHROMA = {"type": "chroma", "collection": "docs"}


@pytest.mark.parametrize(("llm", "url"), [(None, "http://gpu"), ("vllm:large", "http://gpu"), ("openai:mini", None)])
def test_a_configured_url_stays_with_its_provider(tmp_path, llm, url):
    (config := tmp_path / "querylift.toml").write_text('llm = "vllm:small"\nllm_url = "http://gpu"')
    assert Setup(config=config, llm=llm).settings().llm_url == url


@pytest.mark.parametrize(
    ("configured", "options", "retriever"),
    [
        (HYBRID, {"corpus": "new"}, {**HYBRID, "corpus": "new"}),
        (HYBRID, {"mode": "bm25"}, {"type": "bm25", "corpus": "docs"}),
        (HYBRID, {"mode": "dense"}, {"type": "dense", "corpus": "docs", "embedder": "mine"}),
        ("docs", {"embedder": "other"}, {"type": "hybrid", "corpus": "docs", "embedder": "other"}),
        (CHROMA, {"embedder": "other"}, CHROMA),
        (CHROMA, {"corpus": "new"}, {"type": "bm25", "corpus": "new"}),
    ],
)
def test_options_change_only_what_they_name_of_a_configured_store(configured, options, retriever):
    assert Store(**options).applied_to(Settings.of({"retriever": configured})).retriever == retriever
