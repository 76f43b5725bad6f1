"""The playground in a real browser, behind a key. A scripted LLM writes, so that each rewrite is known."""

import pytest
from scripted import FakeServer
from serving import KEY, REWRITTEN, Server, eventually

from querylift.files.datasets import read_turns

pytestmark = pytest.mark.integration
ENTER = "\ue007"


class Page:
    def __init__(self, browser, llm):
        self.browser, self.llm = browser, llm

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return [node.get_property("textContent") for node in self.all(selector)]

    def wait(self):
        eventually(lambda: self.all('#result[aria-busy="false"]:not(.stale, [hidden]), #error:not([hidden])'))

    def ask(self, query, said, reply):
        self.llm.play(reply)
        self.one("#clear").click()
        self.browser.switch_to.active_element.send_keys(" ")  # A blank message, which shifts the turns' numbers.
        # The driver cannot type a character outside the basic plane.
        self.one(".message:nth-child(2) textarea").click()
        self.browser.execute_cdp_cmd("Input.insertText", {"text": said})
        self.one("#query").click()
        self.browser.execute_cdp_cmd("Input.insertText", {"text": query})
        self.one("#query").send_keys(ENTER)
        self.wait()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with FakeServer(REWRITTEN) as llm:
        config = f'llm = "openai:m"\nllm_url = "{llm.url}"\nwriter = "llm"\nskip_below = 0.0\ndeadline_ms = 30000'
        with Server(tmp_path_factory.mktemp("serve"), config=config, key=KEY) as server:
            yield server.url.replace("://", f"://me:{KEY}@"), llm


@pytest.fixture
def page(browser, service):
    url, llm = service
    llm.play(REWRITTEN)
    browser.get_log("browser")
    browser.get(f"{url}/?lang=en")
    (page := Page(browser, llm)).wait()
    yield page
    assert [entry for entry in browser.get_log("browser") if "status of 422" not in entry["message"]] == []


def test_it_opens_on_an_example_with_everything_shown_in_both_languages(page):
    assert page.texts("#text") == [REWRITTEN]
    assert page.texts("#text mark") == page.texts("#messages mark") == ["Harbor Drive"]
    assert len(page.all("#links path")) == 1
    assert "Guard" in page.one("#funnel .stopped").text
    assert page.all("#after .hit:first-child.right") and page.all("#before .hit:first-child:not(.right)")
    assert REWRITTEN in page.one("#variants").text
    assert "LLM" in page.one("#timings").text
    page.one("#language").click()
    assert (page.one("#run").text, page.one("#funnel .stopped em").text) == ("改写", "已采纳")


def test_a_span_leads_to_its_source_whatever_characters_come_before(page):
    page.ask("😀 Is it free?", "<think>Hm.</think>😀😀 Try Cloud Sync today", "😀 Is Cloud Sync free?")
    assert page.texts("#text mark") == page.texts(".message:nth-child(2) mark") == ["Cloud Sync"]
    page.one("#sources button").send_keys(ENTER)
    selected = "const box = document.activeElement; return box.value.slice(box.selectionStart, box.selectionEnd)"
    assert page.browser.execute_script(selected) == "Cloud Sync"


def test_the_funnel_shows_where_a_turn_stopped_and_errors_are_shown(page):
    page.ask("thanks", "Try Cloud Sync.", "")
    assert ("Rules" in page.one("#funnel .stopped").text, len(page.all("#funnel .unreached"))) == (True, 3)
    page.ask("Is it free?", "Try Cloud Sync.", "Is Dropbox free?")
    assert "Dropbox" in page.one("#funnel li:last-child.stopped.bad").text
    assert "Is Dropbox free?" in page.texts("#variants s")
    page.ask(" ", "Try Cloud Sync.", "")
    assert page.one("#error").text == "The query is empty."


def test_markup_shows_as_text(page):
    markup = "<img src=x onerror=\"document.title='taken'\">"
    page.ask(markup, markup, markup)
    assert page.one("#text").text == markup
    assert (page.all("main img"), page.browser.title) == ([], "querylift")


def test_a_correction_is_exported_as_a_labelled_turn(page, tmp_path):
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.ask("它免费吗？", "试试星河云盘。", "UNCHANGED")
    page.one("#corrected").clear()
    page.one("#corrected").send_keys("星河云盘免费吗？", ENTER)
    file = tmp_path / "labelled-turns.jsonl"
    eventually(lambda: file.exists() and file.stat().st_size)
    (turn,) = read_turns(file)
    assert (turn.query, turn.rewrite, turn.history[0].content) == ("它免费吗？", "星河云盘免费吗？", "试试星河云盘。")


def test_the_api_reference_lists_the_routes(page, service):
    page.browser.get(f"{service[0]}/docs")
    eventually(lambda: "Types" in page.texts("h2"))
    assert {"POST /v1/rewrite", "POST /retrieval", "GET /metrics"} <= set(page.texts("h2"))
    assert KEY not in page.one("main").text
