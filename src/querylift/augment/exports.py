"""Rows in the shapes that promptfoo, Ragas and DeepEval load."""

import re
from collections.abc import Iterable, Iterator

from querylift.augment.rows import Row

# The file endings that each of them reads. The first is the one to suggest.
SUFFIXES = {"promptfoo": (".json", ".jsonl"), "ragas": (".jsonl",), "deepeval": (".json",)}
_RAGAS_ROLES = {"user": "human", "assistant": "ai"}


def exported(rows: Iterable[Row], tool: str, *, conversations: bool = False) -> Iterator[Row]:
    """`conversations` says that some rows are follow-ups. Ragas wants all rows of a set in one shape."""
    for row in rows:
        query, reference = row["query"], row["reference"]
        history = row["history"] if row["kind"] == "follow-up" else []
        others = {name: value for name, value in row.items() if name not in ("query", "reference")}
        if tool == "promptfoo":
            variables = {"query": _literal(query), "reference": _literal(reference)}
            # A list would become one test for each item, so the conversation is one text.
            spoken = "\n".join(f"{turn['role']}: {turn['content']}" for turn in history)
            variables |= {"history": _literal(spoken)} if conversations else {}
            yield {"description": f"{row['id']} {row['kind']}", "vars": variables, "metadata": others}
        elif tool == "ragas":
            turns = [{"type": _RAGAS_ROLES[turn["role"]], "content": turn["content"]} for turn in history]
            asked = [*turns, {"type": "human", "content": query}] if conversations else query
            yield {"user_input": asked, "reference": reference or None, "metadata": others}
        else:
            yield {
                "name": row["id"],
                "input": query,
                "expected_output": reference or None,
                "additional_metadata": others,
            }


def _literal(text: str) -> str:
    """promptfoo renders a variable as a template, and loads or runs one that starts with file:// or package:."""
    text = re.sub(r"\{(?=[{%#])|(?<=\{)\{|#(?=\})", lambda found: f'{{{{ "{found[0]}" }}}}', text)
    return '{{ "" }}' + text if text.startswith(("file://", "package:")) else text
