from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from serving import REWRITTEN
from stand_in import StandInModel

from querylift import Rewriter
from querylift.server.app import create_app
from querylift.server.options import Options


@pytest.fixture
def serve():
    """A client of the application in this process. Keywords are the service's options or the Rewriter's settings."""
    with ExitStack() as stack:

        def start(**settings):
            options = Options(**{name: settings.pop(name) for name in vars(Options()) if name in settings})
            rewriter = Rewriter(**{"model": StandInModel(0.95, REWRITTEN), **settings})
            return stack.enter_context(TestClient(create_app(rewriter, options)))

        yield start


@pytest.fixture
def documents():
    return [
        {"id": "laptop", "text": "The cost of a laptop", "team": "it"},
        {"id": "drive", "title": "Prices", "text": "Harbor Drive plans cost 4 dollars", "team": "sales"},
        {"id": "fcf", "text": "Free cash flow rose"},
    ]
