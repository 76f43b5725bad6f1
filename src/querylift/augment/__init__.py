"""Multiply a test set: generators propose other wordings of a question, and filters keep those that mean the same."""

from querylift.augment.augmenter import Augmenter
from querylift.augment.candidates import Augmented, Candidate, Question
from querylift.augment.follow_ups import FollowUps
from querylift.augment.glossary_swaps import GlossarySwaps
from querylift.augment.meaning import Embedding, Judge
from querylift.augment.paraphrases import Paraphrases
from querylift.augment.surface import Surface
from querylift.augment.synonyms import Synonyms
from querylift.augment.wording import Pareto, Threshold, Weighted

__all__ = [
    "Augmented",
    "Augmenter",
    "Candidate",
    "Embedding",
    "FollowUps",
    "GlossarySwaps",
    "Judge",
    "Paraphrases",
    "Pareto",
    "Question",
    "Surface",
    "Synonyms",
    "Threshold",
    "Weighted",
]
