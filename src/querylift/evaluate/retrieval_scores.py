"""What one ranking scores against one query's judgements, as trec_eval counts."""

import math
from collections.abc import Iterable, Mapping, Sequence


def retrieval_names(k: int) -> list[str]:
    cuts = sorted({5, 10, k})
    return [*(f"Hit@{cut}" for cut in sorted({1, *cuts})), *(f"Recall@{cut}" for cut in cuts), "MRR", "nDCG@10"]


def retrieval_scores(ranking: Sequence[str], grades: Mapping[str, int], k: int) -> dict[str, float]:
    """A grade above 0 is relevant, and is the document's gain for nDCG. An empty ranking scores 0 on everything."""
    gains = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    ranks = [rank for rank, id in enumerate(ranking, 1) if grades.get(id, 0) > 0]
    scores = {"Hit@1": float(ranks[:1] == [1]), "MRR": 1 / ranks[0] if ranks else 0.0}
    for cut in {5, 10, k}:
        found = sum(rank <= cut for rank in ranks)
        scores[f"Hit@{cut}"], scores[f"Recall@{cut}"] = float(found > 0), found / max(1, len(gains))
    scores["nDCG@10"] = _dcg(max(0, grades.get(id, 0)) for id in ranking[:10]) / _dcg(gains[:10]) if gains else 0.0
    return scores


def _dcg(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
