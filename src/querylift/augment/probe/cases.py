"""What is put to a system: a question, what a right reply to it holds, and its other wordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from querylift.augment import Augmented, Augmenter, Question
from querylift.errors import InputError
from querylift.types import Turn

DEFAULT_VARIANTS = 10


@dataclass(frozen=True)
class Wording:
    """One way to ask a question. `history` holds the turns before it."""

    query: str
    kind: str = "variant"
    history: Sequence[Turn] = ()


@dataclass(frozen=True)
class Case:
    """An original question. A right reply has one of `ids` and all of `keywords`, and agrees with `reference`."""

    query: str
    reference: str = ""
    keywords: Sequence[str] = ()
    ids: Sequence[str] = ()
    variants: Sequence[Wording] = ()
    history: Sequence[Turn] = ()
    id: str = ""

    def __post_init__(self) -> None:
        for name in ("keywords", "ids", "variants"):
            if isinstance(given := getattr(self, name), str):
                raise InputError(f"The {name} of a case must be a list, not the string {given[:40]!r}.")

    @property
    def original(self) -> Wording:
        return Wording(self.query, "original", self.history)


def add_variants(
    cases: Sequence[Case], augmenter: Augmenter, on_each: Callable[[Augmented], object] = lambda made: None
) -> list[Case]:
    """The cases, each with the variants that the augmenter makes of it."""
    questions = (Question(case.query, case.reference, str(number)) for number, case in enumerate(cases, 1))
    varied = []
    for case, made in zip(cases, augmenter.augment_all(questions), strict=True):
        on_each(made)
        wordings = (Wording(one.text, one.kind, one.history or case.history) for one in made.kept)
        varied.append(replace(case, variants=(*case.variants, *wordings)))
    return varied
