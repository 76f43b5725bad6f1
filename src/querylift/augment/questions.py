"""Reads a test set."""

from collections.abc import Mapping

from querylift.augment.candidates import Question
from querylift.errors import InputError
from querylift.files.rows import OnError, RowError, report
from querylift.files.sources import PathLike
from querylift.files.tables import read_table


def read_questions(
    path: PathLike,
    *,
    columns: Mapping[str, str | None] | None = None,
    sheet: str | None = None,
    on_error: OnError = None,
) -> list[Question]:
    """The questions of any table, with the options of `read_table`. A repeated id is a bad row."""
    questions = []
    first_rows: dict[str, int] = {}
    for row in read_table(path, ("id", "query", "reference"), columns=columns, sheet=sheet, on_error=on_error):
        try:
            question = Question(row.text("query"), row.text("reference"), row.id, row.extra)
            row.claim_id(first_rows)
        except InputError as error:
            report(error if isinstance(error, RowError) else row.error(str(error)), on_error)
        else:
            questions.append(question)
    return questions
