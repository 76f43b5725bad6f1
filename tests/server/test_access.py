import socket

import pytest
from serving import KEY, TURN

from querylift.server.service import Service


def test_with_a_key_every_route_but_health_needs_it(serve):
    client = serve(api_key=KEY)
    routes = [(method, route.path) for route in client.app.routes for method in route.methods] + [("GET", "/nowhere")]
    assert {path for method, path in routes if client.request(method, path).status_code != 401} == {"/health", "/ready"}
    assert client.post("/v1/rewrite", json=TURN, headers={"Authorization": f"bearer {KEY}"}).status_code == 200
    assert client.get("/", auth=("anyone", KEY)).status_code == 200


@pytest.mark.parametrize("header", [f"Bearer {KEY}x", f"Bearer {KEY[:-1]}", "Bearer", KEY, "Basic !", "Bearer 钥匙"])
def test_a_wrong_key_is_refused(serve, header):
    response = serve(api_key=KEY).get("/metrics", headers={"Authorization": header.encode()})
    assert response.status_code == 401
    assert "Basic" in response.headers["WWW-Authenticate"]


def test_with_no_key_a_web_page_under_another_name_is_refused(serve):
    def post(client, host):
        return client.post("/v1/rewrite", json=TURN, headers={"Host": host, "Origin": f"http://{host}"}).status_code

    assert [post(serve(), host) for host in ("localhost:8000", "127.0.0.1", "localhost.test")] == [200, 200, 403]
    assert post(serve(allow_no_key=True), "rag.test") == 200


def test_another_host_with_no_key_needs_a_flag(cli, monkeypatch):
    monkeypatch.setenv("QUERYLIFT_API_KEY", " ")
    result = cli("serve", "--host", "0.0.0.0")
    assert (result.code, "--allow-no-key" in result.err) == (2, True)


def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert (result.code, "another --port" in result.err) == (2, True)


def test_even_a_bug_does_not_log_what_the_user_wrote(serve, monkeypatch, caplog):
    async def buggy(self, query, *_):
        raise KeyError(query)

    monkeypatch.setattr(Service, "rewrite", buggy)
    assert serve().post("/v1/rewrite", json=TURN).status_code == 500
    assert "KeyError" in caplog.text
    assert TURN["query"] not in caplog.text
