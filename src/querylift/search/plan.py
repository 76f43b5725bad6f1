"""What to ask one store for a Rewrite, and how much each answer counts."""

from dataclasses import dataclass

from querylift.types import KEYWORDS, Rewrite

# query2doc (Wang et al., 2023) writes the question five times, so that the longer passage does not drown it.
_QUESTION_REPEATS = 5
_REWRITE_WEIGHT = 0.9


@dataclass(frozen=True)
class Plan:
    """`plain` and `boosted` are each one ranking, summed by score; each of `expansions` is a ranking of its own.

    `boosted` is the plain queries with the HyDE `passages` added. If it is answered, it replaces `plain`.
    """

    plain: dict[str, float]
    boosted: dict[str, float]
    passages: tuple[str, ...]
    expansions: dict[str, float]

    def queries(self) -> list[str]:
        return [*self.plain, *self.boosted, *self.expansions]


def plan_for(rewrite: Rewrite, *, lexical: bool) -> Plan:
    variants = [variant for variant in rewrite.variants if variant.text.strip() and variant.weight > 0]
    readings = [(variant.text, variant.weight) for variant in variants if variant.step == "resolve"]
    if not readings and rewrite.text != rewrite.query:
        readings = [(rewrite.text, _REWRITE_WEIGHT)]
    keywords = [(variant.text, variant.weight) for variant in variants if variant.step == KEYWORDS]
    if keywords and lexical:  # A dense store ranks worse with them.
        readings = [(text, weight / 2) for text, weight in (*readings, *keywords)]
    plain = {rewrite.query: max(0.0, 1 - sum(weight for _, weight in readings))}
    for text, weight in readings:
        plain[text] = plain.get(text, 0.0) + weight

    passages = tuple(dict.fromkeys(v.text for v in variants if v.kind == "passage")) if lexical else ()
    repeats = _QUESTION_REPEATS * len(passages)
    boosted = {" ".join([*[text] * repeats, *passages]): weight for text, weight in plain.items()} if passages else {}

    expansions: dict[str, float] = {}
    for variant in variants:
        if variant.step != KEYWORDS and variant.text not in plain and variant.text not in passages:
            expansions[variant.text] = max(variant.weight, expansions.get(variant.text, 0.0))
    return Plan(plain, boosted, passages, expansions)
