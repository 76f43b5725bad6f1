import pytest

from querylift.server.dify import scaled


def retrieve(client, query, threshold=0.0, **more):
    setting = {"top_k": 3, "score_threshold": threshold}
    return client.post("/retrieval", json={"knowledge_id": "x", "query": query, "retrieval_setting": setting, **more})


def condition(operator, value, name="team"):
    return {"name": name, "comparison_operator": operator, "value": value}


def test_a_query_is_expanded_and_records_have_difys_shape(serve, documents):
    client = serve(retriever=documents, glossary={"FCF": ["free cash flow"]})
    record = {"content": "Free cash flow rose", "score": 1.0, "title": "fcf", "metadata": {"id": "fcf"}}
    assert retrieve(client, "FCF", metadata_condition=None).json() == {"records": [record]}
    assert retrieve(client, "").json() == {"records": []}


def test_the_threshold_and_conditions_narrow_the_records(serve, documents):
    client = serve(retriever=documents)

    def ids(**fields):
        return [
            record["metadata"]["id"] for record in retrieve(client, "Harbor Drive cost", **fields).json()["records"]
        ]

    assert ids() == ["drive", "laptop"]
    assert ids(threshold=0.9) == ["drive"]
    assert ids(metadata_condition={"conditions": [condition("is", "it")]}) == ["laptop"]
    assert ids(metadata_condition={"conditions": [condition("in", "it, sales")]}) == ["drive", "laptop"]
    either = [condition("is", "it"), condition("in", ["sales"])]
    assert ids(metadata_condition={"logical_operator": "or", "conditions": either}) == ["drive", "laptop"]


@pytest.mark.parametrize(
    "conditions",
    [
        {"conditions": [condition("is not", "it")]},
        {"conditions": [condition("is", "it"), condition("is", "hr")]},
        {"logical_operator": "or", "conditions": [condition("is", "it"), condition("is", "x", name="year")]},
    ],
)
def test_a_condition_that_cannot_be_applied_is_never_ignored(serve, documents, conditions):
    assert retrieve(serve(retriever=documents), "cost", metadata_condition=conditions).status_code == 422


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([], []), ([8, 2], [1, 0.25]), ([0, 0], [1, 1]), ([3, 1, -1], [1, 0.5, 0]), ([4, 1, 2], [1, 0.25, 0.25])],
)
def test_scores_run_from_one_down_to_zero(scores, expected):
    assert scaled(scores) == expected
