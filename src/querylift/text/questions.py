"""Tells a question from an answer, by its form."""

import re
from collections.abc import Sequence

from querylift.text.tokens import content_words, plain
from querylift.text.window import Passage

_AUXILIARY = r"(?:(?:am|is|are|was|were|do|does|did|can|could|may|must|should|will|would|has|have)(?:n?'?t)?|won't)"
_CLAUSE_START = r"(?:^|[,.;:!?—] ?)(?:(?:and|but|so|also|ok|okay|then|or|in|for|at|on|by|to|with|from|until),? )*"
_OPENS_A_QUESTION = re.compile(rf"{_CLAUSE_START}(?:{_AUXILIARY}|any|when|where|who|which|what|how|why)s?\b")
_ASKS_INSIDE = re.compile(rf"\b(?:what|how|why)s?\b|\b(?:when|where|who|which) {_AUXILIARY}\b")
_ASKS_IN_CHINESE = re.compile(
    r"[吗嘛啥谁哪咋]|(?<![这那要])么|怎样|如何|多[少久长大高远重贵快]|几(?!乎)|为何|何时"
    r"|是否|能否|可否|有无|(\w)[不没]\1|[不没]有?\W*$"
)
_ELLIPSIS = re.compile(r"\b(?:what about|how about|what if)\b|呢|\?")
_REQUESTS = re.compile(
    rf"{_CLAUSE_START}(?:please )?(?:tell me|explain|describe|list|show|compare|give me|help"
    r"|i want|i need|i'd like|i'm looking)\b"
    r"|请问|介绍|解释|说说|讲讲|告诉我|列出|我想|帮我"
)
_STATES = re.compile(
    r"\b(?:is|are|was|were|can|cannot|will|has|have|must|should|costs|takes|gets?|do(?:es)? not|\w+n't)\b"
    r"|(?<!还)是|为|有(?=[0-9一二两三四五六七八九十])|没有|可以|需要|不能|支持|即可"
)
_YES_OR_NO = re.compile(rf"^(?:(?:and|but|so) )?{_AUXILIARY} (?!you\b)|吗\W*$")
_KINDS = re.compile(
    rf"(?P<time>\bwhen(?:'s| {_AUXILIARY})\b|\bhow (?:long|soon|often)\b|什么时候|啥时候|何时|多久|多长时间)"
    rf"|(?P<place>\bwhere(?:'s| {_AUXILIARY})\b|哪里|哪儿|在哪(?![个些种一]))"
    rf"|(?P<person>{_CLAUSE_START}who\b|谁)|(?P<reason>\bwhy\b|为什么|为啥|为何)"
    r"|(?P<amount>\bhow much\b(?! time)|多少钱)"
)
_ASKS_HOW = re.compile(rf"\bhow (?:{_AUXILIARY}|to|many)\b|怎么(?!样)|如何|多少")
_ASKS_OPENLY = re.compile(
    rf"\b(?:what|how|why|when|where|who|whose|which)s?\b|[啥谁哪咋几何怎多]|什么|还是|{_REQUESTS.pattern}"
)
_ASKS_WHETHER = re.compile(rf"\b{_AUXILIARY}\b|吗|(?<![这那要])么|是否|能否")
_OPENS_A_REPLY = re.compile(r"\W*(?:yes|no|是的|对的|可以|不可以|不能|不行|当然|没有)[,.!。]")
_AFTER_A_QUESTION = re.compile(r"(?<! )\?([^?]+)$")
_FULL_STOPS = (".", "。", "!")


def answers_instead(query: str, candidate: str, passages: Sequence[Passage]) -> bool:
    """Whether the candidate answers, before, after or in place of the question. Bare keywords are no answer."""
    asked, written = plain(query).strip(), plain(candidate).strip()
    if _OPENS_A_REPLY.match(written) and not _OPENS_A_REPLY.match(asked):
        return True
    if tail := _AFTER_A_QUESTION.search(written):
        words = set(content_words(tail[1]))
        return bool(words) and not (is_question(tail[1].strip()) or _AFTER_A_QUESTION.search(asked))
    if is_question(written) or ("还是" in written and re.search("还是|[哪谁]", asked)):
        return False
    users = [passage.text for passage in passages if passage.role == "user"][:4]
    is_fragment = len(content_words(asked)) < 3 and not _STATES.search(asked) and not asked.endswith(_FULL_STOPS)
    if not is_question(asked):
        follows_a_question = is_fragment and any(map(is_question, users[:1]))
        return follows_a_question and written.endswith(_FULL_STOPS) and bool(_STATES.search(written))
    if written.endswith(_FULL_STOPS) or _YES_OR_NO.search(asked):
        return True
    own = "\n".join([asked, *users])
    borrows = not set(content_words(own)).issuperset(content_words(written))
    states = _STATES.findall(written)
    if is_question(_ELLIPSIS.sub("", asked)):
        return bool(states) or (borrows and re.search(r"\d", written) is not None)
    return bool(states) and (borrows or any(word not in own for word in states))


def changed_question(before: str, after: str) -> str | None:
    """A question that now asks for another kind of thing: "when" became "where", or 多少钱 became 多久."""
    old, new = ({match.lastgroup: match[0] for match in _KINDS.finditer(plain(text))} for text in (before, after))
    if old and new and old.keys().isdisjoint(new):
        return f"changed {next(iter(old.values()))!r} to {next(iter(new.values()))!r}"
    return None


def lost_question_word(before: str, after: str) -> str | None:
    """An open question that became one for yes or no: "Why is it slow?" as "Is Sync slow?". Keywords need no "why"."""
    asked, written = plain(before), plain(after)
    word = _KINDS.search(asked) or _ASKS_HOW.search(asked)
    if word and _ASKS_WHETHER.search(written) and not _ASKS_OPENLY.search(written):
        return f"lost the question word {word[0].strip(' ,.;:!?')!r}"
    return None


def is_question(text: str) -> bool:
    """A full stop after "How do I..." is a slip, while "It depends on how long you stay." is a statement."""
    patterns = [_ELLIPSIS, _OPENS_A_QUESTION, _ASKS_IN_CHINESE, _REQUESTS]
    return any(pattern.search(text) for pattern in patterns) or bool(
        not text.endswith(".") and _ASKS_INSIDE.search(text)
    )
