"""What kind of question a query is, as the router and the reports see it."""

import re
from typing import Literal

from querylift.text.codes import codes
from querylift.text.language import has_chinese
from querylift.text.tokens import content_words, is_function_word, plain, tokenize

QueryType = Literal["acronym", "short", "long", "simple"]

SHORT_WORDS = 5
# Capitals, with perhaps one small letter between them (YoY, SaaS) or a plural s, outside any code or file name.
_ACRONYM = re.compile(r"(?<![A-Za-z0-9_.&-])([A-Z](?:[a-z]{0,2}|&)[A-Z](?:&?[A-Z]){0,6})s?(?![A-Za-z0-9_&]|-\d|\.\w)")
_ASKS_A_FACT = re.compile(
    r"^(?:what|who|when|where)(?:'s| is| are| was| were| does| do| did)\b|^what time\b|^how (?:much|many)\b"
    r"|^(?:请问)?(?:什么是|谁是)|是(?:什么|啥|谁|多少)|在哪|几点|几号|什么时候|多少钱"
)
_COMPARES = re.compile(
    r"\b(?:vs|versus|compar(?:e[ds]?|ing|ison)|differences?|differs?|different from|pros and cons)\b"
    r"|\b(?:better|worse|more|less|(?!other|rather)[a-z]{3,}er)\b(?: [a-z]+){0,2} than\b(?! \W?\d)"
    r"|\bwhich\b.*\bor\b|\bor\b.*\b(?:better|best|worse|cheaper|faster)\b"
    r"|区别|差别|差异|异同|不同(?!意)|对比|相比|比起|优缺点|(?:和|与|跟|同).+比较|^比较|哪\w{0,3}(?:更|比较)|(?:和|与|跟).+哪[个种款家]"
    r"|(?<![占同环百分性价对])比(?![如例赛率重特较]).{1,12}(?:更|[高低多少好差快慢贵强]|便宜)|好还是",
    re.ASCII,
)


def query_type(query: str) -> QueryType:
    """The first that fits: it has an "acronym", asks one "simple" fact, is "long" (over five words), or is "short".

    >>> [query_type(query) for query in ("EBITDA?", "Where is the canteen?", "warranty 2024")]
    ['acronym', 'simple', 'short']
    """
    if acronyms(query):
        return "acronym"
    if is_simple(query):
        return "simple"
    return "long" if count_words(query) > SHORT_WORDS else "short"


def acronyms(text: str) -> list[str]:
    """The distinct acronyms of a text, in order. A sentence that is all in capitals has none."""
    found = _ACRONYM.findall(text)
    if text.isupper() and not has_chinese(text) and any(map(is_function_word, found)) and len(found) > 2:
        return []
    return [word for word in dict.fromkeys(found) if word in ("IT", "US", "WHO") or not is_function_word(word)]


def count_words(text: str) -> int:
    """English words as spaces part them, and Chinese words as a segmenter does."""
    pieces = (piece for piece in text.split() if any(map(str.isalnum, piece)))
    return sum(len(tokenize(piece)) if has_chinese(piece) else 1 for piece in pieces)


def is_simple(query: str) -> bool:
    """Whether it is a whole question about one plain fact, in the words that a document would use too."""
    brief = count_words(query) <= SHORT_WORDS or len(content_words(query)) <= 2
    return brief and bool(_ASKS_A_FACT.search(plain(query).strip())) and not (acronyms(query) or is_comparison(query))


def is_comparison(query: str) -> bool:
    return _COMPARES.search(plain(query)) is not None


def exact_code(query: str) -> str | None:
    """An identifier to look up as it is spelled, such as ERR-4012. Q4, FY24 and 10-K are jargon, not identifiers."""
    for code in codes(query):
        if not re.fullmatch(
            r"(?:(?:[qh]\d|\d[qh]|[fc]y)[-_]?\d{0,4}){1,2}|\d{4}-?[qh]\d|\d+-\w|\w{1,3}", plain(code.text)
        ):
            return code.text
    return None
