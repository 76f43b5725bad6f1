from types import SimpleNamespace

import pytest

from querylift.augment.probe.replies import Response, read_response
from querylift.errors import RetrievalError


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("a", Response("a")),
        (None, Response("")),
        ({"answer": None}, Response("")),
        ({"answer": 15}, Response("15")),
        ({"result": "ok", "message": "success", "data": {"answer": "a"}}, Response("a")),
        ({"choices": [{"message": {"content": "a"}}]}, Response("a")),
        ({"answer": "a", "sources": [{"id": 7, "text": "t"}], "error": None}, Response("a", ("7",), "t")),
        ({"answer": "a", "sources": [{"page": 3}]}, Response("a")),
        ({"hits": {"hits": [{"_id": "x"}]}}, Response(None, ("x",))),
        ([1, 2], Response(None, (*"12",))),
        ([], Response(None, ())),
        (("a", [1]), Response("a", ("1",))),
        (SimpleNamespace(response="a", source_nodes=[SimpleNamespace(node_id="n")]), Response("a", ("n",))),
    ],
)
def test_usual_shapes_need_no_path(reply, expected):
    assert read_response(reply) == expected


def test_paths_and_k():
    reply = {"out": {"say": "a", "from": [{"file": "x"}, {"file": "y"}]}}
    response = read_response(reply, "out.say", "out.from.*.file", k=1)
    assert (response.answer, response.ids) == ("a", ("x",))


@pytest.mark.parametrize(
    ("reply", "path", "message"),
    [
        ({"code": 500, "message": "oops"}, "", "fields code, message.*--answer-path"),
        ({"answer": "", "error": "quota"}, "", "holds an error: quota"),
        ({"answer": "a"}, "data.text", "nothing at 'data.text'.*fields answer"),
    ],
)
def test_a_reply_with_no_answer_is_an_error_that_says_why(reply, path, message):
    with pytest.raises(RetrievalError, match=message):
        read_response(reply, path)
