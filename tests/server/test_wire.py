"""What reaches the real command over a socket."""

import http.client
import socket

import pytest
from serving import Server

from querylift import handbook
from querylift.server.door import MAX_BODY_BYTES

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("serve"), "--corpus", handbook.PASSAGES) as server:
        yield server


@pytest.mark.parametrize(
    "start",
    [
        b"Content-Length: 10000000000\r\n\r\n{",
        b"Transfer-Encoding: chunked\r\n\r\n" + (b"100000\r\n" + b" " * 2**20 + b"\r\n") * 4 + b"1\r\n \r\n",
    ],
    ids=["declared", "chunked"],
)
def test_a_body_over_the_limit_is_refused_before_it_ends(server, start):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(b"POST /v1/rewrite HTTP/1.1\r\nHost: localhost\r\n" + start)
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert (response.status, b"4 MB" in response.read()) == (413, True)
        assert connection.recv(1) == b""


@pytest.mark.parametrize(("size", "code"), [(MAX_BODY_BYTES, 200), (MAX_BODY_BYTES + 1, 413)])
def test_an_ordinary_client_sees_the_limit(server, size, code):
    body = b'{"query": "VPN"}'.ljust(size)
    response = server.client.post("/v1/rewrite", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == code


def test_schemathesis_finds_no_server_error(server):
    schemathesis = pytest.importorskip("schemathesis")
    from hypothesis import HealthCheck, given, settings
    from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

    schema = schemathesis.openapi.from_dict(server.client.get("/openapi.json").json())
    codes = set()
    for path in ("/v1/rewrite", "/v1/rewrite/batch", "/v1/search", "/v1/check", "/retrieval"):
        for mode in schemathesis.GenerationMode:

            @given(schema[path]["POST"].as_strategy(generation_mode=mode))
            @settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
            def fuzz(case):
                response = case.call(base_url=server.url)
                codes.add(response.status_code)
                case.validate_response(response, checks=[status_code_conformance, response_schema_conformance])

            fuzz()
    assert {200, 422} <= codes
    assert max(codes) < 500
    assert "A bug" not in server.log
