import asyncio
import signal
import sys
import time

import pytest
from scripted import ScriptedLLM

from querylift.errors import ConfigError, MissingExtraError
from querylift.llm.cache import CachedLLM
from querylift.llm.redis_store import RedisStore


def worker(redis, reply, **options):
    llm = CachedLLM(ScriptedLLM(reply), stores=[RedisStore(redis.url, timeout_s=0.5, retry_s=0.1)], **options)
    return lambda text: asyncio.run(llm.complete([{"role": "user", "content": text}])).text


@pytest.mark.integration
def test_workers_share_replies_until_they_expire(redis):
    first, second = worker(redis, "第一", ttl_s=1), worker(redis, "第二")
    assert [first("q"), second("q")] == ["第一", "第一"]
    time.sleep(1.05)
    assert second("q") == "第二"


@pytest.mark.integration
@pytest.mark.parametrize("fault", ["killed", "frozen"])
def test_its_loss_costs_only_speed_and_it_is_used_again_on_its_return(redis, caplog, fault):
    first, second = worker(redis, "one"), worker(redis, "two")
    assert [first("a"), second("a")] == ["one", "one"]
    redis.stop() if fault == "killed" else redis.process.send_signal(signal.SIGSTOP)
    assert [first("b"), first("b"), second("b")] == ["one", "one", "two"]
    assert caplog.text.count("Redis cannot be used") == 2
    redis.start() if fault == "killed" else redis.process.send_signal(signal.SIGCONT)
    time.sleep(0.15)
    assert [first("c"), second("c")] == ["one", "one"]


@pytest.mark.integration
def test_a_bad_url_is_refused_without_its_password():
    pytest.importorskip("redis")
    with pytest.raises(ConfigError, match="redis://") as caught:
        RedisStore("user:hunter2@127.0.0.1")
    assert "hunter2" not in str(caught.value)


def test_it_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(MissingExtraError, match=r"\[redis\]"):
        RedisStore("redis://127.0.0.1")
