"""Tells a bare question from one with a model's wrapping still on it."""

import re

_LABEL_EN = (
    r"(?:rewrit\w+|rephras\w+|reformulat\w+|revised|resolved|stand-?alone|self-contained|question|query|output|answer"
    r"|result|response|assistant|user|human|explanation|reason(?:ing)?|note)"
)
_LABEL_ZH = "(?:改写|重写|补全|改寫|问题|查询|问句|输出|结果|答案|回答|用户|助手|解释|说明|理由)"
_FAULTS = {
    "a code fence": r"```|~~~",
    "a tag": r"</?[a-z_|][\w|/ -]{0,30}>|\[/?(?:INST|SYS)\]",
    "the word UNCHANGED": (
        r"(?-i:UNCHANGED)|^\W*(?:unchanged|no (?:change|rewrite)s?(?: needed)?|无需改写|不变|n/a|null)\W*$"
    ),
    "JSON": r"^\s*(?:\{\s*[\"'}]|\[\s*[\"'{\]])",
    "a label": (
        rf"(?:^|[.?!。？！(（]\s*)[\W\d]{{0,4}}"
        rf"(?:(?:the |final |new |full |complete |search )?{_LABEL_EN}(?: {_LABEL_EN})?"
        rf"|(?:独立|完整|最终|新)?的?{_LABEL_ZH}(?:之?后|为|如下)?的?{_LABEL_ZH}?(?:是|为|如下)?|[qa问答注])\W{{0,3}}[:：]"
    ),
    "a preamble": (
        r"^\W*(?:(?:sure|certainly|of course)[!,.]"
        r"|here(?:'s|’s| is| are) (?:the|a|your)\b.{0,40}(?:question|query|version|rewrite)"
        r"|the user (?:is asking|wants|asks|means)|based on (?:the|our) (?:conversation|context|chat|history)"
        r"|以下是|下面是|根据(?:上下文|对话|历史|上文)|用户(?:想问|想知道|在问|的问题)|[您你](?:想问|是想问|的问题是))"
        r"|\b(?:rewritten|standalone|rephrased) (?:question|query|version)|改写(?:后|为|成|如下|结果)"
    ),
    "a refusal": (
        r"\bas an ai\b|^\W*(?:i'?m |i am )?sorry\W+(?:but )?i (?:can|do|am)"
        r"|^i (?:cannot|can't) (?:help|assist|rewrite|answer)"
        r"|作为(?:一个)?(?:ai|人工智能|语言模型)|^(?:很|非常)?(?:抱歉|对不起)\W*我?(?:无法|不能)"
    ),
    "quotes around it": r"^\s*(?:\"[^\"]*\"|“[^“]*”|'[^']*'|「[^「]*」|`[^`]*`|\*\*[^*]*\*\*)[.。]?\s*$",
    "a list marker": r"^\s*(?:[-*•>]\s|#+\s|\d[.)]\s|\d、)",
    "bold marks": r"(?<![a-z0-9])\*\*[^*\s](?:[^*]*[^*\s])?\*\*",
    "a placeholder": r"\{\w+\}|\[(?:product|topic|subject|entity|name|item)[\w ]{0,12}\]|\ufffd",
    "a repeat": r"([^\W\d].{5,120}?)\s?\1|([^\W\d].{1,4}?)\2{3}",
    "several lines": r"\S[ \t\r]*\n\s*\S",
}
_PATTERNS = {fault: re.compile(pattern, re.IGNORECASE) for fault, pattern in _FAULTS.items()}


def format_failure(candidate: str, query: str = "", earlier: str = "") -> str | None:
    """What makes an output unfit to search as it is, such as a preamble, a tag, a fence or nothing at all, or None.

    What the user's own query has is no fault, nor is a tag or placeholder restored from the `earlier` conversation.
    """
    if not any(character.isalnum() for character in candidate):
        return None if candidate.strip() and candidate == query else "is empty"
    for fault, pattern in _PATTERNS.items():
        found = pattern.findall(candidate)
        if fault in ("a tag", "a placeholder"):
            found = [piece for piece in found if piece.lower() not in earlier]
        if found and len(found) > len(pattern.findall(query)):
            return f"has {fault}"
    return None
