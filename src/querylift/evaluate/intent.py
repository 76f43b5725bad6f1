"""Intent preservation: whether an output and its reference entail each other."""

import threading
from collections.abc import Sequence
from typing import Protocol

from querylift.errors import ConfigError
from querylift.llm.replies import sameness
from querylift.search.local_models import load_model
from querylift.text.language import has_chinese
from querylift.waiting import call

# English vocabularies hold some stray Chinese characters. A model that was trained on Chinese has over ten thousand.
_LEAST_CHINESE_TOKENS = 8_000


class Entailer(Protocol):
    name: str

    def reads(self, text: str) -> bool: ...

    async def entails(self, premise: str, hypothesis: str) -> bool | None: ...


class NLI:
    """A local natural language inference model, such as MoritzLaurer/mDeBERTa-v3-base-mnli-xnli."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._model = load_model("CrossEncoder", name, "NLI model")
        labels = {label.lower(): int(index) for index, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise ConfigError(f"'{name}' is not an NLI model: it has no 'entailment' among its labels, {list(labels)}.")
        self._entailment = labels["entailment"]
        if self._model.device.type == "cpu":
            self._model.float()  # Some are saved in half precision, which a CPU runs many times slower.
        self._reads_chinese = sum(map(has_chinese, self._model.tokenizer.get_vocab())) >= _LEAST_CHINESE_TOKENS
        self._lock = threading.Lock()
        self._known: dict[tuple[str, str], bool] = {}

    def reads(self, text: str) -> bool:
        return self._reads_chinese or not has_chinese(text)

    async def entails(self, premise: str, hypothesis: str) -> bool:
        if (pair := (premise, hypothesis)) not in self._known:
            self._known[pair] = await call(self._predict, pair)
        return self._known[pair]

    def _predict(self, pair: tuple[str, str]) -> bool:
        with self._lock:  # Its tokenizer cannot be used by two threads at once.
            return bool(self._model.predict([pair], show_progress_bar=False)[0].argmax() == self._entailment)


async def preserves_intent(output: str | None, reference: str, entailers: Sequence[Entailer]) -> bool | None:
    """By the first of `entailers` that reads the language. None if none does, or if it gives no answer."""
    entailer = next((one for one in entailers if one.reads(reference + (output or ""))), None)
    if entailer is None:
        return None
    if not (output and output.strip()):
        return False
    if sameness(output) == sameness(reference):
        return True
    return await entailer.entails(output, reference) and await entailer.entails(reference, output)
