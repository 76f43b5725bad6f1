import asyncio

import pytest

from querylift.search import Searcher
from querylift.types import Context, Rewrite, Status, Variant

TOPICS = ("leave", "travel", "vpn")


@pytest.fixture
def documents():
    return [
        {"id": "annual", "text": "annual leave", "team": "hr", "year": 2024, "public": True, "tags": ["a", "b"]},
        {"id": "sick", "text": "sick leave before travel", "team": "hr-ops", "year": 2023, "public": False},
        {"id": "trip", "text": "travel costs", "team": "finance", "year": 2024, "public": True, "tags": ["b"]},
        {"id": "remote", "text": "vpn set-up", "team": "it", "year": 2022, "public": False},
    ]


@pytest.fixture
def by_topic():
    """An embedder with one axis for each topic, to which a holiday is leave."""
    return lambda texts: [[text.replace("holiday", "leave").count(topic) + 0.01 for topic in TOPICS] for text in texts]


@pytest.fixture
def search():
    def run(retriever, query, *variants, text=None, k=5, filter=None, deadline=None, **options):
        variants = tuple(Variant(variant) if isinstance(variant, str) else variant for variant in variants)
        rewrite = Rewrite(query, text or query, Status.BYPASS_EMPTY_HISTORY, variants)

        async def once():
            searcher = Searcher(retriever=retriever, **options)
            try:
                return await searcher.search(rewrite, Context(filter=filter, deadline=deadline), k)
            finally:
                await searcher.aclose()

        return asyncio.run(once())

    return run


@pytest.fixture
def found(search):
    return lambda *arguments, **options: [hit.id for hit in search(*arguments, **options).hits]


@pytest.fixture
def check_filters(found):
    """The one filter language, which every store that holds `documents` must answer alike."""

    def check(store):
        for filter, expected in [
            (None, {"annual", "sick", "trip", "remote"}),
            ({"team": "hr"}, {"annual"}),
            ({"team": ["hr", "it"]}, {"annual", "remote"}),
            ({"year": 2024}, {"annual", "trip"}),
            ({"year": "2024", "team": "finance"}, {"trip"}),
            ({"public": "false"}, {"sick", "remote"}),
            ({"public": True}, {"annual", "trip"}),
            ({"tags": "b"}, {"annual", "trip"}),
            ({"team": []}, set()),
            ({"absent": "x"}, set()),
        ]:
            assert set(found(store, 'leave AND "travel (vpn]', filter=filter)) == expected, filter

    return check
