import pytest

from querylift.errors import ConfigError
from querylift.search import open_embedder

pytestmark = pytest.mark.integration

DOCUMENTS = {
    "leave": "Employees get 25 days of paid annual leave.",
    "menu": "How much is the holiday menu in the canteen? Ten euros.",
    "vpn": "Reset your VPN password in the portal.",
}


@pytest.fixture(autouse=True)
def sentence_transformers():
    pytest.importorskip("sentence_transformers")


def test_a_real_embedder_finds_what_shares_no_word(found):
    settings = {"type": "hybrid", "corpus": DOCUMENTS, "embedder": "sentence-transformers/all-MiniLM-L6-v2"}
    assert found({"corpus": DOCUMENTS}, "vacation allowance for staff") == []
    assert found(settings, "vacation allowance for staff")[0] == "leave"


def test_a_real_cross_encoder_corrects_the_order(found):
    question = "How much holiday do employees get?"
    assert found({"corpus": DOCUMENTS}, question)[0] == "menu"
    assert found({"corpus": DOCUMENTS}, question, reranker="cross-encoder/ms-marco-MiniLM-L6-v2")[0] == "leave"


def test_a_folder_with_no_model_is_a_config_error(tmp_path):
    with pytest.raises(ConfigError, match="cannot be loaded"):
        open_embedder(tmp_path)
