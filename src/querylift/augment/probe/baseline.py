"""An earlier run's report, as the wordings that must stay right."""

import json
from collections.abc import Iterable
from pathlib import Path

from querylift.augment.probe.cases import Case
from querylift.augment.probe.report import FORMAT
from querylift.errors import InputError
from querylift.files.records import check_format
from querylift.files.sources import display_name, read_text


def right_before(path: str | Path, cases: Iterable[Case]) -> frozenset[tuple[str, str]]:
    """Each (question, wording) that the saved run got right. Not by id, since rows get added and sorted."""
    name = display_name(path)
    try:
        report = json.loads(read_text(path))
        check_format(name, report["format"], FORMAT)
        right = frozenset(
            (one["original"]["query"], attempt["query"])
            for one in report["questions"]
            for attempt in (one["original"], *one["variants"])
            if attempt["outcome"] == "right"
        )
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{name} is not a saved probe. Write one with: querylift probe --report FILE.json") from None
    if not {question for question, _ in right} & {case.query for case in cases}:
        raise InputError(f"{name} has a right answer to none of these questions. Is it of the same file?")
    return right
