"""A question as the surface rules see it: masked, in simplified characters, and taken apart."""

import re
from functools import cached_property

from querylift.augment.fixed import Masked, open_words
from querylift.augment.scripts import simplified, traditional
from querylift.text.language import language
from querylift.text.tokens import Token, is_function_word, tokenize

_GREETING = re.compile(
    r"^(?:(?:你好|您好|请问一下|请问|麻烦问一?下|我?想问一?下|问一下)[，,！!：:\s]*"
    r"|(?:hi|hello|hey|excuse me)[,!.]\s+|please,? )+(?=\S\S)",
    re.IGNORECASE,
)
_ENDING = re.compile(r"(?:[，,？?。.\s]+(?:谢谢|多谢|thanks|thank you|please))?[\s?？!！.。~～]*$", re.IGNORECASE)
_REQUEST = re.compile(
    r"(?:请|麻烦)?(?:帮我|帮忙|给我|告诉我|列出|列举|简述|写一|(?:介绍|解释|说明|总结|比较|对比|查|推荐|翻译|分析)一?下)|请(?![假客款求教])"
    r"|(?:tell|show|give|help|send) me\b|(?:explain|describe|summari[sz]e|compare|translate|define|find)\b"
    r"|(?:list|write|calculate|name) (?:the|all|an?)\b",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"[吗嘛呢啥谁哪咋]|[什怎]么|怎样|如何|多[少久长大高远重]|几(?!乎)|为何|何[时处种人地]|是否|能否|可否|有无|([^\W\da-z])[不没]\1|么$"
    r"|(?:^|[,.] )(?:(?:in|on|at|for|to|by|from) )?(?:(?:what|how|why|when|where|who|which)(?:['’]?s)?|whose|"
    r"(?:am|is|are|was|were|do|does|did|could|should|would|has|have)(?:n['’]t)?|can|will|may|must)(?![\w'’])",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"[我了不没想要，,]|无法|失败|\b(?:i|my|we|our|it|is|are|was|not|has|keeps|cannot|cant)\b|n['’]t\b", re.IGNORECASE
)


class Sentence:
    """`text` is the whole. `body` is that without any greeting, thanks or closing mark."""

    def __init__(self, query: str) -> None:
        self._masked = Masked.of(query.strip())
        self.language = language(query)
        self.text = simplified(self._masked.text)
        self._own_forms = dict(zip(self.text, self._masked.text, strict=False))
        changed = sum(ours != theirs for ours, theirs in zip(self.text, self._masked.text, strict=False))
        # One rare character in a long simplified text is a name, not a script.
        self.is_traditional = changed > 0 and (changed > 1 or traditional(self._masked.text) == self._masked.text)
        if not self.is_traditional:
            self.text = self._masked.text
        ungreeted = _GREETING.sub("", self.text)
        self.body = _ENDING.sub("", ungreeted) or ungreeted
        self.ending = ungreeted[len(self.body) :]
        self.form = self._form()

    @cached_property
    def open_words(self) -> list[Token]:
        return open_words(self.text)

    def finished(self, text: str, *, same_script: bool = True) -> str:
        """What a rule made, with the hidden parts back, and in the user's own script."""
        if self.is_traditional and same_script:
            text = "".join(self._own_forms.get(old, new) for old, new in zip(text, traditional(text), strict=False))
        return self._masked.restore(text)

    def _form(self) -> str:
        """Which frames fit: those for a request, a question, a statement or a bare topic."""
        if _REQUEST.match(self.body):
            return "request"
        if _QUESTION.search(self.body):
            return "question"
        words = tokenize(self.body)
        if re.search("[?？]", self.text) and (len(words) > 3 or any(is_function_word(word.text) for word in words)):
            return "question"
        return "statement" if _STATEMENT.search(self.body) or len(words) > 7 else "topic"
