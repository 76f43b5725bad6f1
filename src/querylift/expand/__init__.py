"""Expansion: steps that add more things to search for to a Rewrite, and never change its text."""

from querylift.expand.acronyms import Acronyms
from querylift.expand.auto import Auto
from querylift.expand.decompose import Decompose
from querylift.expand.ensemble import Ensemble
from querylift.expand.feedback import Feedback
from querylift.expand.hyde import HyDE
from querylift.expand.mining import mine_definitions
from querylift.expand.multi_query import MultiQuery
from querylift.expand.queries import query_type
from querylift.expand.step_back import StepBack
from querylift.expand.strategies import STRATEGIES, build_steps, strategy_names, uses_llm
from querylift.expand.terms import Terms
from querylift.expand.translate import Translate

__all__ = [
    "STRATEGIES",
    "Acronyms",
    "Auto",
    "Decompose",
    "Ensemble",
    "Feedback",
    "HyDE",
    "MultiQuery",
    "StepBack",
    "Terms",
    "Translate",
    "build_steps",
    "mine_definitions",
    "query_type",
    "strategy_names",
    "uses_llm",
]
