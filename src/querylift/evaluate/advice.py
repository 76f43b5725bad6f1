"""Rules of thumb from a log's make-up to what is worth measuring on it. Only eval can say what pays."""

from collections.abc import Mapping

# What to try, the share that suggests it, the least share that does, and why.
_RULES = (
    ("resolve", "follow_ups", 0.05, "{} of the queries are follow-ups"),
    ("terms", "glossary_terms", 0.03, "{} have a term of the glossary"),
    ("terms", "unknown_acronyms", 0.03, "{} have an acronym to add to a glossary: try querylift glossary mine"),
    ("terms", "fiscal_periods", 0.03, "{} name a fiscal period"),
    ("acronyms", "unknown_acronyms", 0.1, "{} have an acronym that the glossary lacks, which an LLM may know"),
    ("multi-query", "short", 0.2, "{} are short, and may lack the documents' words"),
    ("hyde", "long", 0.3, "{} are long questions, which read unlike their answers"),
    ("decompose", "comparisons", 0.05, "{} compare things, which different passages may describe"),
    ("step-back", "comparisons", 0.05, "{} compare things, which a broader passage may cover"),
    ("translate", "languages", 0.1, "{} are in the other language, which matters if the documents are in one"),
    ("auto", "simple", 0.2, "{} are simple questions, for which the router asks no LLM"),
    ("auto", "exact_codes", 0.1, "{} have an exact code, for which the router asks no LLM"),
    ("cache", "repeats", 0.1, "{} repeat an earlier query: keep LLM replies on disk or in Redis"),
)


def advise(shares: Mapping[str, float]) -> dict[str, str]:
    reasons: dict[str, list[str]] = {}
    for suggestion, trait, least, reason in _RULES:
        if (share := shares.get(trait, 0)) >= least:
            reasons.setdefault(suggestion, []).append(reason.format(f"{share:.0%}"))
    return {suggestion: "; ".join(found) for suggestion, found in reasons.items()}
