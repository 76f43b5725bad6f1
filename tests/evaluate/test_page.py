import pytest
from labelled import DOCUMENTS, TURNS, idle
from stand_in import StandInModel, chat

from querylift.evaluate import evaluate

SCRIPT = "<script>document.title='hacked'</script><img src=x onerror=alert(1)>"
ROWS = [
    TURNS[0] | {"id": SCRIPT, "kind": SCRIPT, "lang": f'">{SCRIPT}', "query": f"warranty {SCRIPT}"},
    {"id": "zh", "history": chat("正式员工有年假吗"), "query": "那实习生呢", "rewrite": "实习生有年假吗"},
]


@pytest.fixture
def page(tmp_path):
    pipelines = {SCRIPT: idle, "wild": lambda query: query.replace("呢", "有奖金吗"), "ours": "resolve"}
    evaluate(ROWS, pipelines, settings={"retriever": DOCUMENTS, "model": StandInModel()}).save(tmp_path / "report.html")
    return tmp_path / "report.html"


def test_the_page_is_whole_and_holds_no_markup_from_the_data(page):
    text = page.read_text(encoding="utf-8")
    assert "<script" not in text and "<img" not in text and "&lt;script&gt;" in text
    assert all(part in text for part in ("Scorecard", "The funnel", "<svg", "<ins>有奖金吗</ins>", "skip_below"))


@pytest.mark.integration
def test_a_browser_shows_the_text_as_it_is_and_filters_the_cases(page, browser):
    def shown():
        return [case.text for case in browser.find_elements("css selector", ".case") if case.is_displayed()]

    def choose(start):
        next(
            one for one in browser.find_elements("css selector", ".filter label") if one.text.startswith(start)
        ).click()

    browser.get(page.as_uri())
    assert browser.title == "querylift evaluation" and not browser.find_elements("css selector", "script, img")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert len(shown()) == 6 and any(f"warranty {SCRIPT}" in case for case in shown())
    choose("zh")
    assert len(shown()) == 3
    choose("invented")
    assert len(shown()) == 1 and "那实习生有奖金吗" in shown()[0]
