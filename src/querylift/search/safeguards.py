"""What no variant may take from the user: the best hit for their own words, and the document with their code."""

from collections.abc import Sequence
from dataclasses import replace

from querylift.search.terms import codes
from querylift.types import Hit

# Within the first five however many hits are asked for, so that asking for more does not change those five.
_KEPT_WITHIN = 5


def keep_places(ranking: Sequence[Hit], kept: Sequence[Hit], k: int) -> tuple[list[Hit], list[str]]:
    """Lift each of `kept` into the last of the first places. Returns the ranking, and the ids that were lifted.

    First place is never given away like this: with k = 1, no rewrite could otherwise change anything.
    """
    places = min(k, _KEPT_WITHIN)
    wanted = list({hit.id: hit for hit in kept}.values())
    hits = list(ranking)
    safe = {hit.id for hit in wanted}
    lifted: list[str] = []
    for hit in wanted:
        if hit.id in {other.id for other in hits[:places]}:
            continue
        free = [at for at in range(1, places) if at >= len(hits) or hits[at].id not in safe]
        if free:
            own = next((other for other in hits if other.id == hit.id), hit)
            hits = [other for other in hits if other.id != hit.id]
            # Swap it in, so that a kept hit further down the first places is not pushed out.
            displaced = hits[free[-1] : free[-1] + 1]
            hits[free[-1] : free[-1] + 1] = [own]
            hits[places:places] = displaced
            lifted.append(hit.id)
    return (_in_order(hits) if lifted else hits), lifted


def keep_code_first(ranking: Sequence[Hit], leaders: Sequence[Hit], question: str) -> tuple[list[Hit], str | None]:
    """A hit that led a plain ranking, and is the only one with a code from the question, stays first."""
    asked = codes(question)
    for leader in leaders if asked and ranking else ():
        if leader.id == ranking[0].id:
            continue
        own = asked & codes(f"{leader.id} {leader.text}")
        for hit in ranking:
            if own and hit.id != leader.id:
                own -= codes(hit.text)
        if own:
            first = next((hit for hit in ranking if hit.id == leader.id), replace(leader, score=ranking[-1].score))
            return _in_order([first, *(hit for hit in ranking if hit.id != leader.id)]), leader.id
    return list(ranking), None


def _in_order(hits: list[Hit]) -> list[Hit]:
    """Each place keeps its score, so a caller who sorts by score gets the same order."""
    scores = sorted((hit.score for hit in hits), reverse=True)
    return [replace(hit, score=score) for hit, score in zip(hits, scores, strict=True)]
