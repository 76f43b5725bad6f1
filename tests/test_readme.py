"""The READMEs show what really happens, and no page links to nothing."""

import re
from pathlib import Path

import pytest

from querylift import Rewriter, Turn

ROOT = Path(__file__).parents[1]
READMES = pytest.mark.parametrize("page", sorted(ROOT.glob("README*.md")), ids=lambda page: page.name)


@READMES
def test_the_opening_table_and_the_python_example_are_true(page):
    text = page.read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([^|]+[?？]) \| ([^|]+) \| ([^|]+) \|$", text, re.MULTILINE)
    assert len(rows) == 3
    with Rewriter() as rewriter:
        assert [(said, query, rewriter.rewrite(query, [Turn("user", said)]).text) for said, query, _ in rows] == rows
    [example] = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    exec(example, {})


@READMES
def test_every_command_takes_the_options_shown(page, cli):
    shell = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    for command, rest in re.findall(r"^querylift (\w+)(.*)", shell, re.MULTILINE):
        help = cli(command, "--help")
        assert help.code == 0
        assert set(re.findall(r"--[a-z-]+", rest)) <= set(re.findall(r"--[a-z-]+", help.out))


def test_links_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "training/README.md"]
    links = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
