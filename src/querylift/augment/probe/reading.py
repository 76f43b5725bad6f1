"""Cases from a sheet of originals, or from the variants that `querylift augment` wrote."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from querylift.augment.probe.cases import Case, Wording
from querylift.augment.probe.exported import with_exported_fields
from querylift.errors import InputError
from querylift.files.columns import Columns
from querylift.files.rows import OnError, Row, RowError, report
from querylift.files.sources import PathLike, display_name, suffix_of
from querylift.files.tables import read_table
from querylift.text.history import check_query

_FIELDS = (
    *("query", "id", "history", "rewrite", "parent_id", "original", "kind"),
    *("reference", "keywords", "must_contain", "ground_truth_ids"),
)


def read_cases(
    path: PathLike,
    *,
    originals: PathLike | None = None,
    columns: Mapping[str, str | None] | None = None,
    sheet: str | None = None,
    on_error: OnError = None,
) -> list[Case]:
    """A row with a `parent_id` is a variant, and any other an original.

    A variant's parent is the row with that id, here or in the file `originals`, or else its own `original` column.
    `columns` gives the headers of query, reference, keywords and ground_truth_ids, where they are not the usual ones.
    A bad row raises RowError, or is passed to `on_error` and left out.
    """
    own = [] if originals is None else list(_rows(originals, columns, sheet, on_error))
    rows = list(_rows(path, columns, sheet, on_error) if originals is None else _rows(path, None, None, on_error))
    if originals is not None and not any(map(_is_variant, rows)):
        raise InputError(f"{display_name(path)} has no parent_id, so its rows cannot be matched with the originals.")
    families = _Families()
    for row in sorted([*own, *rows], key=_is_variant):
        try:
            families.add(row)
        except RowError as error:
            report(error, on_error)
    if not families.cases:
        raise InputError(f"{display_name(path)} has no questions that can be used.")
    return [replace(case, variants=tuple(variants)) for case, variants in families.cases]


class _Families:
    """Originals, each with the variants that have been found for it."""

    def __init__(self) -> None:
        self.cases: list[tuple[Case, list[Wording]]] = []
        # Ids are not always unique, so a variant that quotes its original is matched on that too.
        self._variants_of: dict[tuple[str, str], list[Wording]] = {}

    def add(self, row: Row) -> None:
        if not _is_variant(row):
            return self._begin(_case(row, row.id, "query"))
        wording = Wording(_query(row, "query"), row.text("kind").strip() or "variant", row.history())
        parent, original = row.text("parent_id").strip(), row.text("original").strip()
        if (parent, original) not in self._variants_of:
            if not original:
                raise row.error(f"its parent {parent!r} is not in the file. Name the originals with --originals FILE")
            case = _case(row, parent, "original")
            # A follow-up's history was made for it. Any other variant has its parent's.
            self._begin(replace(case, history=()) if wording.kind == "follow-up" else case)
        return self._variants_of[parent, original].append(wording)

    def _begin(self, case: Case) -> None:
        variants: list[Wording] = []
        self.cases.append((case, variants))
        for original in ("", case.query.strip()):
            self._variants_of.setdefault((case.id, original), variants)


def _is_variant(row: Row) -> bool:
    return row.values.get("parent_id") not in (None, "") and row.values.get("kind") != "original"


def _case(row: Row, id: str, field: str) -> Case:
    reference = row.values.get("reference")
    # In a file of labelled turns, must_contain is about the rewrite, not the answer.
    about_answer = not row.text("rewrite") or row.text("kind") == "follow-up"
    return Case(
        query=_query(row, field),
        reference="\n".join(row.texts("reference")) if isinstance(reference, list) else row.text("reference"),
        keywords=row.texts("keywords") or (row.texts("must_contain") if about_answer else ()),
        ids=row.ids("ground_truth_ids"),
        history=row.history(),
        id=id,
    )


def _query(row: Row, field: str) -> str:
    text = row.text(field)
    try:
        return check_query(text)
    except InputError as error:
        raise row.error(str(error)) from None


def _rows(
    path: PathLike, columns: Mapping[str, str | None] | None, sheet: str | None, on_error: OnError
) -> Iterator[Row]:
    wanted = Columns(_FIELDS, ("query",), {field: header for field, header in (columns or {}).items() if header})
    required = () if suffix_of(path) in (".json", ".jsonl") else wanted.required
    for row in read_table(path, _FIELDS, required=required, columns=columns, sheet=sheet, on_error=on_error):
        if "query" in (values := with_exported_fields(row, wanted)):
            yield replace(row, values=values)
        else:
            report(row.error(wanted.explain("query", [*row.values, *row.extra])), on_error)
