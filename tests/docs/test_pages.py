"""The pages say what is so, and lead somewhere."""

import re

import pytest
from manual import PAGES, ROOT, blocks, options

from querylift import Rewriter, Status, Turn
from querylift.config import Settings
from querylift.config.settings import Cache
from querylift.expand import STRATEGIES


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_opening_table_is_true(page):
    rows = re.findall(r"^\| ([^|]+[?？]) \| ([^|]+) \| ([^|]+) \|$", PAGES[page], re.MULTILINE)
    assert len(rows) == 3
    with Rewriter() as rewriter:
        assert [(said, query, rewriter.rewrite(query, [Turn("user", said)]).text) for said, query, _ in rows] == rows


def test_every_setting_status_and_strategy_is_described(cli):
    settings = [*Settings.model_fields, *Cache.model_fields]
    assert [name for name in settings if f"`{name}`" not in PAGES["docs/config.md"]] == []
    assert [status for status in Status if status not in PAGES["docs/resolve.md"]] == []
    help = cli("search", "--help").out
    assert [name for name in STRATEGIES if f"| `{name}` |" not in PAGES["docs/choosing.md"] or name not in help] == []


def test_the_options_in_the_prose_and_in_the_kubernetes_example_exist(cli):
    assert options(PAGES["docs/cli.md"]) <= options(cli("search", "--help").out + cli("eval", "--help").out)
    deploy = PAGES["docs/deploy.md"]
    named = set(re.findall(r"`(--[a-z][a-z-]*)", deploy)) | options(*blocks("docs/deploy.md", "yaml"))
    assert named <= options(cli("serve", "--help").out)


def test_the_index_and_the_readme_list_every_page():
    names = [page.removeprefix("docs/") for page in PAGES if "README" not in page]
    assert [name for name in names if f"({name})" not in PAGES["docs/README.md"]] == []
    assert [name for name in names if f"(docs/{name})" not in PAGES["README.md"]] == []


def test_links_lead_to_a_file_and_to_its_heading():
    broken = []
    for page in (ROOT / name for name in (*PAGES, "training/README.md")):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
