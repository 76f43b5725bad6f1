"""What models wrap around the text that was asked for: fences, tags, labels, quotes and chatter."""

import re

_FENCE = re.compile(r"```(?:[\w+-]*[ \t]*\n)?(.*?)(?:```|\Z)", re.DOTALL)
_TAG = re.compile(
    r"</?(?:re(?:write|written)\w*|standalone\w*|quer(?:y|ies)|questions?|answer|output|result|passage|response)>", re.I
)
_END_OF_TURN = re.compile(r"<\|\w+\|>|</s>|<end_of_turn>")
_ROLE = re.compile(r"[#*\s]*(?:user|assistant|human|ai|system|用户|助手|助理|客服|系统)\**\s*[:：]", re.I)
_BULLET = re.compile(
    r"[-*•·+>]\s+|[•·①-⑳]\s*|[(（]\d{1,2}[)）]\s*|\d{1,2}(?:[.．](?!\d)|[)）、]|[:：](?!\d)|\.\s)\s*"
    r"|\(?[a-h]\)\s+|[一二三四五六七八九十]、(?![一二三四五六七八九十])\s*|[(（][一二三四五六七八九十][)）]\s*"
)
_BOLD = re.compile(r"(?<![A-Za-z0-9])\*\*([^*\s](?:[^*]*[^*\s])?)\*\*")
# "**Synonyms:** ..." names an angle, while "**SLA**: ..." defines an acronym.
_BOLD_HEADING = re.compile(r"\*\*(?![A-Za-z&]+[A-Z]s?[*:：])[^*]{1,30}(?:[:：]\*\*|\*\*[:：])\s*(?=\S)")
_AGREEMENT = r"(?:(?:sure|certainly|of course|okay|ok|好的|当然|没问题)[,.!，。！ ]*)?"
_LABEL = re.compile(
    rf"{_AGREEMENT}(?:(?:(?:the|final|new|rewritten|revised|rephrased|reformulated|resolved|stand-?alone|self-contained|search"
    r"|broader|general|step[- ]?back|translated|english|chinese|hypothetical|alternative|alternate|sub)[ -]?)*"
    r"(?:question|query|rewrite|rewritten|variant|variation|version|alternative|paraphrase|translation|passage|output"
    r"|result|answer|standalone|message|parts?|rephrasing|rewording)(?: is| would be)?"
    r"|q|(?:option|angle|perspective|角度|选项|表述|说法)(?=\s*#?[\d一二三四五六七八九十])"
    r"|(?:(?:改写|重写|补全|翻译|独立|完整|最终|搜索|检索|英文|中文|上位|更宽泛|子)[后的]*)*"
    r"(?:改写后?|重写后?|问题|问句|查询|变体|版本|问法|拆分|译文|翻译|段落|输出|结果|答案|回答)(?:是|为|如下)?)"
    r"(?:\s*#?[\d一二三四五六七八九十]{1,2})?\**\s*[:：]\**\s*|【(?:改写|重写|补全)\w{0,4}】[:：]?\s*",
    re.I,
)
_INTRODUCTION = re.compile(
    rf"{_AGREEMENT}(?:here(?:'s|’s| is| are)|below (?:is|are)|以下是|以下为|下面是)"
    r"(?:[^:：?？]{0,100}[:：]\s*|[^?？]{0,60}(?:quer|question|rewrit|passage|varia|改写|问题|查询|段落|问法)[^?？]{0,60}$)",
    re.I,
)
_CHATTER = re.compile(
    r"(?:sure|certainly|of course|okay|好的|当然可以|当然|没问题)[.!。！]?$|[-=*_`]{3,}$|#{1,6} "
    r"|(?:sure|certainly|of course)[,.!] (?:i can|i'd|i'll|happy to)\b[^?:]*$"
    r"|\**(?:original(?: question| query| message)?|原始?(?:问题|问句|查询|句))\**[:：]"
    r"|[(（*]*(?:note|explanation|reason(?:ing)?|注|注意|说明|解释|理由)\**[:：]"
    r"|(?:i )?hope (?:this|these|that)|let me know|feel free|these (?:\w+ )?(?:queries|questions|variants|variations) "
    r"|希望(?:这些|以上|对[你您]|能)|(?:以上|这些)(?:改写|查询|变体|问法)|如果?[你您]?还?需要(?:更多|进一步)",
    re.I,
)
_REFUSAL = re.compile(
    r"(?:i'm |i’m |i am )?sorry,? (?:but )?i\b|i apologi[sz]e|as an ai\b"
    r"|i(?: cannot| can't| can’t| am unable to|'m unable to) (?:help|assist|provide|rewrite|answer|fulfil|comply)"
    r"|(?:很|非常)?(?:抱歉|对不起)[，,]\s*(?:我|作为)|作为(?:一个|一名)?\s*(?:AI|人工智能)|我(?:无法|不能)(?:回答|提供|改写|协助)",
    re.I,
)
_PAIRS = [('"', '"'), ("'", "'"), ("“", "”"), ("‘", "’"), ("「", "」"), ("『", "』"), ("`", "`"), ("*", "*")]


