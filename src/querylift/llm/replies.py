"""The one reader of LLM replies. No parser raises: a reply with nothing usable gives None or an empty list."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Any

from querylift.errors import ModelError
from querylift.llm.loose_json import json_strings, read_json
from querylift.llm.reply_lines import bare, content_lines, is_list_item, is_refusal, unwrapped

UNCHANGED = "<UNCHANGED>"

_LONGEST = 50_000  # Only a runaway model says more, and the rest is not read.
_MOST_OPENINGS = 50
_THOUGHT_OPENS = re.compile(r"<(?:think|thinking|reasoning)>", re.I)
_THOUGHT_CLOSES = re.compile(r"</(?:think|thinking|reasoning)>", re.I)
_UNCHANGED = re.compile(
    r"\W*(?:unchanged|no changes?(?: needed)?|无需改写|不需要改写|保持不变)(?:\W*$|\s*[>\]】(（]|\s+[-–—])", re.I
)
_MARKER = re.compile(r"[<\[【＜]\s*unchanged\s*[>\]】＞]", re.I)
_NUMBERED_IN_A_LINE = re.compile(r"1[.)、].*[\s;；]2[.)、](?!\d)")
_NEXT_NUMBER = re.compile(r"[\s;；]+(?=\d{1,2}[.)、](?!\d))")
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)"
_SCORE = re.compile(rf"(?<![\w.])({_NUMBER})\s*(?:(%)|分?\s*(?:/|out of)\s*({_NUMBER}))?", re.ASCII | re.I)


def without_reasoning(text: str) -> str:
    """The text after a `<think>` block, or after its closing tag alone, and before one that never closes."""
    return _THOUGHT_OPENS.split(_THOUGHT_CLOSES.split(text)[-1])[0].strip()


def text_of(content: Any) -> Any:
    """A message's content as one text, if it is null or a list of parts. Anything else is left as it is."""
    if not isinstance(content, list):
        return "" if content is None else content
    texts = (part.get("text") if isinstance(part, dict) and part.get("type") == "text" else part for part in content)
    return "".join(text for text in texts if isinstance(text, str))


def answer_in(content: str, model: str, *, reasoned: object = False) -> str:
    """A provider's content without its reasoning. Raises ModelError if the model did nothing but think."""
    text = without_reasoning(content)
    if not text and (reasoned or content.strip()):
        raise ModelError(
            f"{model} spent its reply on reasoning and gave no answer. Turn thinking off on the server, "
            "or choose a model that does not think."
        )
    return text


def parse_rewrite(text: str, query: str = "") -> str | None:
    """One question, or UNCHANGED. Give the user's `query`, so that its own quotes, labels and lines are kept."""
    text = _body(text, query)
    if (items := json_strings(text, query)) is not None:
        text = items[0] if items else ""
    lines = [line for line in (bare(line, query) for line in content_lines(text, query)) if line]
    if not lines or is_refusal(lines[0], query):
        return None
    if _MARKER.search(lines[0]) or _UNCHANGED.match(lines[0]) or lines[0].endswith("UNCHANGED"):
        return UNCHANGED
    rewrite = "\n".join(lines[: max(1, sum(bool(line.strip()) for line in query.splitlines()))])
    return rewrite if sameness(rewrite) else None


def parse_list(text: str, limit: int | None = None, *, query: str = "") -> list[str]:
    """The items of a list, given as lines or as JSON, without repeats, and then cut to `limit`."""
    text = _body(text, query)
    items = json_strings(text, query)
    if items is None:
        items = content_lines(text, query)
        if len(items) == 1 and _NUMBERED_IN_A_LINE.match(items[0]):
            items = _NEXT_NUMBER.split(items[0])
        if len(marked := [line for line in items if is_list_item(line)]) > 1:
            items = marked  # Whatever stands around a marked list is talk about it.
    cleaned = (" ".join(bare(item, query).split()) for item in items)
    return distinct(item for item in cleaned if not (is_refusal(item, query) or _UNCHANGED.match(item)))[:limit]


def parse_passage(text: str, prompt: str = "") -> str | None:
    """A passage on one line. Sentences that only repeat the `prompt` are left out."""
    text = _body(text)
    if (items := json_strings(text, "")) is not None:
        text = "\n".join(items)
    echoes = sameness(prompt)
    sentences = (
        sentence
        for line in content_lines(text)
        for sentence in re.split(r"(?<=[。！？])|(?<=[.!?])(?=\s)", " " + bare(line))
    )
    passage = "".join(sentence for sentence in sentences if sameness(sentence) not in echoes).strip()
    return passage if passage and not is_refusal(passage) and not _UNCHANGED.match(passage) else None


def parse_score(text: str) -> float | None:
    """A judge's score from 0 to 1.

    "8/10" and "80%" carry their own scale. Words, a number off the scale and several different numbers give None.
    """
    text = unicodedata.normalize("NFKC", _body(text))
    if fields := parse_object(text):
        named = [value for key, value in fields.items() if re.search(r"score|rating|similarity|分", key, re.I)]
        text = str((named or list(fields.values()))[0])
    elif labelled := re.search(
        r"(?:score|rating|得分|评分|分数)\W{0,3}(?::|is|为|是)[\s*]*([-.\d][\d.%/分 ]*(?:out of \d+)?)", text, re.I
    ):
        text = labelled[1]
    elif _SCORE.fullmatch(first := text.partition("\n")[0].strip("*. ")):
        text = first
    scores = set()
    for number, percent, out_of in _SCORE.findall(text):
        top = 100.0 if percent else float(out_of or 1)
        scores.add(float(number) / top if top > 0 else -1.0)
    return score if len(scores) == 1 and 0 <= (score := scores.pop()) <= 1 else None


def parse_object(text: str) -> dict[str, Any] | None:
    """The first JSON object in a reply, or as much of it as is whole."""
    text = without_reasoning(text[:_LONGEST])
    for opening in islice(re.finditer(r"\{", text), _MOST_OPENINGS):
        if value := read_json(text, opening.start())[0]:
            return dict(value)
    return {} if re.search(r"\{\s*\}", text) else None


def sameness(text: str) -> str:
    """What is left when case, width, spaces and punctuation are set aside. C++, C# and 3.5 keep their marks."""
    return "".join(re.findall(r"\w[+#]*|(?<=\d)\.(?=\d)", unicodedata.normalize("NFKC", text).casefold()))


def distinct(texts: Iterable[str]) -> list[str]:
    """The texts that have words in them, each in its first spelling."""
    firsts: dict[str, str] = {}
    for text in texts:
        firsts.setdefault(sameness(text), text)
    return [text for key, text in firsts.items() if key]


def _body(text: str, query: str = "") -> str:
    return unwrapped(without_reasoning(text[:_LONGEST]), query)
