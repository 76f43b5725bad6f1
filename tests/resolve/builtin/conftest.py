import pytest
from tokenizers import Tokenizer

from querylift.resolve.builtin import BuiltinModel
from querylift.resolve.builtin.folder import SHIPPED, TOKENIZER
from querylift.resolve.builtin.units import Splitter


@pytest.fixture(scope="session")
def model():
    return BuiltinModel()


@pytest.fixture(scope="session")
def splitter():
    return Splitter(Tokenizer.from_file(str(SHIPPED / TOKENIZER)))