def unwrapped(text: str, query: str = "") -> str:
    """What is inside the code fence and the tags, if there are any that the user's own `query` does not have."""
    text = _END_OF_TURN.split(text.strip().removeprefix("\ufeff"))[0]
    if "```" not in query and (fence := _FENCE.search(text)) and fence[1].strip():
        text = fence[1]
    return _TAG.sub(lambda tag: tag[0] if tag[0] in query else "\n", text).strip()


def content_lines(text: str, query: str = "") -> list[str]:
    """The lines that say something, up to where the model starts to invent the next turns of a conversation."""
    lines: list[str] = []
    own_lines = {line.strip() for line in query.splitlines()}
    for line in filter(None, map(str.strip, text.splitlines())):
        if line not in own_lines:
            if role := _foreign(_ROLE, line, query):
                if lines:
                    break
                line = line[role.end() :].strip()
            if introduction := _foreign(_INTRODUCTION, line, query):
                line = line[introduction.end() :]
            announces = line.rstrip("* ").endswith((":", "：")) and not any(
                own.endswith((":", "：")) for own in own_lines
            )
            if announces or _foreign(_CHATTER, line, query):
                continue
        if line:
            lines.append(line)
    return lines


def is_list_item(line: str) -> bool:
    return bool(_BULLET.match(line))


def is_refusal(text: str, query: str = "") -> bool:
    return _foreign(_REFUSAL, text, query) is not None


def bare(line: str, query: str = "") -> str:
    """A line without the bullet, label and quotes around it. Any that the user's own `query` has are kept."""
    for _ in range(4):
        before = line = line.strip()
        if mark := _mark(line, query):
            line = mark.string[mark.end() :]
        elif "**" not in query:
            line = _BOLD.sub(r"\1", line)
        for left, right in _PAIRS:
            body = line.rstrip(".。,，")
            inner = body[len(left) : -len(right)]
            closes_early = re.search(r"(?<!\w)'|'(?!\w)", inner) if right == "'" else right in inner
            enclosed = body.startswith(left) and body.endswith(right) and not closes_early
            if enclosed and not (query.startswith(left) and query.endswith(right)):
                line = inner
        if line == before:
            break
    return line.strip()


def _mark(line: str, query: str) -> re.Match[str] | None:
    """A bullet, a label, or the query itself with an arrow to its rewrite."""
    return (
        _foreign(_BULLET, line, query)
        or _foreign(_BOLD_HEADING, line, query)
        or _foreign(_LABEL, line.lstrip("*"), query)
        or (re.match(rf"{re.escape(query)}\s*(?:[-=]+>|→)\s*", line) if query and line.startswith(query) else None)
    )


def _foreign(pattern: re.Pattern[str], line: str, query: str) -> re.Match[str] | None:
    """A match at the start of the line, unless the user's query starts that way too."""
    match = pattern.match(line)
    return None if match and query and pattern.match(query.strip()) and match[0].strip() in query else match
