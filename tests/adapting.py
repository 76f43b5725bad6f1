"""The one conversation that the adapters' tests share."""

from stand_in import StandInModel

ASKED, SAID = "What is Harbor Drive?", "Harbor Drive is our file storage."
QUERY, REWRITE = "How much does it cost?", "How much does Harbor Drive cost?"


def sure():
    return StandInModel(0.95, REWRITE)


def unsure():
    """Leaves the turn to the LLM."""
    return StandInModel(0.95)
