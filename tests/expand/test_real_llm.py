"""The server's model may be tiny, so these assert only what must hold whatever it writes."""

import re

import pytest
from expanding import expand, texts

from querylift.expand import build_steps
from querylift.llm import close, connect
from querylift.llm.replies import sameness

pytestmark = pytest.mark.integration

JUNK = re.compile(r"\n|```|<think>|UNCHANGED|^(?:\d+[.)] |[-*] |(?:Question|User|Assistant):)")


@pytest.mark.parametrize(
    ("strategy", "question", "calls"),
    [
        ("multi-query", "laptop warranty period", 1),
        ("hyde", "Why is the sea salty?", 1),
        ("step-back", "Is steel or aluminium better for a bicycle frame?", 1),
        ("decompose", "When does the library open, and how many books can I borrow?", 1),
        ("translate", "年假有几天？", 1),
        ("acronyms", "Does the CPU limit the GPU?", 1),
        ("auto", "退款流程", 1),
        ("ensemble", "What colour is a ripe banana?", 2),
    ],
)
def test_every_llm_strategy(real_llm, strategy, question, calls):
    llm = connect(*real_llm)
    # One full passage is enough: a small model on a CPU takes long over it.
    prompts = {"hyde": "Answer in one short sentence: {query}"} if strategy == "ensemble" else {}
    steps = build_steps(strategy, llm=llm, prompts=prompts, options={"multi-query": {"n": 2}})
    result = expand(steps, question, seconds=300)
    close(llm)
    assert {event.outcome for event in result.trace} <= {"expanded", "nothing", "routed"}, result.trace
    assert (result.text, result.usage.calls) == (question, calls)
    assert result.usage.prompt_tokens > 30
    assert result.usage.completion_tokens >= calls
    assert result.variants or result.trace[-1].reason
    assert len({sameness(text) for text in [question, *texts(result)]}) == 1 + len(result.variants)
    for variant in result.variants:
        assert not JUNK.search(variant.text)
        assert variant.kind == "passage" or not re.search(r"\d", variant.text)
