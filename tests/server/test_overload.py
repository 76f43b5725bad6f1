import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from scripted import HANG, ScriptedLLM
from serving import REWRITTEN, TURN, eventually, metric
from stand_in import StandInModel

from querylift.errors import ModelError
from querylift.server import door


class HeldModel(StandInModel):
    """Works for as long as the test likes."""

    def __init__(self):
        super().__init__(0.95, REWRITTEN)
        self.release = threading.Event()

    def read(self, query, history):
        analysis = super().read(query, history)
        self.release.wait()
        return analysis


@pytest.fixture
def model():
    yield (model := HeldModel())
    model.release.set()


@pytest.fixture
def callers():
    with ThreadPoolExecutor(20) as pool:
        yield pool


def test_a_full_queue_sheds_at_once_and_recovers(serve, callers, model):
    client = serve(model=model, max_queue=3)
    calls = [callers.submit(client.post, "/v1/rewrite", json=TURN) for _ in range(20)]
    eventually(lambda: sum(call.done() for call in calls) == 15)
    shed = [call.result() for call in calls if call.done()]
    assert {(response.status_code, response.headers["Retry-After"]) for response in shed} == {(503, "1")}
    assert (metric(client, "queue_depth"), metric(client, "shed_total", reason="queue")) == (5, 15)
    assert client.get("/health").status_code == 200
    model.release.set()
    assert [call.result().json().get("text") for call in calls].count(REWRITTEN) == 5
    assert client.post("/v1/rewrite", json=TURN).status_code == 200
    assert metric(client, "queue_depth") == metric(client, "in_flight") == 0


def test_time_in_the_queue_counts_and_abandoned_work_never_starts(serve, callers, model):
    client = serve(model=model)
    running = [callers.submit(client.post, "/v1/rewrite", json=TURN) for _ in range(2)]
    eventually(lambda: len(model.calls) == 2)
    late = client.post("/v1/rewrite", json=TURN | {"deadline_ms": 30}).json()
    assert (late["status"], late["text"]) == ("FALLBACK_TIMEOUT", TURN["query"])
    assert client.post("/v1/check", json=TURN | {"candidate": "x", "deadline_ms": 30}).status_code == 504
    eventually(lambda: metric(client, "queue_depth") == 2)
    model.release.set()
    assert [call.result().json()["text"] for call in running] == [REWRITTEN] * 2
    assert len(model.calls) == 2


def test_the_rows_of_an_admitted_batch_wait_for_room(serve):
    results = serve(max_queue=0).post("/v1/rewrite/batch", json={"rows": [TURN] * 6}).json()["results"]
    assert [result["text"] for result in results] == [REWRITTEN] * 6


def test_waits_for_the_llm_do_not_hold_up_other_turns(serve):
    llm = ScriptedLLM(HANG)
    client = serve(llm=llm, cache=False, max_queue=0)
    waiting = []
    for count in range(1, 7):
        # The guard turns down the stand-in's reading of this query, so the LLM is asked.
        turn = TURN | {"query": "Is it free?", "deadline_ms": 60_000}
        waiting.append(client.portal.start_task_soon(_post, client.app, turn))
        eventually(lambda count=count: len(llm.calls) == count)
    assert client.post("/v1/rewrite", json=TURN).json()["text"] == REWRITTEN
    assert metric(client, "in_flight") == 6
    for call in waiting:
        call.cancel()


async def _post(app, turn):
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost") as client:
        await client.post("/v1/rewrite", json=turn)


def test_the_built_in_model_writes_while_the_llm_is_down(serve):
    client = serve(llm=ScriptedLLM(ModelError("down")), writer="llm")
    statuses = [client.post("/v1/rewrite", json=TURN).json()["status"] for _ in range(6)]
    assert statuses == ["FALLBACK_MODEL_ERROR"] * 5 + ["SUCCESS_REWRITTEN"]
    assert client.get("/ready").json() == {"status": "ready", "breakers": {"first": "open"}}
    assert metric(client, "breaker_open", llm="first") == 1


@pytest.mark.parametrize(
    ("limit", "reason"),
    [("_MAX_REQUESTS", "requests"), ("_MAX_HELD_BYTES", "memory"), ("_MAX_BLOCKING_JOBS", "threads")],
)
def test_each_other_limit_sheds(serve, monkeypatch, limit, reason):
    client = serve()
    monkeypatch.setattr(door, limit, 0)
    assert client.post("/v1/rewrite", json=TURN).status_code == 503
    assert (metric(client, "shed_total", reason=reason), metric(client, "in_flight")) == (1, 0)
