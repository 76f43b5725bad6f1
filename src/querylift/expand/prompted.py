"""The options and the LLM call that the prompted strategies have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from querylift.errors import ConfigError
from querylift.expand.attempt import Attempt, attempt, check_range
from querylift.llm import Prompt, ask, connect, load_prompt
from querylift.llm.prompts import Replacement
from querylift.llm.replies import UNCHANGED, parse_rewrite
from querylift.types import LLM, Context, Rewrite


@dataclass(frozen=True, kw_only=True)
class Prompted:
    """A step that asks an LLM with the prompt of its own name, or with `prompt` in its place.

    `weight` is what each variant's ranking counts for in the fusion, where the question's own counts for 1.
    """

    name: ClassVar[str]

    llm: LLM
    weight: float = 1.0
    temperature: float = 0.0
    domain: str = ""
    prompt: Replacement | None = None
    _prompt: Prompt = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.llm is None:
            raise ConfigError(
                f"The strategy '{self.name}' needs an LLM. Name one with --llm or llm=, such as 'ollama:qwen3:4b', "
                "or choose a strategy that needs none: terms, feedback or auto."
            )
        check_range(self.name, "weight", self.weight, 0.0)
        check_range(self.name, "temperature", self.temperature, 0.0, 2.0)
        object.__setattr__(self, "llm", connect(self.llm))
        object.__setattr__(self, "_prompt", load_prompt(self.name, domain=self.domain, replacement=self.prompt))

    async def run(self, rewrite: Rewrite, context: Context) -> Rewrite:
        return await attempt(self.name, self._expand, rewrite, context)

    async def _expand(self, run: Attempt) -> None:
        raise NotImplementedError

    async def _ask(
        self,
        run: Attempt,
        parse: Callable[[str], list[str]],
        fault_of: Callable[[str], str | None],
        *,
        max_tokens: int,
        language: str | None = None,
        **fields: object,
    ) -> list[str]:
        """The new and faultless texts of the LLM's reply. A reply in which all have a fault is not cached."""

        def read(reply: str) -> list[str]:
            return parse(reply) or [UNCHANGED] * (parse_rewrite(reply) == UNCHANGED)

        answer = await ask(
            self.llm,
            self._prompt,
            run.question,
            read,
            fields=fields,
            language=language,
            temperature=self.temperature,
            max_tokens=max_tokens,
            deadline=run.context.deadline,
            usable=lambda texts: any(text == UNCHANGED or not fault_of(text) for text in texts),
            similar=True,
        )
        run.usage += answer.usage
        if answer.value == [UNCHANGED]:
            run.note = "the LLM had nothing to add"
            return []
        if answer.value is None and not answer.raw.strip():
            run.note = "the reply was empty"
        elif answer.value is None:
            run.drop(answer.raw.strip(), "was cut off" if answer.truncated else "has nothing usable in it")
        return run.sift(answer.value or (), fault_of)
