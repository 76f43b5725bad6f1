import asyncio
import json
import socket
import sys
from contextlib import ExitStack

import pytest
from local_system import serving

from querylift import Rewriter
from querylift.augment.probe import Case, HttpTarget, Prober, Wording, html_page, junit_xml
from querylift.errors import ConfigError
from querylift.types import Turn


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda system: servers.enter_context(serving(system))


def case(query, *variants, **fields):
    return Case(query, variants=[Wording(text, text) for text in variants], **fields)


async def moody(query):
    if query == "hang":
        await asyncio.Event().wait()
    if query == "crash":
        raise ValueError("boom")
    if query == "exit":
        sys.exit(3)
    return "bad" if query == "wrong" else "good"


def test_errors_and_time_outs_are_counted_apart_and_against_the_mark():
    cases = [
        case("q", "fine", "wrong", "hang", "crash", "exit", keywords=["good"]),
        case("wrong", "fine", "wrong", keywords=["good"]),
        case("crash", "fine", keywords=["good"]),
    ]
    report = Prober(target=moody, timeout_s=0.3, pass_mark=0.5).run(cases)
    total = report.total
    assert vars(total) == {"held": 1, "broke": 1, "errors": 2, "timeouts": 1, "unchecked": 1, "original_wrong": 2}
    assert (total.break_rate, total.pass_rate, report.passed) == (1 / 2, 1 / 6, False)
    assert report.originals == {"right": 1, "wrong": 1, "error": 1, "timeout": 0, "unchecked": 0}
    assert report.troubles["error", "ValueError: boom"] == 2


@pytest.mark.parametrize(
    ("variant", "mark", "passed"),
    [("wrong", 0.5, True), ("wrong", 0.51, False), ("wrong", None, True), ("crash", None, False), ("crash", 0.5, True)],
)
def test_the_pass_mark(variant, mark, passed):
    assert Prober(target=moody, pass_mark=mark).run([case("q", "fine", variant)]).passed is passed


def test_a_dead_target_is_given_up_and_never_passes():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound but not listening, so every connection is refused.
        prober = Prober(target=f"http://127.0.0.1:{ours.getsockname()[1]}", pass_mark=0, concurrency=1)
        report = prober.run([case(f"q{number}", "v") for number in range(30)])
    assert not report.passed
    assert (report.originals["error"], report.originals["unchecked"], report.total.broke) == (10, 20, 0)


@pytest.mark.parametrize("target", [lambda query: "", lambda query: f"Cannot answer '{query}' now. Try later."])
def test_one_reply_to_everything_never_passes(target):
    cases = [case(query, f"{query}?") for query in ("leave", "travel", "vpn")]
    assert not Prober(target=target, pass_mark=0).run(cases).passed


def test_concurrency_is_bounded_and_progress_counts_every_wording():
    flying, peaks, ticks = [], [], []

    async def target(query):
        flying.append(query)
        peaks.append(len(flying))
        await asyncio.sleep(0.01)
        flying.remove(query)
        return "good"

    report = Prober(target=target, concurrency=3).run([case("q", *"abcdefg")], on_progress=lambda: ticks.append(1))
    assert (max(peaks), len(ticks)) == (3, 8)
    assert [variant.wording.query for variant in report.questions[0].variants] == [*"abcdefg"]


def test_a_template_carries_any_text_and_keys_stay_out_of_reports(serve, monkeypatch):
    monkeypatch.setenv("RAG_KEY", "s3cret-key")
    seen = []

    def system(request, headers):
        seen.append((request, headers["Authorization"]))
        return (500, headers["Authorization"]) if request["ask"]["q"] == "v" else {"out": headers["Authorization"]}

    headers = {"Authorization": "Bearer ${RAG_KEY}"}
    target = HttpTarget(url=serve(system), body='{"ask": {"q": "{query}"}, "top": {k}}', headers=headers)
    report = Prober(target=target, answer_path="out").run([case('say "{k}"\n\\', "v")])
    assert seen[0] == ({"ask": {"q": 'say "{k}"\n\\'}, "top": 5}, "Bearer s3cret-key")
    assert (report.originals["right"], report.total.errors) == (1, 1)
    assert "s3cret" not in json.dumps(report.to_dict()) + html_page(report) + junit_xml(report)


def test_a_query_in_the_url_is_a_get(serve):
    report = Prober(target=serve(lambda path, _: {"answer": path}) + "?q={query}").run([case("a&b", "c")])
    assert report.questions[0].original.answer == "/ask?q=a%26b"


def test_a_follow_up_is_sent_with_its_history_or_refused(serve):
    history = [{"role": "user", "content": "Tell me about refunds"}]
    cases = [Case("How long do refunds take?", variants=[Wording("How long?", "follow-up", [Turn(**history[0])])])]
    seen = []
    Prober(target=serve(lambda request, _: seen.append(request) or "a")).run(cases)
    assert seen == [{"query": "How long do refunds take?"}, {"query": "How long?", "history": history}]
    Prober(target=lambda query, history: seen.append(history) or "a").run(cases)
    assert seen[2:] == [[], history]
    with pytest.raises(ConfigError, match="`history` parameter"):
        Prober(target=lambda query: "a").run(cases)


def test_our_own_search():
    documents = [{"id": "refund", "text": "Refunds take five days."}, {"id": "vpn", "text": "Install the VPN."}]
    with Rewriter(retriever=documents) as rewriter:
        report = Prober(target=rewriter).run([case("refund time", "refunds", "money back", ids=["refund"])])
    assert {kind: tally.break_rate for kind, tally in report.by_kind.items()} == {"money back": 1, "refunds": 0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pass_mark": 90}, "from 0 to 1"),
        ({"checks": ["keyword"]}, "ids, keywords, judge, original"),
        ({"checks": ["judge"]}, "--judge"),
        ({"timeout_s": 0}, "above 0"),
        ({"target": "myhost:8000/ask"}, "starts with http://"),
        ({"target": lambda query, user: ""}, r"f\(query\)"),
        ({"target": HttpTarget(url="http://127.0.0.1", body={"q": "{question}"})}, r"but it has \{question\}"),
    ],
)
def test_a_bad_set_up_is_refused_before_anything_is_sent(options, message):
    with pytest.raises(ConfigError, match=message):
        Prober(**{"target": moody, **options}).run([case("q", "v")])


@pytest.mark.parametrize(("unknown", "passed"), [(1, True), (2, False)])
def test_no_mark_is_met_while_most_originals_are_wrong(unknown, passed):
    queries = ["refunds", *(f"topic {number}" for number in range(unknown))]
    cases = [Case(query, keywords=["5 days"], variants=[Wording(f"{query}?")]) for query in queries]
    report = Prober(target=lambda query: "5 days" if "refund" in query else "No idea.", pass_mark=0.9).run(cases)
    assert (report.total.pass_rate, report.passed) == (1, passed)
    assert f"{unknown} of {len(cases)} originals" in report.conclusion
